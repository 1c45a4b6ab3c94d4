#!/usr/bin/python3
"""Times whole programs beside the peers: applications.py PEERS PROGRAMS [ROUNDS [NAME_PATTERN]]

PEERS and PROGRAMS are as for outside.py. The time is the one that each program reports for its own
work, so the launch does not count. PETSc's and HDF5's benchmarks are prebuilt for MPICH, and run on
that and under `--library roster`.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

from compare import HERE, print_row
from outside import OURS, PEERS, built, job

NAS_TIME = r"Time in seconds = +([\d.]+)[\s\S]*SUCCESSFUL"
# The command line, the numbers of ranks, and where it gives its seconds.
PROGRAMS = [
    *((f"{name}.A.x", (2, 8), NAS_TIME) for name in ("cg", "ft", "is", "mg")),
    ("lulesh -s 16 -i 100", (8,), r"\( *([\d.]+) overall\)"),
    ("xhpcg --nx=24 --ny=24 --nz=24 --rt=0", (2, 8), r"Time Summary::Total=([\d.]+)"),
]
H5PERF = "h5perf -A phdf5 -C -I -e 16M -B 4K -x 1M -X 1M -p {ranks} -P {ranks} -i 3"
PREBUILT = [
    ("bench_kspsolve -n 64 -ksp_type cg -pc_type jacobi", (2, 8), r"KSPSolve: +([\d.]+)"),
    *((H5PERF, (2, 8), rf"{step} \(.*\n.*\n.*Average Throughput: +(?P<rate>[\d.]+)")
      for step in ("Write", "Write Open-Close", "Read")),
]


def seconds(options, who, ranks, line, pattern):
    program, *arguments = line.format(ranks=ranks).split()
    with tempfile.TemporaryDirectory() as scratch:
        printed = subprocess.check_output(
            [*job(options, who, ranks, None), built(options, who, program), *arguments],
            cwd=scratch, stdin=subprocess.DEVNULL, text=True)
        printed += "".join(path.read_text() for path in Path(scratch).glob("*.txt"))
    found = re.search(pattern, printed)
    return 1000 / float(found[1]) if found.lastgroup == "rate" else float(found[1])  # for a GB


def main(peers, programs, rounds="3", only=""):
    options = SimpleNamespace(peers=Path(peers).resolve(), programs=Path(programs).resolve(),
                              build=HERE.parent.parent / "build")
    for rows, libraries in (PROGRAMS, ["roster", *PEERS]), (PREBUILT, ["switched", "mpich"]):
        for line, counts, pattern in rows:
            for ranks in counts if re.search(only, line) else ():
                samples = defaultdict(list)
                for who in libraries * int(rounds):
                    samples["roster" if who in OURS else who].append(
                        seconds(options, who, ranks, line, pattern))
                print_row(f"{line.split()[0]}, {ranks} ranks", samples, "s")


main(*sys.argv[1:])
