#!/usr/bin/python3
"""Times Roster beside MPICH 5 (Hydra), Open MPI 5 and Intel MPI, in turn, and prints the ratios.

PEERS holds the conda environments mpich, openmpi and impi. The groups with several hosts
need root, for the private cluster. A ratio is our time over the best peer's in the same round;
the table gives its median and its range over the rounds.
"""

import argparse
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
MEGABYTES = 500
COLLECTIVES = ["*barrier*", "*bcast*", "*reduce*", "*allgather*", "*alltoall*"]
# Without both, a waiting rank keeps its CPU for a whole time slice, and a round takes minutes.
MPICH_GIVES_WAY = [
    "MPIR_CVAR_DEFAULT_THREAD_LEVEL=MPI_THREAD_MULTIPLE",
    "MPIR_CVAR_ENABLE_HEAVY_YIELD=1",
]
OPEN_MPI_ANYWHERE = ["--allow-run-as-root", "--oversubscribe"]


def wall_time(command):
    """In milliseconds. A string is a pipeline for the shell."""
    words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
    began = time.perf_counter()
    child = os.posix_spawnp(
        words[0],
        words,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1)],
    )
    if os.waitpid(child, 0)[1] != 0:
        sys.exit(f"failed: {command}")
    return (time.perf_counter() - began) * 1000


def print_row(name, samples, unit, target=None):
    """`samples` maps each contender to its time in each round; a "floor" is no peer."""
    medians = {who: statistics.median(times) for who, times in samples.items()}
    best = min((who for who in medians if who not in ("roster", "floor")), key=medians.get)
    ratios = sorted(ours / theirs for ours, theirs in zip(samples["roster"], samples[best]))
    ratio = statistics.median(ratios)
    floor = f"  floor {medians['floor']:.4g}" if "floor" in medians else ""
    verdict = f"  target {target}: {'met' if ratio <= target else 'MISSED'}" if target else ""
    print(
        f"{name:34} {medians['roster']:9.4g} {unit}  {best:8}{medians[best]:9.4g} {unit}  "
        f"ratio {ratio:.3f} ({ratios[0]:.3f}-{ratios[-1]:.3f}){floor}{verdict}",
        flush=True,
    )
    return ratio


def mpi_launchers(build, peers, hosts=None):
    """Each library's own launcher, with its fast path."""
    where = ["-hosts", hosts] if hosts else []
    return {
        "roster": [str(build / "bin/mpirun"), *where],
        "mpich": [str(peers / "mpich/bin/mpiexec"), *where],
        "openmpi": [
            str(peers / "openmpi/bin/mpirun"),
            *OPEN_MPI_ANYWHERE,
            *["--mca", "pml", "ob1", "--mca", "btl", "self,tcp" if hosts else "self,sm"],
            *["--mca", "osc", "^ucx"],  # it cannot start here, and says so for every window
            # The private hosts share their CPUs, and each would bind to its first.
            *(["--host", hosts, "--bind-to", "none"] if hosts else []),
        ],
        "intel": [
            "env",
            f"I_MPI_ROOT={peers}/impi",
            f"FI_PROVIDER_PATH={peers}/impi/lib",
            *(["FI_PROVIDER=tcp", "I_MPI_PIN=0"] if hosts else ["I_MPI_FABRICS=shm"]),
            str(peers / "impi/bin/mpiexec"),
            *where,
            *(["-ppn", "1"] if hosts else []),
        ],
    }


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.roster = str(options.build / "bin/mpirun")
        self.hydra = self.peer("mpich", "bin/mpiexec")

    def peer(self, name, part):
        return str(self.options.peers / name / part)

    def race(self, name, target, commands, repeat=1):
        for command in commands.values():
            wall_time(command)
        samples = {who: [] for who in commands}
        for _ in range(self.options.rounds):
            for who, command in commands.items():
                samples[who].append(statistics.median(wall_time(command) for _ in range(repeat)))
        print_row(name, samples, "ms", target)

    def against_hydra(self, *arguments):
        return {"roster": [self.roster, *arguments], "hydra": [self.hydra, *arguments]}

    def compiled(self, source):
        """A program for each library. Intel's has no compiler wrapper, and takes MPICH's ABI."""
        compilers = {
            "roster": [self.options.build / "bin/mpicc"],
            "mpich": [self.peer("mpich", "bin/mpicc"), "-Wl,-rpath," + self.peer("mpich", "lib")],
            "openmpi": [
                self.peer("openmpi", "bin/mpicc"),
                "-Wl,-rpath," + self.peer("openmpi", "lib"),
            ],
            "intel": [
                "cc",
                "-I",
                self.peer("mpich", "include"),
                "-Wl,--no-as-needed",
                self.peer("impi", "lib/libmpi.so.12"),
                "-Wl,-rpath," + self.peer("impi", "lib"),
            ],
        }
        programs = {
            who: str(self.scratch / f"{source.stem}-{who}")
            for who in ["roster", *self.options.libraries]
        }
        for who, program in programs.items():
            subprocess.run(
                [*compilers[who], "-O2", source, "-o", program, "-lm"],
                check=True,
                env={**os.environ, "MPICH_CC": "cc", "OMPI_CC": "cc"},
            )
        return programs

    def mpi_jobs(self, source, ranks, hosts=None):
        launchers = mpi_launchers(self.options.build, self.options.peers, hosts)
        return {
            who: [*launchers[who], "-n", str(ranks), program]
            for who, program in self.compiled(source).items()
        }

    def message_rows(self, title, target, jobs, patterns):
        rows = {}
        for _ in range(self.options.rounds):
            for who, job in jobs.items():
                printed = subprocess.run(
                    [*job, str(self.options.seconds), *patterns],
                    check=True,
                    cwd=self.scratch,
                    stdout=subprocess.PIPE,
                    text=True,
                ).stdout
                for name, microseconds in map(str.split, printed.splitlines()):
                    rows.setdefault(name, {}).setdefault(who, []).append(float(microseconds))
        # These rows call no MPI function, so all contenders' samples are of the same thing.
        for name in [name for name in rows if "floor" in name]:
            floor = statistics.median(time for times in rows.pop(name).values() for time in times)
            print(f"{title + ' ' + name:34} {floor:9.4g} us")
        ratios = [print_row(f"{title} {name}", samples, "us") for name, samples in rows.items()]
        mean = statistics.geometric_mean(ratios)
        print(
            f"{title}: geometric mean {mean:.3f}, target {target}: "
            f"{'met' if mean <= target else 'MISSED'}; "
            f"{sum(ratio > 1 for ratio in ratios)} of {len(ratios)} rows slower than the best peer"
        )

    def launch(self):
        bare = str(self.options.build / "tests/bin/bare_spawn")
        for ranks, target, repeat in ("1", 0.5, 30), ("300", 0.6, 1):
            self.race(
                f"-n {ranks} true",
                target,
                {**self.against_hydra("-n", ranks, "true"), "floor": [bare, ranks, "true"]},
                repeat,
            )

    def start(self):
        self.race("12-rank MPI program", 0.05, self.mpi_jobs(HERE / "../../examples/ring.c", 12))

    def relay_race(self, name, options, producer):
        commands = {
            who: f"{shlex.join(words)} | cat"
            for who, words in self.against_hydra(*options, "sh", "-c", producer).items()
        }
        self.race(name, 0.5, {**commands, "floor": f"{producer} | cat"})

    def bulk_producers(self):
        """Commands that print 500 MB: a solver's log, and random bytes."""
        chance, tenth = random.Random(1), (MEGABYTES << 20) // 10
        lines = (
            f"step {step:8} residual {chance.random():.6e} energy {chance.gauss(0, 99):.8f} ok\n"
            for step in range(tenth // 50)
        )
        (self.scratch / "log").write_text("".join(lines)[:tenth])
        (self.scratch / "noise").write_bytes(chance.randbytes(tenth))
        return {
            kind: shlex.join(["cat", *[str(self.scratch / kind)] * 10]) for kind in ("log", "noise")
        }

    def relay(self):
        for kind, producer in self.bulk_producers().items():
            self.relay_race(f"{MEGABYTES} MB of {kind}", ["-n", "1"], producer)
        self.relay_race("labelled short lines, 2 ranks", ["-l", "-n", "2"], "seq 2000000")

    def far_relay(self):
        for kind, producer in self.bulk_producers().items():
            commands = {
                "roster": f"{shlex.quote(str(self.roster))} -hosts node1 {producer} | cat",
                "ssh": f"ssh -c aes128-gcm@openssh.com node1 {shlex.quote(producer)} | cat",
            }
            self.race(f"{MEGABYTES} MB of {kind} over SSH", 1, commands)

    def latency(self):
        self.message_rows("2 ranks", 0.8, self.mpi_jobs(HERE / "messages.c", 2), ["pingpong/8"])

    def shm(self):
        self.message_rows("2 ranks", 0.5, self.mpi_jobs(HERE / "messages.c", 2), self.options.rows)

    def crowded(self):
        jobs = self.mpi_jobs(HERE / "messages.c", 8)
        if "mpich" in jobs:
            jobs["mpich"][:0] = ["env", *MPICH_GIVES_WAY]
        self.message_rows("8 ranks", 0.5, jobs, self.options.rows or COLLECTIVES)

    def tcp(self):
        self.message_rows(
            "2 hosts", 0.8, self.mpi_jobs(HERE / "messages.c", 2, "node1,node2"), self.options.rows
        )

    def two_rank_rows(self, subject, hosts=None, rows=()):
        jobs = self.mpi_jobs(HERE / f"{subject}.c", 2, hosts)
        self.message_rows("2 hosts" if hosts else "2 ranks", 0.5, jobs, self.options.rows or rows)

    def windows(self):
        self.two_rank_rows("windows")

    def far_windows(self):
        self.two_rank_rows("windows", "node1,node2", ["allocate.*"])

    def files(self):
        self.two_rank_rows("files")

    def far_files(self):
        self.two_rank_rows("files", "node1,node2")

    def dynamic(self):
        jobs = self.mpi_jobs(HERE / "dynamic.c", 1)
        # Each peer's quickest way within one job cannot reach another job.
        if "mpich" in jobs:
            jobs["mpich"][:0] = ["env", "MPIR_CVAR_CH4_NETMOD=ofi"]
        if "openmpi" in jobs:
            jobs["openmpi"][jobs["openmpi"].index("self,sm")] = "self,sm,tcp"
            jobs["openmpi"][1:1] = ["--mca", "btl_tcp_if_include", "lo"]
        jobs.pop("intel", None)
        self.message_rows("1 rank", 0.5, jobs, [])

    def ssh(self):
        jobs = self.against_hydra("-hosts", nodes(16), "true")
        self.race("16 hosts over SSH", 0.25, jobs)
        quick = ["env", "HYDRA_LAUNCHER_EXTRA_ARGS=-oKexAlgorithms=curve25519-sha256"]
        self.race("the same, ssh on curve25519", 0.6, {**jobs, "hydra": quick + jobs["hydra"]})

    def keep(self):
        jobs = self.against_hydra("-hosts", nodes(16), "true")
        jobs["roster"][1:1] = ["--keep", "1m"]
        self.race("16 hosts, connections kept", 0.03, jobs)
        wall_time([self.roster, "--keep", "stop"])

    def scale(self):
        subprocess.run(
            [HERE / "scale.py"], check=True, env={**os.environ, "BUILD_DIR": self.options.build}
        )


def nodes(count):
    return ",".join(f"node{number + 1}" for number in range(count))


HOSTS_NEEDED = {
    "launch": 0,
    "start": 0,
    "relay": 0,
    "latency": 0,
    "shm": 0,
    "crowded": 0,
    "tcp": 2,
    "windows": 0,
    "far_windows": 2,
    "files": 0,
    "far_files": 2,
    "dynamic": 0,
    "ssh": 16,
    "far_relay": 1,
    "keep": 16,
    "scale": 200,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", metavar="PEERS", type=lambda path: Path(path).resolve())
    parser.add_argument("groups", metavar="GROUP", nargs="*", help=", ".join(HOSTS_NEEDED))
    parser.add_argument(
        "--build", type=lambda path: Path(path).resolve(), default=HERE.parent.parent / "build"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.03, help="for each message row")
    parser.add_argument("--rows", nargs="+", default=[], help="shell patterns for message rows")
    parser.add_argument("--libraries", nargs="+", default=["mpich", "openmpi", "intel"])
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(HOSTS_NEEDED):
        parser.error(f"no such group: {', '.join(unknown)}")
    for group in [options.inside] if options.inside else options.groups or HOSTS_NEEDED:
        if HOSTS_NEEDED[group] and not options.inside:
            subprocess.run(
                [
                    HERE / "../tools/testbed",
                    str(HOSTS_NEEDED[group]),
                    sys.executable,
                    *sys.argv,
                    "--inside",
                    group,
                ],
                check=True,
            )
            continue
        with tempfile.TemporaryDirectory() as scratch:
            getattr(Bench(options, Path(scratch)), group)()


if __name__ == "__main__":
    main()
