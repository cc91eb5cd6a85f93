"""A subclass replaces states, with an owner that has more than its base's."""

from typing import Generic, TypeVar

from moveset import Machine, Rules, State


class Ogre:
    hp = 3


class Chief(Ogre):
    rage = 0


Owner = TypeVar("Owner", bound=Ogre)


class Brain(Machine[Owner], Generic[Owner]):
    class Idle(State[Ogre]): ...

    class Attack(State):
        """It leaves its owner open, for a replacement to narrow."""

        def enter(self, skill: str) -> None: ...

    @classmethod
    def rules(cls, at: Rules[Owner]) -> None:
        at(cls.Attack).when(lambda ogre: ogre.hp < 1).go(cls.Idle)


class ChiefBrain(Brain[Chief]):
    class Idle(Brain.Idle): ...

    class Attack(Brain.Attack):
        owner: Chief

        def enter(self, skill: str) -> None:
            self.owner.rage += 1
            self.go(Brain.Idle)

    @classmethod
    def rules(cls, at: Rules[Chief]) -> None:
        super().rules(at)
        at(cls.Idle).when(lambda chief: chief.rage > 9).go(cls.Attack, "smash")


def play(brain: ChiefBrain) -> int:
    brain.go(ChiefBrain.Attack, "smash")
    brain.go(ChiefBrain.Attack, 1)  # wrong
    ChiefBrain(Ogre())  # wrong
    return brain.owner.rage + brain[ChiefBrain.Attack].owner.rage
