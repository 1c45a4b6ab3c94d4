"""-rankmap traffic: and --traffic, in previews."""
import os
import random
import re
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import MPIRUN, mpirun, output_of, run, succeed, wait_until
from matrices import best_tiling, crossing, plan, stencil, write

MAP = "-rankmap", "traffic:t.mtx"
MACHINE = "--topology", "package:2 [numa] l3:2 core:4 pu:1"


def random_job(seed):
    dice = random.Random(seed)
    slots = [dice.choice([1, 2, 3, 4, 7, 8, 16]) for _ in range(dice.randint(1, 6))]
    ranks = dice.choice([sum(slots), dice.randint(1, 2 * sum(slots))])
    options = ["-hosts", ",".join(f"h{host}:{count}" for host, count in enumerate(slots)),
               "-n", ranks, *MACHINE, *dice.choice([
                   [], ["-bind-to", "core"], ["-bind-to", "core", "-map-by", "socket"],
                   ["-bind-to", "socket"], ["-bind-to", "auto"]])]
    reach = dice.choice([2, ranks])  # near neighbours make the default order hard to beat
    traffic = {}
    for _ in range(dice.choice([0, 1, 3, 20]) * ranks):
        sender = dice.randrange(ranks)
        traffic[sender, (sender + dice.randint(1, reach)) % ranks] = 2 ** dice.randint(0, 40)
    traffic = {(a, b): size for (a, b), size in traffic.items() if a != b}
    write(traffic, ranks)
    return options, traffic


def places(placed):
    return sorted((rank["host"], rank["cpus"] or []) for rank in placed["ranks"])


@pytest.mark.parametrize("seed", range(40))
def test_a_map_keeps_the_slots_repeats_and_is_never_worse(seed):
    options, traffic = random_job(seed)
    default, mapped = plan(*options), plan(*options, *MAP)
    assert places(mapped) == places(default)

    def cost(placed):
        by_socket = crossing(traffic, placed, "sockets") if "core" in options else 0
        return crossing(traffic, placed), by_socket
    assert cost(mapped) <= cost(default)
    assert mapped["traffic"]["placed"]["between_hosts"] == crossing(traffic, mapped)
    assert mapped["traffic"]["default"]["between_hosts"] == crossing(traffic, default)
    # The order of the file's lines does not matter either.
    write(dict(reversed(traffic.items())), default["size"])
    assert plan(*options, *MAP) == mapped


@pytest.mark.parametrize("shape, slots, weights, periodic, allowed", [
    ((16, 16, 16), 64, None, False, 1),
    ((12, 20, 24), 64, None, False, 1.1),
    ((9, 15, 6), 27, None, True, 1.1),
    ((24, 10, 6), 24, (9, 1, 2), False, 1.1),
    ((35, 30), 25, None, True, 1.1),
])
def test_a_shuffled_stencil_comes_close_to_its_best_tiling(shape, slots, weights, periodic,
                                                           allowed):
    traffic = stencil(shape, weights, periodic)
    ranks = max(map(max, traffic)) + 1
    write(traffic, ranks)
    mapped = plan("-hosts", f"n[1-{ranks // slots}]:{slots}", *MAP)
    assert crossing(traffic, mapped) <= allowed * best_tiling(shape, slots, weights, periodic)


@pytest.mark.parametrize("seed", range(5))
def test_groups_find_the_unlike_hosts_of_their_size(seed):
    dice = random.Random(seed)
    sizes = [dice.randint(2, 12) for _ in range(4 + 5 * seed)]
    ranks = sum(sizes)
    group = dice.sample(range(len(sizes)), ranks, counts=sizes)
    within = {(a, b): 1000 for a in range(ranks) for b in range(a) if group[a] == group[b]}
    write({**within, **{(rank - 1, rank): 1 for rank in range(1, ranks)}}, ranks)
    hosts = ",".join(f"h{host}:{size}" for host, size in enumerate(sizes))
    assert crossing(within, plan("-hosts", hosts, *MAP)) == 0


def test_bound_ranks_follow_sockets_and_caches():
    cells = random.Random(3).sample(range(32), 32)
    write({(cells[a], cells[b]): 1 + sum(a // size == b // size for size in (4, 8, 16))
           for a in range(32) for b in range(a)}, 32)
    mapped = plan("-hosts", "a:16,b:16", *MACHINE, "-bind-to", "core", *MAP)
    ranks = [mapped["ranks"][rank] for rank in cells]
    for size in 4, 8, 16:
        assert len({(cell // size, rank["host"], rank["cpus"][0] // size)
                    for cell, rank in enumerate(ranks)}) == 32 // size
    assert mapped["traffic"]["placed"] == pytest.approx({
        "within_cache": 192 / 896, "within_numa": 384 / 896, "within_socket": 384 / 896,
        "within_host": 640 / 896, "between_hosts": 256, "busiest_host_bytes": 256,
        "busiest_host": mapped["ranks"][0]["host"]}, abs=1e-6)


def test_programs_keep_their_ranks_and_their_own_hosts():
    traffic = {(0, 2): 9, (1, 3): 9}
    write(traffic, 4)
    shared = plan("-hosts", "a:2,b:2", *MAP, "-n", 2, "x", ":", "-n", 2, "y")
    assert crossing(traffic, shared) == 0
    assert [rank["app"] for rank in shared["ranks"]] == [0, 0, 1, 1]
    own = plan(*MAP, "-hosts", "a:2", "x", ":", "-hosts", "b:2", "y")
    assert [rank["host"] for rank in own["ranks"]] == list("aabb")


def test_a_mapped_plan_saves_loads_and_launches():
    write(stencil((4, 4)), 16)
    options = "-hosts", "a:8,b:8", *MACHINE, "-bind-to", "core"
    Path("plan.json").write_text(output_of("--explain=json", *options, *MAP))
    saved = plan(*options, *MAP)
    loaded = plan("--plan", "plan.json", *MACHINE, "--traffic", "t.mtx")
    assert saved["version"] == 1
    assert (loaded["ranks"], loaded["traffic"]) == (saved["ranks"], saved["traffic"])

    Path("plan.json").write_text(output_of("--explain=json", "-hosts", "localhost:16", *MAP))
    assert output_of("--plan", "plan.json", "echo") == "\n" * 16


@pytest.mark.parametrize("placement", [["-rankmap", "cyclic"], ["-map-by", "node"],
                                       ["-rank-by", "node"], ["-rankmap", "1,0,1,0"]])
def test_any_placement_is_scored_beside_the_default_order(placement):
    write({(0, 1): 3000, (2, 3): 1000, (0, 2): 1000}, 4)
    text = output_of("--explain", "-hosts", "a:2,b:2", "-n", 4, *placement, "--traffic", "t.mtx")
    assert re.search(r"within a host +20.0% +80.0%\n +between hosts +4 kB +1 kB\n"
                     r" +busiest host, in and out +.: 4 kB +.: 1 kB\n", text), text


def test_the_heat_maps_show_rank_order_and_placed_order():
    write({(0, 2): 8, (3, 1): 8}, 4, "<a&b>.mtx")
    drawing = ElementTree.fromstring(
        output_of("--explain=svg", "-hosts", "a:2,b:2", "-rankmap", "0,1,0,1",
                  "--traffic", "<a&b>.mtx"))
    cells = [re.findall(r"M(\d) (\d)", path.get("d")) for path in drawing.findall(".//{*}path")
             if path.get("fill") != "none"]
    assert cells == [[("2", "0"), ("1", "3")], [("1", "0"), ("2", "3")]]
    assert "traffic of <a&b>.mtx: 16 B" in drawing.itertext()


@pytest.mark.parametrize("options, message", [
    (["--traffic", "t.mtx"], "--traffic works only with --explain"),
    (["--record-traffic", ""], "this one is empty"),
    (["-rankmap", "traffic:"], "expected the name of a file"),
    (["-rankmap", "traffic:absent"], "absent"),
    ([*MAP, "-rank-by", "node"], "each number the ranks"),
    ([*MAP, "-bind-to", "rank:0"], "conflicts with -bind-to rank:"),
    ([*MAP, "-n", 3], "t.mtx:2: this is the traffic of 1 rank, but the job has 3"),
])
def test_a_mistake_starts_nothing(options, message):
    write({}, 1)
    job = mpirun(*options, "touch", "started")
    assert job.returncode == 2 and message in job.stderr
    assert not Path("started").exists()


def test_only_a_map_loads_metis():
    write({}, 1)
    for options, loads in ([], False), (MAP, True):
        job = run(MPIRUN, *options, "true", env={"LD_DEBUG": "files"})
        assert job.returncode == 0 and ("libmetis" in job.stderr) == loads


def test_an_interrupt_is_heard_while_the_map_is_made():
    Path("endless.c").write_text("#include <fcntl.h>\n#include <unistd.h>\n"
                                 "void METIS_PartGraphRecursive(void) {\n"
                                 '  creat("mapping", 0600);\n  for (;;) pause();\n}\n')
    succeed("cc", "-shared", "-fPIC", "endless.c", "-o", "libmetis.so.5")
    write(stencil((16, 16)), 256)
    job = subprocess.Popen(
        [MPIRUN, "-launcher", "fork", "-hosts", "a:128,b:128", *MAP, "--report", "report", "true"],
        env={**os.environ, "LD_LIBRARY_PATH": os.getcwd()}, stdin=subprocess.DEVNULL)
    try:
        wait_until(Path("mapping").exists)
        job.send_signal(signal.SIGINT)
        assert job.wait(60) in (130, -signal.SIGINT)
    finally:
        job.kill()
    assert "SIGINT" in Path("report").read_text()
