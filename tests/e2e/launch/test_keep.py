"""Connections that stay up between launches."""

import os
import re
import signal
import socket
import subprocess

import pytest

from harness import mpirun, output_of, succeed, wait_until
from jobs import SAY_PID, keeper_sockets, shell, state_and_parent
from network import packets_filtered
from queues import helpers, named, stopped_at_the_end  # noqa: F401

pytestmark = pytest.mark.cluster
KEPT = ["--keep", "10m", "-hosts", "node1,node2"]


def backends(*arguments):
    job = mpirun("-v", *arguments, "true")
    assert job.returncode == 0, job.stderr
    return dict(re.findall(r"(\S+) is up, through (\S+)", job.stderr))


def test_off_by_default():
    output_of("-hosts", "node1", "true")
    assert not helpers()


def test_later_launches_make_no_connection_yet_have_their_own_surroundings(tmp_path):
    output_of(*KEPT, "true", env={"OLD": "old"})
    with packets_filtered("node2", "tcp flags == syn drop"):
        for options in KEPT, KEPT[2:]:
            printed = output_of(
                *options,
                "-rankmap",
                "1",
                *shell("echo $OLD$NEW $PWD $(hostname) $(cat)"),
                env={"NEW": "new"},
                cwd=tmp_path,
                input="input",
            )
            assert printed == f"new {tmp_path} node2 input\n"
    assert backends("-hosts", "node1,root@node2") == {"node1": "keeper", "node2": "libssh"}


def test_another_user_is_turned_away():
    output_of(*KEPT, "true")
    ask = ("import socket, sys\n"
           "keeper = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
           "keeper.connect('\\0' + sys.argv[1])\n"
           "sys.exit(len(keeper.recv(1)))")
    # The keeper would wait for this user's request.
    succeed("/usr/bin/python3", "-c", ask, *keeper_sockets(), user="nobody", cwd="/")


def test_a_damaged_request_leaves_other_jobs_running(start):
    job = start(*KEPT, *shell(f"{SAY_PID}; exec sleep 100"))
    job.wait_for("pid", 2)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as keeper:
        keeper.connect("\0" + next(iter(keeper_sockets())))
        socket.send_fds(keeper, [b"\xff" * 9], [1])
        assert keeper.recv(1) == b""
    assert "node1" in output_of("--keep", "status")
    assert job.process.poll() is None


def test_jobs_overlap_and_each_is_cleaned_up(start):
    first, second = (
        start(*KEPT, *shell(f"setsid sleep 100 & {SAY_PID}; sleep 100")) for _ in range(2)
    )
    first.wait_for("pid", 2)
    second.wait_for("pid", 2)
    assert sum(map(int, output_of(*KEPT, "seq", 3000000).split())) == 3000000 * 3000001
    first.signal(signal.SIGKILL)
    wait_until(lambda: not set(first.remains()) - set(named("roster-keeper")))
    assert second.process.poll() is None
    os.kill(state_and_parent(second.pids()[0])[1], signal.SIGKILL)
    assert second.wait() == 255 and "lost node1: the proxy was killed" in second.stderr
    assert not named("sleep")


@pytest.mark.parametrize("victim", ["roster-kept", "roster-keeper"])
def test_what_has_died_is_replaced(start, victim):
    output_of(*KEPT, "true")
    job = start(*KEPT, *shell(f"{SAY_PID}; sleep 100"))
    job.wait_for("pid", 2)
    for pid in named(victim):
        os.kill(pid, signal.SIGKILL)
    assert job.wait() == 255
    wait_until(lambda: not job.remains())
    backends(*KEPT)
    assert backends(*KEPT) == {"node1": "keeper", "node2": "keeper"}


def test_a_connection_that_died_in_silence_is_replaced():
    output_of(*KEPT, "true")
    frozen = named("roster-kept")
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)
    assert backends(*KEPT) == {"node1": "libssh", "node2": "libssh"}
    assert backends(*KEPT) == {"node1": "keeper", "node2": "keeper"}
    for pid in frozen:
        os.kill(pid, signal.SIGCONT)


def test_a_failure_has_its_usual_message():
    with packets_filtered("node2", "tcp dport 22 reject with tcp reset"):
        job = mpirun(*KEPT, "true")
    assert job.returncode == 255 and re.search("node2.*Connection refused", job.stderr)


def test_all_of_it_ends_after_the_idle_time_but_not_during_a_job(start):
    job = start("--keep", 0.5, "-hosts", "node1", *shell("sleep 1; echo done; cat"),
                stdin=subprocess.PIPE)
    job.wait_for("done")
    assert keeper_sockets()
    job.process.communicate(b"")
    assert job.wait() == 0
    wait_until(lambda: not helpers())
    assert not keeper_sockets()
