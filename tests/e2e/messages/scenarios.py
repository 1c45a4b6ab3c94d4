"""Runs the scenarios of scenario.c, and reads what they print."""
import contextlib
import os
import re
import subprocess

import pytest
from harness import MPIRUN, PROGRAMS, mpirun

SCENARIO = PROGRAMS / "message_scenario"
TCP = {"ROSTER_TRANSPORT": "tcp"}
TWO_HOSTS = ["-hosts", "node1,node2"]

on_each_transport = pytest.mark.parametrize("transport", [{}, TCP], ids=["shm", "tcp"])


def play(*scenario, ranks=2, options=(), env=None):
    job = mpirun("-n", ranks, *options, SCENARIO, *scenario, env=env, timeout=120)
    assert job.returncode == 0, job.stderr
    return job


def facts(*scenario, **settings):
    return {name: int(value)
            for name, value in re.findall(r"(\w+)=(-?\d+)", play(*scenario, **settings).stdout)}


def calls_by_protocol(job):
    """From --stats: {"shm eager": calls, ...}."""
    rows = re.findall(r"^ +(\S+) +(\S+) +(\d+) +\d+$", job.stderr, re.MULTILINE)
    return {f"{transport} {protocol}": int(calls) for transport, protocol, calls in rows}


@contextlib.contextmanager
def started(*arguments, env=None, **streams):
    """A job that runs beside the test, and does not outlive it."""
    with subprocess.Popen([str(word) for word in (MPIRUN, *arguments)], text=True,
                          env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                          **streams) as job:
        try:
            yield job
        finally:
            job.kill()
