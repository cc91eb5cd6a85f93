"""A small machine with one of everything that the inspector shows."""

from dataclasses import dataclass
from enum import Enum

from moveset import Machine, State
from moveset.tree import Condition, Go, Selector, Sequence, Wait

Signal = Enum("Signal", "HUNT")


@dataclass
class Ogre:
    hp: int = 100
    distance: float = 20.0
    late_frames: int = 0


class Brain(Machine[Ogre]):
    class Idle(State[Ogre]):
        def update(self, dt):
            if self.owner.distance < 10:
                self.go(Brain.Move)

        def late_update(self, dt):
            self.owner.late_frames += 1

    class Move(State[Ogre]):
        class Walk(State[Ogre]): ...

        class Run(State[Ogre]): ...

    class Stunned(State[Ogre]):
        def enter(self, seconds, by=None):
            self.stars = round(seconds * 2)

    class Hunt(State[Ogre], restartable=True):
        tree = Selector(Sequence(Condition("hp < 5"), Go("Idle")), Wait(60))

    @classmethod
    def rules(cls, at):
        at(cls.Move.Walk).after(2.0).go(cls.Move.Run)
        at(cls.Move.Run).when(lambda ogre: ogre.distance > 30).go(cls.Idle)
        at(cls).on("stun").push(cls.Stunned)
        at(cls.Stunned).after("seconds").pop()
        at(cls).on(Signal.HUNT).go(cls.Hunt)
