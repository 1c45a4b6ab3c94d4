"""Windows give the model's results on every transport, whatever their target is doing."""
import re

import pytest
from harness import PROGRAMS, mpirun, output_of
from places import SHM, TCP, TWO_HOSTS

MODEL = PROGRAMS / "rma_model"
SCENARIO = PROGRAMS / "rma_scenario"
# No sleeper ever looks again unasked, so a lost wake-up shows as a time-out.
SLEEPY = {"MP_POLLING_INTERVAL": "2000000000", "MP_WAIT_MODE": "sleep"}

everywhere = pytest.mark.parametrize("place", [SHM, TCP, TWO_HOSTS])


def play(place, *names, ranks=4, env=None):
    output = output_of("-n", ranks, *place, SCENARIO, *names, env={**SLEEPY, **(env or {})},
                       timeout=300)
    assert output.split() == [word for name in names for word in ("passed", name)]


@everywhere
@pytest.mark.parametrize("seed, rounds, zone", [(1, 150, 200), (2, 9, 50000)])
def test_random_epochs(place, seed, rounds, zone):
    output = output_of("-n", 4, *place, MODEL, seed, rounds, zone, env=SLEEPY, timeout=300)
    assert output == f"passed {rounds} rounds\n"


def test_the_smallest_packets():
    env = {"I_MPI_SHM_CELL_FWD_SIZE": "64"}
    assert output_of("-n", 3, MODEL, 3, 60, 2000, env=env) == "passed 60 rounds\n"
    play([], "pair_types", env=env)


def test_windows_that_span_two_jobs():
    assert output_of("-n", 2, MODEL, 7, 45, 200, env={"TWO_JOBS": "1"}) == "passed 45 rounds\n"


def test_a_rank_alone():
    assert output_of("-n", 1, MODEL, 4, 60, 200) == "passed 60 rounds\n"


@everywhere
def test_a_target_outside_mpi(place, tmp_path):
    play(place, "unattended", env={"SIGNAL_FILE": str(tmp_path / "done")})


@everywhere
def test_long_accesses(place):
    play(place, "pieces", ranks=2)


def test_cross_memory_attach_can_be_turned_off(tmp_path):
    job = mpirun("-n", 2, "--stats", SCENARIO, "unattended",
                 env={"SIGNAL_FILE": str(tmp_path / "done"), "MP_USE_BULK_XFER": "no"})
    assert set(re.findall(r"^ +put +(\S+)", job.stderr, re.MULTILINE)) == {"load-store", "packets"}


@everywhere
def test_contention_and_mistakes(place):
    play(place, "locks", "writer", "counter", "pair_types", "mistakes", "hints", "late_access")


@pytest.mark.parametrize("place", [SHM, TWO_HOSTS])
def test_threads_and_shared_memory(place):
    play(place, "counter", "shared_memory", env={"USE_THREADS": "1"})


def test_only_a_window_that_takes_packets_starts_a_thread():
    play([], "thread_only_if_needed")


@pytest.mark.parametrize("place, methods", [([], {"load-store", "packets"}),
                                            (TCP.values[0], {"packets"})])
def test_statistics(place, methods, tmp_path):
    job = mpirun("-n", 2, "--stats", *place, SCENARIO, "unattended",
                 env={"SIGNAL_FILE": str(tmp_path / "done")})
    rows = re.findall(r"^ +(\w+) +(\S+) +(\d+) +(\d+)$", job.stderr, re.MULTILINE)
    for action in "put", "get", "accumulate":
        assert sum(int(row[3]) for row in rows if row[0] == action) == 3 * 8 * 40000
    assert {row[1] for row in rows if row[0] == "accumulate"} == methods
    assert ("window", "lock", "6", "0") in rows
