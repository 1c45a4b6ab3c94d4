#!/usr/bin/env python3
"""Wire-up time and the launcher's traffic, beside Hydra, on the private cluster:

    tests/tools/testbed 50 tests/bench/wireup.py --hydra mpiexec.mpich

Traffic is what the head sends and receives, less that of the same job with no keys.
"""
import argparse
import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import MPIRUN, PROGRAMS, run  # noqa: E402


def head_bytes():
    counters = Path("/sys/class/net/eth0/statistics")
    return sum(int((counters / name).read_text()) for name in ("rx_bytes", "tx_bytes"))


def measure(command, runs):
    """The medians of the job's seconds, the wire-up's seconds and the head's bytes."""
    samples = []
    for _ in range(runs):
        before, start = head_bytes(), time.monotonic()
        job = run(*command, timeout=600)
        if job.returncode != 0:
            sys.exit(f"{command[0]} failed: {job.stderr}")
        samples.append((time.monotonic() - start, float(job.stdout), head_bytes() - before))
    return [statistics.median(column) for column in zip(*samples)]


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hydra", default="mpiexec.mpich")
    parser.add_argument("--hosts", type=int, default=int(os.environ.get("TESTBED_HOSTS", 0)))
    parser.add_argument("--ranks-per-host", type=int, default=20)
    parser.add_argument("--keys", type=int, default=1, help="for each rank")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not options.hosts:
        parser.error("run this inside tests/tools/testbed")

    hosts = ",".join(f"node{number + 1}" for number in range(options.hosts))
    job = ["-hosts", hosts, "-ppn", options.ranks_per_host,
           "-n", options.hosts * options.ranks_per_host, PROGRAMS / "wireup_client"]
    launchers = {"Roster": [MPIRUN], "Roster, flat": [MPIRUN, "-fanout", 0],
                 "Hydra": [options.hydra]}
    print(f"{'launcher':14}{'reads':7}{'job s':>8}{'wire-up ms':>12}{'root kB':>10}")
    for name, launcher in launchers.items():
        idle_bytes = measure([*launcher, *job, "none", 0], 1)[2]
        for reads in ("ring", "all"):
            total, wireup, traffic = measure([*launcher, *job, reads, options.keys], options.runs)
            print(f"{name:14}{reads:7}{total:8.2f}{wireup * 1e3:12.0f}"
                  f"{(traffic - idle_bytes) / 1e3:10.0f}", flush=True)


if __name__ == "__main__":
    main()
