"""Input on which Hydra is silently wrong, crashes or hangs: we do what was meant, or refuse."""
import os
from pathlib import Path

import pytest
from harness import MPIRUN, mpirun, run
from previews import REPORTER, TWO_SOCKETS, cpus, hosts, plan, refusal


@pytest.mark.parametrize("options, expected", [
    ("-n 2 -hosts h[0-10] -rankmap 8,8", "h8 h8"),
    ("-n 2 -hosts h[0-10] -rankmap 8,10", "h8 h10"),
    ("-hosts a,b,c -rankmap [0]x2,[1]x2,2,2", "a a b b c c"),
    ("-n 6 -hosts a,b,c -rankmap 1,0,2", "b a c b a c"),
    ("-n 6 -hosts a,b -rankmap [1]x2,0", "b b a b b a"),
    ("-n 4 -hosts a,b,c -rankmap 1,2", "b c b c"),
    ("-hosts a,b,c -rankmap 1,1,0,0,0", "b b a a a"),
    ("-hosts h[0-10] -rankmap 010", "h10"),
    ("-hosts a,b,c -rankmap c,a", "c a"),
    ("-hosts a,b,c -rankmap 0-2", "a b c"),
    ("-n 1 -host a x : -n 2 -host b y", "a b b"),
])
def test_hosts_as_meant(options, expected):
    assert hosts(options) == expected


@pytest.mark.parametrize("options, cause", [
    ("-hosts a,b -rankmap -1", "not '-1'"),
    ("-hosts a,b -rankmap 0,2", "index 2 is past the end"),
    ("-hosts a,b -rankmap (0,0,1)", "a host count from 1"),
    ("-hosts a,b,c -rankmap [1,2]x0,0", "a repeat count from 1"),
    ("-hosts a,b -rankmap (vector,0,1", "expected ',' or ')'"),
    ("-n 2 -hosts a,b -rankmap 0,1,0", "places 3 ranks, but the job has 2"),
    ("-n 2 -hosts a,b -rankmap 0,1,junk", "'junk' is not in the host list"),
    ("-hosts a,b -rankmap 0,,1", "expected a host's index"),
    ("-hosts a,b -rankmap 0,1,", "expected a host's index"),
    ("-hosts a,b -rankmap ''", "empty"),
    ("-hosts a,b,c -rankmap 0x2", "[0]x2"),
    ("-rankmap 0x2", "[0]x2"),
    ("-hosts node1,node2 -rankmap ndoe2", "did you mean node2?"),
    ("-rankmap blok", "did you mean block?"),
    ("-hosts a:0,b", "not '0'"),
    ("-hosts a:x,b", "not 'x'"),
    ("-hosts a:-1", "not '-1'"),
    ("-hosts a:2x", "not '2x'"),
    ("-hosts a:2:3", "not ':3'"),
    ("-ppn 0", "-ppn cannot be '0'"),
    ("-ppn -1", "-ppn cannot be '-1'"),
    ("-n 0", "-n cannot be '0'"),
    ("-n -1", "-n cannot be '-1'"),
    ("-n abc", "-n cannot be 'abc'"),
    ("-N 2", "-ppn"),
    ("-bind-to user:5-2", "runs backwards"),
    ("-bind-to user:0-7:2", "not ':2'"),
    ("-bind-to user:1x0,2", "a repeat count from 1"),
    ("-bind-to user:60000", "CPU 60000"),
    ("-bind-to user:a", "not 'a'"),
    ("-bind-to user:0,,1", "not ','"),
    ("-bind-to sockt", "did you mean socket?"),
    ("-bind-to l5cache", "has no l5cache"),
    ("-bind-to core:0", "a core count from 1"),
    ("-bind-to core -membind bind:60000", "NUMA node 60000"),
    ("-membind bind", "needs -bind-to"),
    ("-bind-to core -membind nexttouch", "Linux has no nexttouch"),
])
def test_refused_before_anything_starts(options, cause):
    assert cause in refusal(f"{options} touch started")
    assert not Path("started").exists()


@pytest.mark.parametrize("option", ["-hosts", "-rankmap", "-n", "-genv A"])
def test_option_as_the_last_word(option):
    assert "needs a value" in refusal(option)


@pytest.mark.parametrize("content", ["", "\n  \n# nothing\n"])
def test_empty_host_file(content):
    Path("hosts").write_text(content)
    assert "names no host" in refusal("-f hosts true")


def test_older_slurm_variables():
    variables = {"SLURM_NODELIST": "n[1-2]", "SLURM_NNODES": "2", "SLURM_TASKS_PER_NODE": "2,1"}
    assert hosts("", env=variables) == "n1 n1 n2"


def test_host_file_with_comments_slots_ifhn_and_ranges():
    Path("hosts").write_text("a:2 # big\nb slots=2\nc ifhn=c-ib\nnode[1-2]\n")
    assert hosts("-f hosts") == "a a b b c node1 node2"
    assert "hosts:3: ifhn= has no effect" in plan("-f hosts")["warnings"][0]


def test_config_file_with_hosts_quotes_and_comments():
    Path("config").write_text("-n 1 -host a x\n-n 2 -host b y\n")
    assert hosts("-configfile config") == "a b b"
    assert hosts("-configfile config -hosts c") == "c c c"
    assert "cannot name one too" in refusal("-configfile config true")
    Path("config").write_text("-n 1 printf '<%s>' 'a b' \\\n  \"c\" # not this\n")
    assert mpirun("-configfile", "config").stdout == "<a b><c>"


def test_host_named_twice_does_not_share_cores():
    assert cpus("-hosts a,b,a -bind-to core") == [[0], [0], [1]]


@pytest.mark.parametrize("options, expected, warning", [
    ("-n 3 -bind-to user:4,5", [[4], [5], None], "rank 2 on a is unbound"),
    ("-n 9 -bind-to core", [[cpu % 8] for cpu in range(9)], "ranks 0,8 on a share cores"),
    ("-n 5 -bind-to core:2", [[cpu % 8, cpu % 8 + 1] for cpu in range(0, 10, 2)], "ranks 0,4 on a"),
])
def test_too_many_ranks_keep_their_placement_with_a_warning(options, expected, warning):
    preview = plan(f"-hosts a {options}", TWO_SOCKETS)
    assert [rank["cpus"] for rank in preview["ranks"]] == expected
    assert warning in preview["warnings"][0]


def test_three_cores_a_rank_on_sockets_of_four():
    assert cpus("-n 2 -bind-to core:3") == [[0, 1, 2], [4, 5, 6]]
    assert "fits 2 ranks" in refusal(f"--explain --topology '{TWO_SOCKETS}' -n 3 -bind-to core:3")
    tight = plan("-hosts a -n 5 -bind-to core:3", "package:2 core:8 pu:1")
    assert tight["warnings"] == ["rank 2 on a straddles sockets"]


def test_map_by_and_membind_without_bind_to():
    assert cpus("-n 2 -map-by socket") == [[0, 1, 2, 3], [4, 5, 6, 7]]
    rank = plan("-membind bind:1", TWO_SOCKETS)["ranks"][0]
    assert (rank["cpus"], rank["membind"], rank["memory_nodes"]) == (None, "bind", [1])
    assert "membind" not in plan("-bind-to core -membind none")["ranks"][0]


def test_gaps_in_cpu_ids():
    job = mpirun("-n", 3, "-bind-to", "rr", "-report-bindings", "true",
                 env={"HWLOC_SYNTHETIC": "core:4 pu:1(indexes=0,2,4,6)"})
    assert job.stdout.splitlines() == ["process 0 binding: 1000000", "process 1 binding: 0010000",
                                       "process 2 binding: 0000100"]


def test_confined_launcher_binds_inside_its_mask():
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("needs two CPUs")
    confined = ["taskset", "-c", others[-1], MPIRUN]
    assert run(*confined, "-bind-to", "hwthread", *REPORTER).stdout.split()[1] == str(others[-1])
    message = run(*confined, "-bind-to", f"user:{first}", "true").stderr
    assert f"does not allow this job; the CPUs allowed there are {others[-1]}" in message
