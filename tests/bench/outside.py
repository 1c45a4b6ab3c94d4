#!/usr/bin/python3
"""Runs the OSU and Intel MPI benchmarks on Roster and its peers in turn, and prints the ratios.

PEERS is as for compare.py. PROGRAMS has the folders roster, mpich and openmpi, with the programs
as that library's mpicc built them. Intel MPI and `--library roster` run MPICH's. The groups with
two hosts run inside `tests/tools/testbed 2`.

A virtual machine's cores share a cache in some runs only. So each run is labelled `near` or `far`
by core_distance.c, and the report compares medians of the same label. The samples are added to a
file, and the report covers all that it holds.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from compare import HERE, MPICH_GIVES_WAY, mpi_launchers

PEERS = ["mpich", "openmpi", "intel"]
OURS = ["roster", "switched"]
CORES = ["near", "far"]
TRIES = 3


def osu(program, sizes, iterations):
    return f"osu_{program} -m {sizes} -i {iterations} -x {iterations // 5}"


def imb(suite, powers, benchmarks, iterations="1000,20"):
    return f"IMB-{suite} -npmin 8 -msglog {powers} -iter {iterations} {benchmarks}"


def messages(scale):
    """`scale` divides the iterations, so that a run over TCP is as short."""
    return [
        osu("latency", "1:4096", 10000 // scale),
        osu("latency", "8192:4194304", 200 // scale),
        *(osu(name, "1:8192", 200 // scale) for name in ("bw", "bibw")),
        *(osu(name, "16384:4194304", 5) for name in ("bw", "bibw")),
        *(osu(name, "4:1048576", 500 // scale) for name in COLLECTIVES),
        imb("MPI1", "2:22", "PingPong PingPing Sendrecv Exchange", f"{1000 // scale},20"),
        imb("MPI1", "2:22", "Allreduce Reduce Bcast Allgather Alltoall", f"{1000 // scale},20"),
    ]


COLLECTIVES = ["allreduce", "reduce", "bcast", "allgather", "alltoall"]
WINDOWS = [
    *(osu(f"{name}_latency", "4:1048576", 200) for name in ("put", "get", "acc")),
    imb("RMA", "2:20", "Unidir_put Unidir_get Bidir_put Accumulate Fetch_and_op", "100,10,50"),
]
FILES = [
    imb("IO", "10:20", f"{kind}_Write_expl {kind}_Read_expl", "50,4,2") for kind in ("P", "C")
]
# The ranks, the hosts and the command lines.
GROUPS = {
    "shm": (2, None, messages(1)),
    "crowded": (8, None, [osu(name, "4:1048576", 30) for name in COLLECTIVES]),
    "tcp": (2, "node1,node2", messages(5)),
    "windows": (2, None, WINDOWS),
    "far_windows": (2, "node1,node2", WINDOWS),
    "files": (2, None, FILES),
    "far_files": (2, "node1,node2", FILES),
}


def osu_rows(program, printed):
    """A rate in MB/s becomes the time of one message."""
    for size, value in re.findall(r"^(\d+) +([\d.]+)$", printed, re.MULTILINE):
        yield program, int(size), int(size) / float(value) if "MB/s" in printed else float(value)


def imb_rows(printed):
    for table in printed.split("# Benchmarking ")[1:]:
        mode = "-single" if "NON-AGGREGATE" in table else ""
        lines = [line.split() for line in table.splitlines()]
        heading = next(words for words in lines if words[:1] == ["#bytes"])
        column = heading.index("t_max[usec]" if "t_max[usec]" in heading else "t[usec]")
        for words in lines:
            if len(words) == len(heading) and words[0].isdigit() and words[0] != "0":
                # IMB prints two decimals.
                yield f"IMB-{lines[0][0]}{mode}", int(words[0]), max(float(words[column]), 0.01)


def job(options, who, ranks, hosts):
    launchers = mpi_launchers(options.build, options.peers, hosts)
    launchers["switched"] = [*launchers["roster"], "--library", "roster"]
    home = {"intel": options.peers / "impi", "roster": options.build, "switched": options.peers
            / "mpich"}.get(who, options.peers / who)
    settings = MPICH_GIVES_WAY if who == "mpich" and ranks > 2 else []
    return [*launchers[who], "-n", str(ranks), "env", f"LD_LIBRARY_PATH={home}/lib", *settings]


def built(options, who, program):
    return options.programs / ("mpich" if who in ("intel", "switched") else who) / program


def labelled_run(options, who, ranks, hosts, line, cores):
    """What the program printed; None if the cores did not stay as wanted."""
    program, *arguments = line.split()
    for _ in range(TRIES):
        with tempfile.TemporaryDirectory() as scratch:
            page = Path(scratch) / "cores"
            page.write_bytes(bytes(4096))
            printed = subprocess.check_output(
                [*job(options, who, ranks, hosts), f"CORES_FILE={page}", f"CORES_WANTED={cores}",
                 f"LD_PRELOAD={options.build}/tests/bin/libcore_distance.so",
                 built(options, who, program), *arguments],
                cwd=scratch, stdin=subprocess.DEVNULL, text=True)
            if page.read_bytes()[:2].decode() == 2 * cores[0]:
                return printed
    return None


def measure(options, group, line, who, cores):
    printed = labelled_run(options, who, *GROUPS[group][:2], line, cores) or ""
    rows = imb_rows(printed) if line.startswith("IMB") else osu_rows(line.split()[0], printed)
    return [[f"{group}, {cores}", name, size, who, time] for name, size, time in rows]


def compared(samples, ours):
    """For each group, the rows that every peer has: name, size, our time, the best peer's."""
    times = defaultdict(lambda: defaultdict(list))
    for group, name, size, who, time in samples:
        times[group, name, size][who].append(time)
    tables = defaultdict(list)
    for (group, name, size), row in sorted(times.items()):
        if {ours, *PEERS} <= set(row):
            best = min((statistics.median(row[peer]), peer) for peer in PEERS)
            tables[group].append((name, size, statistics.median(row[ours]), *best))
    return tables


def report(title, rows, shown_from):
    ratios = defaultdict(list)
    for name, size, time, best, peer in rows:
        ratios[name].append(time / best)
        if time / best >= shown_from:
            print(f"  {name:26}{size:8}{time:11.3f} us  {peer:8}{best:11.3f} us{time / best:7.2f}")
    print(" ", ", ".join(f"{name} {statistics.geometric_mean(values):.2f}"
                         for name, values in ratios.items()))
    for suite in "osu", "IMB":
        if values := [ratio for name in ratios if name.startswith(suite) for ratio in ratios[name]]:
            print(f"{title}, {suite}: geometric mean {statistics.geometric_mean(values):.2f}; of "
                  f"{len(values)} rows {sum(ratio > 1 for ratio in values)} are slower, and "
                  f"{sum(ratio > 1.1 for ratio in values)} by over 10%; worst {max(values):.2f}")


def main():
    def folder(path):
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", metavar="PEERS", type=folder)
    parser.add_argument("programs", metavar="PROGRAMS", type=folder)
    parser.add_argument("groups", metavar="GROUP", nargs="+", choices=GROUPS)
    parser.add_argument("--build", type=folder, default=HERE.parent.parent / "build")
    parser.add_argument("--samples", type=Path, default=Path("samples.jsonl"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--libraries", nargs="+", choices=OURS + PEERS, default=["roster", *PEERS])
    parser.add_argument("--cores", nargs="+", choices=CORES, default=CORES)
    parser.add_argument("--only", default="*", help="a shell pattern for the command lines")
    parser.add_argument("--show", type=float, default=1.1, help="list the rows from this ratio up")
    options = parser.parse_args()
    with options.samples.open("a") as file:
        for group in options.groups * options.rounds:
            lines = [line for line in GROUPS[group][2] if fnmatch(line, options.only)]
            for line, cores, who in product(lines, options.cores, options.libraries):
                for sample in measure(options, group, line, who, cores):
                    print(json.dumps(sample), file=file, flush=True)
    samples = [json.loads(line) for line in options.samples.read_text().splitlines()]
    for ours in OURS:
        for group, rows in compared(samples, ours).items():
            if group.split(",")[0] in options.groups:
                report(f"{ours}, {group}", rows, options.show)


if __name__ == "__main__":
    main()
