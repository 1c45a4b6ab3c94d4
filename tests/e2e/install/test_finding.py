"""Build systems find a moved installation, although the system has other MPI libraries."""
import os
import shutil

import pytest

from harness import succeed
from installed import RING


def first_in_path(prefix):
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


def assert_runs_on_our_library(prefix, program):
    library = succeed("ldd", program).split("libmpi_abi.so.1 => ")[1].split(" (0x")[0]
    assert os.path.samefile(library, prefix / "lib/libmpi_abi.so.1")
    assert "passed 3 ranks" in succeed(prefix / "bin/mpirun", "-n", 3, program)


@pytest.mark.parametrize("hint", ["MPI_HOME", "PATH"])
def test_cmake(prefix, hint, tmp_path):
    shutil.copy(RING, tmp_path / "ring.cpp")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(user C CXX)
        find_package(MPI 5.0 REQUIRED COMPONENTS C CXX)
        message(STATUS "launcher: ${{MPIEXEC_EXECUTABLE}}")
        add_executable(in_c "{RING}")
        target_link_libraries(in_c MPI::MPI_C)
        add_executable(in_cxx ring.cpp)
        target_link_libraries(in_cxx MPI::MPI_CXX)""")
    env = first_in_path(prefix) if hint == "PATH" else {"MPI_HOME": str(prefix)}
    said = succeed("cmake", "-S", tmp_path, "-B", tmp_path, "-G", "Ninja", env=env, timeout=300)
    assert f"launcher: {prefix}/bin/mpiexec" in said
    succeed("cmake", "--build", tmp_path)
    assert_runs_on_our_library(prefix, tmp_path / "in_c")
    assert_runs_on_our_library(prefix, tmp_path / "in_cxx")


@pytest.mark.parametrize("name", ["roster", "mpi", "mpi-c", "mpi-cxx"])
def test_pkg_config(prefix, name, tmp_path):
    flags = succeed("pkg-config", "--cflags", "--libs", name,
                    env={"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
    succeed("sh", "-c", f'cc "$0" {flags}', RING, cwd=tmp_path)  # as make would
    assert_runs_on_our_library(prefix, tmp_path / "a.out")


def test_autoconf(prefix, tmp_path):
    if not shutil.which("autoconf"):
        pytest.skip("autoconf is not installed")
    (tmp_path / "configure.ac").write_text(
        "AC_INIT([user], [1])\n"
        "AC_PROG_CC([mpicc])\n"
        "AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no header])])\n"
        "AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([no library])])\n"
        "AC_CONFIG_FILES([compile])\n"
        "AC_OUTPUT\n")
    (tmp_path / "compile.in").write_text('@CC@ @CFLAGS@ "$1" @LIBS@\n')
    succeed("sh", "-ec", 'unset CC; autoconf; ./configure; sh compile "$0"', RING, cwd=tmp_path,
            env=first_in_path(prefix), timeout=300)
    assert_runs_on_our_library(prefix, tmp_path / "a.out")


@pytest.mark.parametrize("wrapper", ["mpicc", "mpicxx", "mpic++"])
def test_the_command_that_a_wrapper_shows(prefix, wrapper, tmp_path):
    succeed("sh", "-c", succeed(prefix / "bin" / wrapper, "-show", RING), cwd=tmp_path)
    assert_runs_on_our_library(prefix, tmp_path / "a.out")
