#!/usr/bin/python3
"""How a job's cost grows with hosts, ranks and the depth of the tree, on the private cluster:

    tests/tools/testbed 200 tests/bench/scale.py [HOSTS:RANKS[:FANOUT]...]

Each rank puts a key, joins a fence and reads its neighbours' keys. All hosts are remote, so the
CPU time, memory and traffic are the launcher's alone.
"""
import statistics
import sys
import time

from wireup import MPIRUN, PROGRAMS, head_bytes, run

SHAPES = "10:100 50:100 100:100 200:200 50:1000 50:4000 200:4000 200:20000 1:1 21:21:1".split()
ROUNDS = 3


def sample(hosts, ranks, fanout="32"):
    launch = [MPIRUN, "-hosts", f"node[1-{hosts}]", "-fanout", fanout, "-n", ranks]
    launch += ["-ppn", int(ranks) // int(hosts), PROGRAMS / "wireup_client", "ring", 1]
    before, began = head_bytes(), time.monotonic()
    job = run("time", "-f", "%U %S %M", *launch, timeout=600)
    if job.returncode != 0:
        sys.exit(job.stderr)
    user, system, kilobytes = map(float, job.stderr.split())
    return (
        (time.monotonic() - began) * 1e3,
        float(job.stdout) * 1e3,
        (user + system) * 1e3,
        kilobytes / 1024,
        (head_bytes() - before) / 1e3,
    )


def main():
    titles = ["hosts:ranks", "job ms", "wire-up ms", "CPU ms", "memory MB", "traffic kB"]
    print("".join(f"{title:>12}" for title in titles))
    for shape in sys.argv[1:] or SHAPES:
        columns = zip(*(sample(*shape.split(":")) for _ in range(ROUNDS)))
        medians = "".join(f"{statistics.median(column):12.1f}" for column in columns)
        print(f"{shape:>12}{medians}", flush=True)


if __name__ == "__main__":
    main()
