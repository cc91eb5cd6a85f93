"""Machines that write down every hook call, built from a one-line shape."""

import linecache
import re
import sys
import types
from collections import Counter
from contextlib import contextmanager

import pytest

from moveset import Machine, State

FRAME = 1 / 60


class Log:
    """The owner. Guards read its attributes, and hooks do what it has been told."""

    def __init__(self, **attributes):
        vars(self).update(attributes)
        self.calls = []
        self.held = set()
        self._deeds = {}

    def take(self):
        """The calls since the last look."""
        calls, self.calls = self.calls, []
        return ", ".join(calls)

    def during(self, call, *deeds, times=1):
        """Have a hook, such as "enter Idle", call each deed with its state."""
        self._deeds[call] = (deeds, Counter(left=times))

    def note(self, hook, state, *args):
        call = f"{hook} {type(state).__name__}"
        self.calls.append(" ".join([call, *map(str, args)]))
        deeds, count = self._deeds.get(call, ((), Counter()))
        count["left"] -= 1
        for deed in deeds if count["left"] >= 0 else ():
            deed(state)


def _tracer(hook):
    return lambda self, *_: self.owner.note(hook, self)


class Traced(State):
    def enter(self, *args):
        self.owner.note("enter", self, *args)

    update, late_update, exit = map(_tracer, ["update", "late_update", "exit"])
    pause, resume, draw = map(_tracer, ["pause", "resume", "draw"])


def can_exit(state):
    return type(state).__name__ not in state.owner.held


def child_finished(state, child):
    state.owner.note("child_finished", state, child.__name__)


_OPTIONS = ("initial", "final", "parallel", "history", "transparent")


def build(shape, rules=None, **extras):
    """The machine Brain for a shape such as "Idle Move{Walk Run}".

    `rules` takes `at`. Each other keyword gives the state of that name options and methods.
    """
    words = re.findall(r"\w+|[{}]", shape)[::-1]

    def define(name, base, members):
        while words and (word := words.pop()) != "}":
            has_children = words[-1:] == ["{"] and words.pop()
            members[word] = define(word, Traced, {}) if has_children else make(word, Traced, {})
        return make(name, base, members)

    def make(name, base, members):
        members |= extras.get(name, {})
        options = {key: members.pop(key) for key in _OPTIONS if key in members}
        members["__module__"] = __name__
        return types.new_class(name, (base,), options, lambda space: space.update(members))

    return define(
        "Brain", Machine, {"rules": classmethod(lambda _, at: rules(at))} if rules else {}
    )


def asks(method, *args):
    """A deed: call a method of the state."""
    return lambda state: getattr(state, method)(*args)


def tells(method, *args):
    """A deed: call a method of the machine."""
    return lambda state: getattr(state.machine, method)(*args)


def says(text):
    """A deed, a guard or an action: write in the log."""
    return lambda who: getattr(who, "owner", who).calls.append(text)


def raises(error):
    def deed(*_):
        raise error

    return deed


def names(states):
    return " ".join(state.__name__ for state in states)


def frames_until(machine, state, dt=FRAME):
    """Run frames until the state is active, and count them."""
    for count in range(1, 10_000):
        machine.update(dt)
        if machine.is_in(state):
            return count
    raise AssertionError(f"{state} was never reached")


@contextmanager
def refused(error, problem, marked=None):
    """Expect exactly this message, placed in the test's file: on a line that holds `marked`."""
    test = sys._getframe(2).f_code.co_filename
    with pytest.raises(error) as caught:
        yield
    place = caught.value.place
    assert str(caught.value) == f"{test}:{place.line}: {problem}"
    if marked:
        assert marked in linecache.getline(test, place.line)
