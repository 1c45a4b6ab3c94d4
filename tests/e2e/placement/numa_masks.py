"""On a machine with sockets, NUMA nodes and threads, the kernel's masks equal the preview.

CTest leaves this file out, as it needs the emulated machine and takes a few minutes:
    tests/tools/rdma-guest pytest-3 tests/e2e/placement/numa_masks.py
"""
import json
import os
import subprocess
from pathlib import Path

import pytest
from previews import launched, plan, promised, refusal

ALL = list(range(16))


@pytest.fixture(autouse=True, scope="module")
def sixteen_cpus():
    two_nodes = Path("/sys/devices/system/node/node1").exists()
    if sorted(os.sched_getaffinity(0)) != ALL or not two_nodes:
        pytest.skip("needs the 16 CPUs and two NUMA nodes of tests/tools/rdma-guest")


def agreed(options, inherited=ALL, **keywords):
    preview = plan(options, **keywords)
    assert launched(options, **keywords) == promised(preview, inherited)
    return promised(preview, inherited)


@pytest.mark.parametrize("options, last_rank", [
    ("-bind-to none", (ALL, "default", [])),
    ("-bind-to rr", ([2], "default", [])),
    ("-bind-to user:10,11+3,12-14", ([12, 13, 14], "default", [])),
    ("-bind-to user:10,11", (ALL, "default", [])),
    ("-bind-to rank:1,9,5", ([5], "default", [])),
    ("-bind-to hwthread", ([2], "default", [])),
    ("-bind-to hwthread -map-by core", ([4], "default", [])),
    ("-bind-to core", ([4, 5], "default", [])),
    ("-bind-to core:2", ([8, 9, 10, 11], "default", [])),
    ("-bind-to core -map-by socket", ([2, 3], "default", [])),
    ("-bind-to l1cache", None),
    ("-bind-to l2cache", None),
    ("-bind-to l3cache", None),
    ("-bind-to die", (ALL[:8], "default", [])),
    ("-bind-to numa", (ALL[:8], "default", [])),
    ("-bind-to socket", (ALL[:8], "default", [])),
    ("-bind-to machine", (ALL, "default", [])),
    ("-bind-to pci:0000:00:00.0", (ALL, "default", [])),
    ("-threads 2", ([8, 9, 10, 11], "default", [])),
    ("-threads 2 -membind bind", ([8, 9, 10, 11], "bind", [1])),
    ("-bind-to user:0,9 -membind bind", (ALL, "default", [])),
    ("-bind-to core -membind bind:1", ([4, 5], "bind", [1])),
    ("-bind-to core -membind firsttouch", ([4, 5], "default", [])),
    ("-bind-to machine -membind interleave", (ALL, "interleave", [0, 1])),
    ("-membind interleave:0-1", (ALL, "interleave", [0, 1])),
])
def test_binding(options, last_rank):
    masks = agreed(f"-n 3 {options}")
    assert last_rank in (None, masks[-1])


def test_files():
    Path("ranks").write_text("rank 0=localhost slot=1:1-2\nrank 1=localhost slot=0:3:1\n")
    assert [mask[0] for mask in agreed("-rankfile ranks")] == [[10, 11, 12, 13], [7]]
    Path("hosts").write_text("localhost:2 binding=socket\n")
    Path("plan").write_text(json.dumps(plan("-f hosts -bind-to core -membind bind")))
    assert agreed("--plan plan") == [(ALL[:8], "bind", [0]), (ALL[8:], "bind", [1])]


def test_inside_a_cgroup():
    subprocess.run("mkdir groups && mount -t cgroup2 none groups && cd groups && "
                   "echo +cpuset >cgroup.subtree_control && mkdir job && "
                   "echo 9-12 >job/cpuset.cpus && echo 1 >job/cpuset.mems", shell=True, check=True)
    inside = {"preexec_fn": lambda: Path("groups/job/cgroup.procs").write_text("0")}
    assert agreed("-n 3 -bind-to core -membind bind", **inside) == [
        ([9], "bind", [1]), ([10, 11], "bind", [1]), ([12], "bind", [1])]
    assert "allowed there are 9-12" in refusal("-bind-to user:0 true", **inside)
    assert "NUMA node 0" in refusal("-membind bind:0 true", **inside)
