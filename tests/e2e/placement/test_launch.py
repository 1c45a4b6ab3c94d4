"""A launch does what its preview says, and tells each rank where it is."""
import json
import os
from pathlib import Path

import pytest
from harness import mpirun, output_of
from previews import TWO_SOCKETS, launched, plan, promised

OWN_CPUS = sorted(os.sched_getaffinity(0))
FAKED = {"HWLOC_SYNTHETIC": "package:2 core:2 pu:2"}


def environments(*options, **keywords):
    lines = output_of("-prepend-pattern", "%r ", *options, "env", **keywords).splitlines()
    ranks = {}
    for rank, _, entry in (line.partition(" ") for line in lines):
        name, _, value = entry.partition("=")
        ranks.setdefault(int(rank), {})[name] = value
    return ranks


@pytest.mark.parametrize("hosts", ["-n 3", "-hosts localhost:2,localhost:3 -rankmap 1,1,0,0,0"])
@pytest.mark.parametrize("binding", [
    "none", "rr", "hwthread", "core", "socket", "numa", "machine", "hwthread -map-by core",
    f"user:{OWN_CPUS[-1]},{OWN_CPUS[0]}", f"rank:{OWN_CPUS[-1]}x2,{OWN_CPUS[0]}"])
def test_preview_launch_and_saved_plan_agree(hosts, binding):
    options = f"{hosts} -bind-to {binding}"
    preview = plan(options)
    Path("plan").write_text(json.dumps(preview))
    assert plan(f"--probe {options}")["ranks"] == preview["ranks"]
    assert launched(options) == launched("--plan plan") == promised(preview, OWN_CPUS)


def test_place_variables():
    Path("hosts").write_text("localhost coords=0,0,0\n")
    rank = environments("-f", "hosts", "-rankmap", "grid:2x3/2x3", "-bind-to", "core", env=FAKED)[5]
    assert {name: value for name, value in rank.items() if name.startswith("ROSTER_")
            and "INTERNAL" not in name}.items() >= {
        "ROSTER_RANK": "5", "ROSTER_SIZE": "6", "ROSTER_APP": "0", "ROSTER_HOST": "localhost",
        "ROSTER_HOST_INDEX": "0", "ROSTER_HOST_COUNT": "1", "ROSTER_LOCAL_RANK": "5",
        "ROSTER_LOCAL_SIZE": "6", "ROSTER_CPUS": "2-3", "ROSTER_HOST_COORDS": "0,0,0",
        "ROSTER_GRID_SIZE": "2,3", "ROSTER_GRID_COORDS": "1,2"}.items()
    assert rank["HYDRA_USER_PROVIDED_BINDING"] == "1"


def test_threads_set_openmp_unless_the_user_did():
    rank = environments("-n", 2, "-threads", 2, env=FAKED)[1]
    assert (rank["OMP_NUM_THREADS"], rank["OMP_PLACES"]) == ("2", "{4,5},{6,7}")
    rank = environments("-threads", 2, "-genv", "OMP_PLACES", "threads",
                        env={**FAKED, "OMP_NUM_THREADS": "4"})[0]
    assert (rank["OMP_NUM_THREADS"], rank["OMP_PLACES"]) == ("4", "threads")
    assert "OMP_NUM_THREADS" not in environments("-bind-to", "core")[0]


def test_binding_report_and_warnings():
    job = mpirun("-n", 3, "-bind-to", "user:0+2,7", "true",
                 env={"HWLOC_SYNTHETIC": TWO_SOCKETS, "HYDRA_TOPO_DEBUG": "1"})
    assert job.stdout == "process 0 binding: 10100000\nprocess 1 binding: 00000001\n"
    assert "rank 2" in job.stderr and "unbound" in job.stderr
    assert mpirun("-n", 3, "true").stderr == ""
