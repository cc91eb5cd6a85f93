"""`from_enum`: one state for each member."""

from enum import Enum, Flag, IntEnum, StrEnum

import pytest

from moveset import DefinitionError, from_enum


class Link(IntEnum):
    NOT_CONNECTED = 0
    CONNECTED = 1
    OFFLINE = 0


def test_members_are_targets_and_name_the_owners_methods():
    calls = []

    class Modem:
        def line_on_exit_not_connected(self):
            calls.append("exit")

        def lineOnEnterConnected(self, speed):
            calls.append(speed)

    brain = from_enum(Link, prefix="line")
    machine = brain(Modem())
    machine.start()
    assert machine.is_in(Link.NOT_CONNECTED)
    machine.go(Link.CONNECTED, 56)
    assert (machine.current, calls) == (brain.CONNECTED, ["exit", 56])
    machine.go(Link.OFFLINE)
    assert Link[machine.current.__name__] is Link.NOT_CONNECTED


@pytest.mark.parametrize("kind", [Enum, IntEnum, StrEnum, Flag])
def test_members_named_like_the_machines_own_methods_are_ordinary_states(kind):
    states = kind("Player", ["start", "stop", "update", "running"])
    machine, seen = from_enum(states)(), []
    for member in states:
        machine.go(member)
        machine.update(0.1)
        seen.append(str(machine))
    assert seen == ["start", "stop", "update", "running"]


def test_a_subclass_adds_rules():
    class Redial(from_enum(Link)):
        @classmethod
        def rules(cls, at):
            at(Link.NOT_CONNECTED).after(1).go(Link.CONNECTED)

    machine = Redial()
    machine.update(1.0)
    assert str(machine) == "CONNECTED"


@pytest.mark.parametrize(
    ("given", "message"),
    [(Link.CONNECTED, "takes an Enum class"), (["A"], "takes an Enum"), (Enum, "has no members")],
)
def test_anything_else_is_refused_at_the_callers_line(given, message):
    with pytest.raises(DefinitionError, match=message) as caught:
        from_enum(given)
    assert caught.value.place.file == __file__
