"""Placement across real hosts."""
import json
import os
from pathlib import Path

import pytest
from harness import output_of
from previews import plan

pytestmark = pytest.mark.cluster
WHERE = ["sh", "-c", "echo $ROSTER_RANK $(hostname) $ROSTER_LOCAL_RANK $ROSTER_CPUS"]


def launched_places(*options):
    return sorted(output_of(*options, *WHERE).splitlines())


def test_probe_saved_plan_and_launch_agree():
    options = "-hosts node1:2,node2:3 -rankmap (vector,1,1,0,0,0) -bind-to hwthread".split()
    preview = plan(["--probe", *options])
    assert preview["assumptions"] == []
    Path("plan").write_text(json.dumps(preview))
    expected = [f"{rank['rank']} {rank['host']} {rank['local_rank']} {rank['cpus'][0]}"
                for rank in preview["ranks"]]
    assert launched_places(*options) == launched_places("--plan", "plan") == expected


def test_a_host_named_twice_is_one_machine():
    places = launched_places("-hosts", "node1,node2,root@node1")
    assert places == ["0 node1 0", "1 node2 0", "2 node1 1"]


def test_threads_may_leave_a_host_that_was_asked_without_ranks():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    places = launched_places(*"-hosts node1:2,node2:2 -n 2 -threads 1 -bind-to hwthread".split())
    assert [place.split()[1] for place in places] == ["node1", "node1"]
