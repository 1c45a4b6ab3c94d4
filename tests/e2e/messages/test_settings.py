"""Each setting of the message layer has its effect."""
import os
import re

import pytest
from harness import mpirun, run
from scenarios import (SCENARIO, TCP, TWO_HOSTS, calls_by_protocol, facts, on_each_transport, play)

BULK = {"MP_USE_BULK_XFER": "yes"}


def protocols(size, count=1, options=(), **env):
    return calls_by_protocol(play("early", size, count, options=["--stats", *options], env=env))


@pytest.mark.parametrize("size, env, expected", [
    (131072, {}, "shm eager"),
    (131073, {"MP_USE_BULK_XFER": "no"}, "shm rendezvous"),
    (1000, {"MP_EAGER_LIMIT": "1000"}, "shm eager"),
    (1001, {"MP_EAGER_LIMIT": "1000"}, "shm rendezvous"),
    (0, {"MP_EAGER_LIMIT": "0"}, "shm rendezvous"),
    (500000, {"MP_EAGER_LIMIT": "1M"}, "shm eager"),
    (500000, BULK, "shm rendezvous-single-copy"),
    (500000, {**BULK, "FORBID_ATTACH": "1"}, "shm rendezvous"),
    (500000, {"MP_BULK_MIN_MSG_SIZE": "500001"}, "shm rendezvous"),
    (4096, {"MP_BULK_MIN_MSG_SIZE": "4K"}, "shm rendezvous-single-copy"),
    (8, {"MP_SHARED_MEMORY": "no"}, "tcp eager"),
    (500000, TCP, "tcp rendezvous-single-copy"),
    (500000, {**TCP, "MP_USE_BULK_XFER": "no"}, "tcp rendezvous"),
])
def test_size_and_settings_pick_the_protocol(size, env, expected):
    used = protocols(size, **env)
    assert {name: calls for name, calls in used.items() if "packets" not in name} == {expected: 1}


@on_each_transport
def test_senders_use_rendezvous_past_the_buffer_memory(transport):
    def rendezvous(**env):
        used = protocols(4000, 200, **transport, **env)
        return sum(calls for name, calls in used.items() if "rendezvous" in name)

    assert rendezvous() == 0
    assert 175 <= rendezvous(MP_BUFFER_MEM="100000") < 200


@on_each_transport
def test_a_fast_sender_cannot_exhaust_its_receiver(transport):
    assert facts("flood", 50000, env={**transport, "MP_BUFFER_MEM": "4M"})["growth_kb"] < 16000


@pytest.mark.parametrize("cell, packets", [("1000", 60), ("4000", 15)])
def test_cell_size_sets_the_pieces(cell, packets):
    assert protocols(60000, I_MPI_SHM_CELL_FWD_SIZE=cell)["shm packets"] == packets


@pytest.mark.parametrize("env, yields, sleeps", [
    ({"MP_WAIT_MODE": "poll"}, False, False),
    ({"MP_WAIT_MODE": "yield"}, True, False),
    ({"MP_WAIT_MODE": "sleep"}, False, True),
    ({"MP_WAIT_MODE": "nopoll", "I_MPI_SPIN_COUNT": "2000000000"}, False, True),
    ({"MP_WAIT_MODE": "sleep", "I_MPI_SPIN_COUNT": "2000000000"}, False, False),
    ({}, True, True),
])
def test_wait_mode(env, yields, sleeps):
    seen = facts("idle", 400, env=env)
    assert (seen["yields"] > 0, seen["sleeps"] > 0) == (yields, sleeps)


@on_each_transport
def test_polling_interval(transport):
    assert facts("idle", 400, env=transport)["sleeps"] < 20
    assert facts("idle", 400, env={**transport, "MP_POLLING_INTERVAL": "500"})["sleeps"] > 20


@on_each_transport
@pytest.mark.parametrize("interrupt, patience_ms, done", [("yes", 60000, 1), ("no", 200, 0)])
def test_progress_while_the_program_computes(tmp_path, transport, interrupt, patience_ms, done):
    env = {**transport, "MP_CSS_INTERRUPT": interrupt}
    assert facts("overlap", tmp_path / "go", patience_ms, env=env) == {"done": done}


@pytest.mark.parametrize("single, multiple", [("no", 1), ("yes", 0)])
def test_single_thread(single, multiple):
    assert facts("threads", env={"MP_SINGLE_THREAD": single}) == {"multiple": multiple}


@pytest.mark.parametrize("name, good, bad", [("MP_MSG_API", "MPI", "lapi"),
                                             ("MP_CLOCK_SOURCE", "AIX", "switch"),
                                             ("MP_WAIT_MODE", "Sleep", "spin"),
                                             ("MP_EAGER_LIMIT", "4k", "-1")])
def test_the_library_checks_values_without_mpirun_too(name, good, bad):
    assert run(SCENARIO, "ring", env={name: good}).stdout == "size=1\n"
    job = run(SCENARIO, "ring", env={name: bad})
    assert job.returncode != 0 and f"{name} cannot be '{bad}'" in job.stderr


def test_printenv_shows_settings_and_transports():
    output = play("ring", env={"MP_PRINTENV": "yes", "MP_EAGER_LIMIT": "1234"}).stdout
    assert len(re.findall(r"ROSTER_EAGER_LIMIT.*1234.*MP_EAGER_LIMIT", output)) == 1
    assert re.search(r"within \S+: shm", output)


@pytest.mark.cluster
def test_shared_memory_within_hosts_and_tcp_between():
    job = play("ring", ranks=4, options=["-hosts", "node1:2,node2:2", "--stats"],
               env={"MP_PRINTENV": "yes"})
    assert "within node2: shm" in job.stdout and "node1 <-> node2: tcp" in job.stdout
    used = calls_by_protocol(job)
    assert (used["shm eager"], used["tcp eager"]) == (2, 2)


@pytest.mark.cluster
@pytest.mark.parametrize("env, message", [
    ({"ROSTER_TRANSPORT": "shm"}, "ROSTER_TRANSPORT=shm cannot serve a job on 2 hosts"),
    ({"ROSTER_IFACE": "ib7"}, "ib7"),
    ({"ROSTER_IFACE": "lo"}, "cannot connect to rank"),
])
def test_a_transport_that_cannot_serve_is_an_error(env, message):
    job = mpirun("-n", 2, *TWO_HOSTS, SCENARIO, "ring", env=env)
    assert job.returncode != 0 and message in job.stderr


def test_personality_needs_no_init():
    cpu = min(os.sched_getaffinity(0))
    lines = play("personality", options=["-hosts", "localhost:2", "-bind-to", f"user:{cpu},{cpu}"])
    assert sorted(lines.stdout.splitlines()) == [
        f"rank={rank} size=2 host=localhost host_index=0 host_count=1 local_rank={rank} "
        f"local_size=2 bound=1 cpus={cpu} grid_size= grid_coords=" for rank in (0, 1)]
    alone = run(SCENARIO, "personality", env={"ROSTER_GRID_SIZE": "8,4"}).stdout
    assert alone.startswith("rank=0 size=1 ") and "grid_size=8,4" in alone
