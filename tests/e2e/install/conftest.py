import tempfile
from pathlib import Path

import pytest

from harness import BUILD, succeed


@pytest.fixture(scope="session")
def public():
    """A folder that every user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def prefix(public):
    """An installation that has been moved since."""
    succeed("cmake", "--install", BUILD, "--prefix", public / "first place")
    return (public / "first place").rename(public / "moved mpi")
