"""Which tests run.

Those marked `slow` run when CI is set or `-m` selects them. Those that need numba or pygraphviz
skip where the `test` extra leaves these out, for lack of wheels.
"""

import os
from importlib.util import find_spec

import pytest

from moveset import reloading

ABSENT = [name for name in ("numba", "pygraphviz") if find_spec(name) is None]


@pytest.fixture(autouse=True)
def _no_refused_reloads():
    """The process remembers them, and an inspector's page shows them all."""
    reloading.refusals.clear()


def pytest_collection_modifyitems(config, items):
    if os.environ.get("CI") or "slow" in config.option.markexpr:
        return
    slow = [item for item in items if item.get_closest_marker("slow")]
    config.hook.pytest_deselected(items=slow)
    items[:] = [item for item in items if not item.get_closest_marker("slow")]


def _skipped_if_absent(report):
    for name in ABSENT if report.failed and not os.environ.get("CI") else ():
        if f"This needs {name}." in str(report.longrepr):
            report.outcome = "skipped"
            report.longrepr = (report.fspath, 0, f"{name} is missing")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skipped_if_absent((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skipped_if_absent((yield))
