"""Things outside the project that some tests need. Missing ones skip, or fail under CI."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT.parent / "shared" / "cases"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must have it")
    pytest.skip(f"{what} is missing")


def case(name):
    """The path of a file or folder of outside test data."""
    path = CASES / name
    if not path.exists():
        if os.environ.get("MOVESET_WITHOUT_CASES"):
            pytest.skip("MOVESET_WITHOUT_CASES is set")
        missing(f"../shared/cases/{name}")
    return path


def case_names(pattern):
    """Names for `parametrize`; with no data, the pattern itself, which `case` then reports."""
    return sorted(path.relative_to(CASES).as_posix() for path in CASES.glob(pattern)) or [pattern]


def program(name):
    """The path of a program on PATH."""
    return shutil.which(name) or missing(name)


def node_package(name):
    """The folder of a package that `npm install` puts in tests/node_modules."""
    program("node")
    path = ROOT / "tests" / "node_modules" / name
    if not path.exists():
        missing(f"the npm package {name} (run `npm install` in tests/)")
    return path


def package(name):
    """An installed Python package that only the `dev` extra brings."""
    if importlib.util.find_spec(name) is None:
        missing(f'{name} (run `pip install -e ".[dev]"`)')
