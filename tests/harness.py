"""What every end-to-end test uses: the build's programs, and a way to run them."""
import os
import shlex
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD_DIR", SOURCE / "build")).resolve()
MPIRUN = BUILD / "bin/mpirun"
PROGRAMS = BUILD / "tests/bin"


def quoted(path):
    """For a shell script: the checkout's path may hold spaces."""
    return shlex.quote(str(path))


def run(*command, env=None, timeout=60, text=True, **options):
    """Runs a command to its end; `env` adds to the environment."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([word if isinstance(word, bytes) else str(word) for word in command],
                          env={**os.environ, **(env or {})}, capture_output=True, text=text,
                          timeout=timeout, **options)


def succeed(*command, **options):
    """The standard output of a command that must succeed."""
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def mpirun(*arguments, **options):
    return run(MPIRUN, *arguments, **options)


def output_of(*arguments, **options):
    """The standard output of a job that must succeed."""
    job = mpirun(*arguments, **options)
    assert job.returncode == 0, job.stderr
    return job.stdout


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.02)
