"""The whole way: parse, map, launch over SSH, pin, wire up, and pass a token round."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, mpirun, output_of, run

CPUS = sorted(os.sched_getaffinity(0))
PINS = [CPUS[0], CPUS[-1], CPUS[0]]
PLACEMENT = [
    "-n",
    5,
    "-rankmap",
    "(vector,1,1,0,0,0)",
    "-bind-to",
    "user:" + ",".join(map(str, PINS)),
]


@pytest.fixture(scope="module", params=[BUILD / "bin/mpicc", "mpicc.mpich"], ids=["own", "mpich"])
def ring(request, tmp_path_factory):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    program = tmp_path_factory.mktemp("ring") / f"ring-{Path(request.param).name}"
    built = run(request.param, SOURCE / "examples/ring.c", "-o", program)
    assert built.returncode == 0, built.stderr
    return program


@pytest.mark.cluster
def test_ranks_run_where_the_preview_says(ring, start):
    command = ["-hosts", "node1:2,node2:3", *PLACEMENT, "stdbuf", "-oL", ring]
    expected = list(zip(["node2"] * 2 + ["node1"] * 3, PINS[:2] + PINS))
    preview = json.loads(output_of("--explain=json", *command))["ranks"]
    assert [(rank["host"], *rank["cpus"]) for rank in preview] == expected

    job = start(*command)
    job.wait_for(" of 5 on ", 5)
    job.wait_for("the token passed 5 ranks")
    places = re.findall(r"(?m)rank (\d) of 5 on (\w+), CPUs (\d+)$", job.stdout)
    assert [(host, int(cpu)) for _, host, cpu in sorted(places)] == expected
    # Debian's MPICH 4.0 may hang in MPI_Finalize across hosts, under any launcher.
    if "mpich" not in ring.name:
        assert job.wait() == 0


@pytest.mark.cluster
def test_a_cpu_that_one_host_lacks_starts_nothing_anywhere(tmp_path):
    (tmp_path / "hosts").write_text(f"node1 binding=user:{CPUS[0]}\nnode2 binding=user:4000\n")
    job = mpirun("-f", tmp_path / "hosts", "touch", tmp_path / "ran")
    assert job.returncode == 2 and not (tmp_path / "ran").exists()
    assert "4000" in job.stderr and "node2" in job.stderr and str(CPUS[-1]) in job.stderr
