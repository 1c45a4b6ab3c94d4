"""What the settings for verbs do where there is no adapter."""
import re
from pathlib import Path

import pytest
from harness import PROGRAMS, mpirun, output_of, run

pytestmark = pytest.mark.skipif(any(Path("/sys/class/infiniband").glob("*")),
                                reason="this machine has an adapter")

JOB = ["-n", 2, PROGRAMS / "verbs_scenario", "stream"]
TWO_HOSTS = ["-launcher", "fork", "-hosts", "node1,node2"]


@pytest.mark.parametrize("name, value", [
    ("ROSTER_TRANSPORT", "verbs"), ("MP_EUILIB", "us"), ("MP_DEVTYPE", "ib"),
    ("MP_ADAPTER_USE", "dedicated")])
def test_a_demand_for_verbs_is_refused(name, value):
    job = mpirun(*JOB, env={name: value})
    assert job.returncode != 0
    assert f"{name}={value} cannot serve: this host has no InfiniBand or RoCE" in job.stderr


@pytest.mark.parametrize("options, message", [
    (["-devtype", "ib", "-euilib", "ip"], "=ib contradicts .*=ip"),
    (["-euidevice", "sn_some"], "expected sn_single, sn_all"),
    (["-genv", "ROSTER_VERBS_PKEY", "0x8000", *TWO_HOSTS], "a hexadecimal P_Key"),
])
def test_bad_settings_are_refused(options, message):
    job = mpirun(*options, *JOB)
    assert job.returncode != 0 and re.search(message, job.stderr), job.stderr


@pytest.mark.parametrize("env", [{}, {"MP_EUILIB": "ip"}, {"MP_EUIDEVICE": "sn_all"}])
def test_tcp_serves_without_a_word(env):
    job = mpirun(*TWO_HOSTS, *JOB, env={"MP_PRINTENV": "yes", **env})
    assert (job.returncode, job.stderr) == (0, "")
    assert "node1 <-> node2: tcp" in job.stdout and "rails_of_1=0" in job.stdout


def test_ranks_see_no_rails():
    assert output_of("-n", 1, "printenv", "NRT_WINDOW_COUNT") == "0\n"


def test_the_library_links_neither_libibverbs_nor_hwloc():
    linked = run("ldd", PROGRAMS / "verbs_scenario").stdout
    assert "libmpi_abi" in linked and "ibverbs" not in linked and "hwloc" not in linked
