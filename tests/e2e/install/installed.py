"""What the tests of an installation share."""
from harness import SOURCE

RING = SOURCE / "examples/ring.c"


def assert_ring_ran_on(hosts, output):
    for rank, host in enumerate(hosts):
        assert f"rank {rank} of {len(hosts)} on {host}," in output
    assert f"the token passed {len(hosts)} ranks" in output
