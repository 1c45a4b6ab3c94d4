import os
import signal
from contextlib import suppress

import pytest

from jobs import Job


@pytest.fixture(params=["localhost", pytest.param("node1,node2", marks=pytest.mark.cluster)])
def hosts(request):
    """Runs a test without SSH, and again over it."""
    return ["-hosts", request.param]


@pytest.fixture
def start(tmp_path):
    started = []

    def start_job(*arguments, **options):
        folder = tmp_path / f"job{len(started)}"
        folder.mkdir()
        started.append(Job(folder, *arguments, **options))
        return started[-1]

    yield start_job
    for job in started:
        for pid in job.remains():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        job.wait()
