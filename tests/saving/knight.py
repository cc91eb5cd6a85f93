"""A machine with something in every part of a snapshot. version-1.json is a save of it."""

import json
import math
from collections import deque
from enum import Enum, Flag, auto
from typing import NamedTuple

from moveset import Machine, State, wait


class Mood(Enum):
    CALM = auto()
    ANGRY = auto()


class Side(Flag):
    LEFT = auto()
    RIGHT = auto()


class Point(NamedTuple):
    x: float
    y: float


class Owner:
    def __init__(self):
        self.log = []
        self.patience = 2.0


class Logged(State):
    def enter(self):
        self.owner.log.append(f"enter {type(self).__name__}")

    def exit(self):
        self.owner.log.append(f"exit {type(self).__name__}")

    def resume(self):
        self.owner.log.append(f"resume {type(self).__name__}")


class Knight(Machine):
    class Idle(Logged): ...

    class Fight(Logged, parallel=True):
        class Legs(Logged, history="deep"):
            class Stand(Logged): ...

            class March(Logged):
                def enter(self, goal, speed=1.0):
                    self.owner.log.append(f"march to {goal} at {speed}")

        class Arms(Logged):
            class Guard(Logged): ...

            class Swing(Logged, restartable=True):
                def script(self):
                    self.owner.log.append("raise sword")
                    yield wait(9)

    class Stunned(Logged):
        def enter(self, seconds):
            super().enter()

    @classmethod
    def rules(cls, at):
        at("Swing").after("patience").go("Guard")
        at("Stunned").after("seconds").pop()
        at(cls, cooldown=5).on("shout").do(shout)


def shout(owner):
    owner.log.append("shout")


def stunned_in_a_fight():
    """Stunned has 0.75 s left, the paused Swing 1.5 s, and the shout's cooldown 4.25 s."""
    knight = Knight(Owner())
    knight.start()
    knight.go("March", Point(3, 4), speed=2.0)
    knight.go("Stand")
    knight.go("Swing")
    knight.send("shout")
    knight.update(0.5)
    knight.push("Stunned", 1.0)
    knight.update(0.25)
    knight.hits = knight["Swing"].hits = [1, 2]
    knight["Idle"].things = things(knight)
    return knight


def things(knight):
    return {
        "plain": [None, True, 7, 0.5, "ü"],
        "tagged": (math.inf, b"\x00\xff", {1, 2}, frozenset("a"), deque([1], 3), {(0, 1): "wall"}),
        "enums": [Mood.ANGRY, Side.LEFT | Side.RIGHT],
        "own": [knight.owner, knight["Guard"], Knight.Fight.Arms],
    }


def encode(point):
    return list(point)


def decode(pair):
    return Point(*pair)


def through_json(data):
    return json.loads(json.dumps(data, allow_nan=False, sort_keys=True))


def reloaded(machine, into=None, **options):
    into = type(machine)(machine.owner) if into is None else into
    into.restore(through_json(machine.snapshot(encode=encode)), decode=decode, **options)
    return into


def play_on(knight):
    """What the knight does from `stunned_in_a_fight`, with the time of each quarter second."""
    log = knight.owner.log
    log.clear()
    happened = []
    for quarter in range(1, 18):
        knight.update(0.25)
        knight.send("shout")
        happened += [(quarter / 4, line) for line in log]
        log.clear()
    knight["Legs"].revert()
    return happened + log


WHAT_FOLLOWS = [
    (0.75, "exit Stunned"),
    *((0.75, f"resume {name}") for name in ("Fight", "Legs", "Stand", "Arms", "Swing")),
    (0.75, "raise sword"),
    (2.25, "exit Swing"),
    (2.25, "enter Guard"),
    (4.25, "shout"),
    "exit Stand",
    "march to Point(x=3, y=4) at 2.0",
]
