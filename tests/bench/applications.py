#!/usr/bin/python3
"""Times whole programs on Roster and its peers in turn: applications.py PEERS PROGRAMS [ROUNDS]

PEERS and PROGRAMS are as for outside.py. The time is the one that each program reports for its own
work, so the launch does not count.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from compare import HERE, print_row
from outside import PEERS, built, job

NAS_TIME = r"Time in seconds = +([\d.]+)[\s\S]*SUCCESSFUL"
# The command line, the numbers of ranks, and where it gives its seconds.
PROGRAMS = [
    *((f"{name}.A.x", (2, 8), NAS_TIME) for name in ("cg", "ft", "is", "mg")),
    ("lulesh -s 16 -i 100", (8,), r"\( *([\d.]+) overall\)"),
    ("xhpcg --nx=24 --ny=24 --nz=24 --rt=0", (2, 8), r"Time Summary::Total=([\d.]+)"),
]


def seconds(options, who, ranks, line, pattern):
    program, *arguments = line.split()
    with tempfile.TemporaryDirectory() as scratch:
        printed = subprocess.check_output([*job(options, who, ranks, None), built(options, who, program), *arguments],
                                          cwd=scratch, stdin=subprocess.DEVNULL, text=True)
        printed += "".join(path.read_text() for path in Path(scratch).glob("*.txt"))
    return float(re.search(pattern, printed)[1])


def main(peers, programs, rounds="3"):
    options = SimpleNamespace(peers=Path(peers).resolve(), programs=Path(programs).resolve(),
                              build=HERE.parent.parent / "build")
    for line, counts, pattern in PROGRAMS:
        for ranks in counts:
            samples = {who: [] for who in ["roster", *PEERS]}
            for who in [*samples] * int(rounds):
                samples[who].append(seconds(options, who, ranks, line, pattern))
            print_row(f"{line.split()[0]}, {ranks} ranks", samples, "s")


main(*sys.argv[1:])
