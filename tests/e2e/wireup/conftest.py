"""Builds this folder's MPI programs with each library's own compiler wrapper."""
import functools
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, run

COMPILERS = {"roster": BUILD / "bin/mpicc", "mpich": "mpicc.mpich", "openmpi": "mpicc.openmpi"}
# More libraries to try, as NAME=WRAPPER words.
COMPILERS.update(word.split("=") for word in os.environ.get("MORE_MPI_LIBRARIES", "").split())


def pytest_generate_tests(metafunc):
    if "library" in metafunc.fixturenames:
        metafunc.parametrize("library", COMPILERS)
    if "open_mpi" in metafunc.fixturenames:
        metafunc.parametrize("open_mpi", [name for name in COMPILERS if "openmpi" in name])


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")

    @functools.cache
    def program(name, library):
        if not shutil.which(COMPILERS[library]):
            pytest.skip(f"{COMPILERS[library]} is not installed")
        path = folder / f"{name}-{library}"
        compiler = run(COMPILERS[library], Path(__file__).with_name(f"{name}.c"), "-o", path)
        assert compiler.returncode == 0, compiler.stderr
        return path

    return program
