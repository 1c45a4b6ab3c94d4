"""The conformance cases, on every transport and with every protocol."""
import re
from pathlib import Path

import pytest
from harness import PROGRAMS, output_of

CASES = {name for source in Path(__file__).parent.glob("*.cpp")
         for name in re.findall(r"^CONFORMANCE_CASE\((\w+)\)", source.read_text(), re.MULTILINE)}
THREADED = {name for name in CASES if name.startswith("threads_")}

PLACES = [
    pytest.param([], id="shm"),
    pytest.param(["-genv", "ROSTER_TRANSPORT", "tcp"], id="tcp"),
    pytest.param(["-hosts", "node1:2,node2:2"], id="two-hosts", marks=pytest.mark.cluster),
]

TUNINGS = {
    "default": {},
    "all-rendezvous": {"MP_EAGER_LIMIT": "0", "MP_USE_BULK_XFER": "no", "MP_WAIT_MODE": "nopoll"},
    "all-bulk": {"MP_BULK_MIN_MSG_SIZE": "1", "MP_CSS_INTERRUPT": "yes"},
    "cramped": {"MP_BUFFER_MEM": "20K", "I_MPI_SHM_CELL_FWD_SIZE": "1000"},
}


def passed_cases(place, tuning, *pattern):
    # No sleeper ever looks again unasked, so a lost wake-up shows as a time-out.
    env = {"MP_POLLING_INTERVAL": "2000000000", **TUNINGS[tuning]}
    output = output_of("-n", 4, *place, PROGRAMS / "p2p_conformance", *pattern, env=env,
                       timeout=300)
    return set(re.findall(r"^passed (\w+)$", output, re.MULTILINE))


@pytest.mark.parametrize("tuning", TUNINGS)
@pytest.mark.parametrize("place", PLACES)
def test_single_threaded(place, tuning):
    assert passed_cases(place, tuning) == CASES - THREADED


@pytest.mark.parametrize("tuning", ["default", "all-rendezvous", "all-bulk"])
@pytest.mark.parametrize("place", PLACES)
def test_threads(place, tuning):
    assert passed_cases(place, tuning, "threads_*") == THREADED
