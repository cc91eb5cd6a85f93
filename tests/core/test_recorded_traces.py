"""The traces recorded from a hand-written TypeScript machine, replayed on state classes."""

import json

from moveset import Machine, State
from tests.needs import case


class Player:
    """Holds a step's instructions, and the calls that it has caused."""

    def __init__(self):
        self.machine = Nested(self)

    def perform(self, verb, target=None, args=()):
        machine = self.machine
        if verb in ("update", "late_update"):
            getattr(machine, verb)(1 / 60)
        elif verb == "revert":
            (machine[target] if target else machine).revert()
        else:
            getattr(machine, verb)(target, *args)

    def hook(self, name, args=()):
        self.calls.append(" ".join([name, *map(str, args)]))
        if name in self.hooks:
            self.perform(*self.hooks.pop(name))
        elif name == "enter Move":
            self.machine.set(f"Move.{self.child}")


class Traced(State):
    @property
    def path(self):
        above = "" if self.parent is self.machine else "Move."
        return above + type(self).__name__

    def enter(self, *args):
        self.owner.hook(f"enter {self.path}", args)

    def update(self, dt):
        self.owner.hook(f"update {self.path}")

    def late_update(self, dt):
        self.owner.hook(f"late_update {self.path}")

    def exit(self):
        self.owner.hook(f"exit {self.path}")


class Nested(Machine):
    class Idle(Traced): ...

    class Move(Traced):
        class Walk(Traced): ...

        class Run(Traced): ...


def test_every_recorded_trace_matches():
    cases = json.loads(case("nested-machine.json").read_text(encoding="utf-8"))
    assert cases
    for number, steps in enumerate(cases):
        player = Player()
        machine, move = player.machine, player.machine[Nested.Move]
        for position, step in enumerate(steps):
            player.calls, player.hooks, player.child = [], dict(step["hooks"]), step["child"]
            player.perform(*step["do"])
            states = (machine.current, machine.previous, move.current, move.previous)
            then = [state and state.__name__ for state in states]
            assert (player.calls, then) == (step["calls"], step["then"]), (number, position)
