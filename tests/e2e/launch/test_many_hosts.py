import pytest

from harness import output_of
from test_tree import EXCHANGE


@pytest.mark.cluster
def test_200_hosts_with_default_settings():
    printed = output_of("-hosts", "node[1-200]", "-output", "ordered", *EXCHANGE, timeout=300)
    assert printed.split() == [f"node{number}" for number in [*range(2, 201), 1]]
