import os

import pytest

from checks import Check


@pytest.mark.cluster
@pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="Slurm is not running")
def test_the_allocation_is_checked_through_srun():
    check = Check(before=["salloc", "--quiet", "-N", 2]).expect({})
    assert {hosts: (row["SSH"], row["TCP"]) for hosts, row in check.rows.items()} == {
        "node[1-2]": ("srun", "ok, eth0")}
