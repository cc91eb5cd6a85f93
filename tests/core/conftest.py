import pytest

from moveset.engine import routes
from tests.core.tracing import Log, build


@pytest.fixture(params=["direct", "general"])
def make(request, monkeypatch):
    """Makes a machine and its log. Each test runs with the engine's direct routes, and without."""
    if request.param == "general":
        monkeypatch.setattr(routes, "find", lambda run, move: None)

    def make(shape, rules=None, owner=None, **extras):
        log = Log(**owner or {})
        return build(shape, rules, **extras)(log), log

    return make


@pytest.fixture
def play(make):
    """Like `make`, with the machine started and the log empty."""

    def play(*args, **kwargs):
        machine, log = make(*args, **kwargs)
        machine.start()
        log.take()
        return machine, log

    return play
