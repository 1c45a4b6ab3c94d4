"""Skips the tests that need the private cluster when there is none."""
import os

import pytest

SKIPPED = 77  # CTest's SKIP_RETURN_CODE


def pytest_runtest_setup(item):
    if item.get_closest_marker("cluster") and "TESTBED_HOSTS" not in os.environ:
        pytest.skip("needs the private cluster of tests/tools/testbed, which needs root")


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and outcomes.get("skipped") and not outcomes.get("passed"):
        session.exitstatus = SKIPPED
