"""Both checkers reject the marked lines, and no others."""

from moveset import Machine, Rules, State, wait


class Ogre:
    hp = 3


class Brain(Machine[Ogre]):
    class Idle(State[Ogre]):
        def update(self, dt: float) -> None:
            print(self.owner.ph)  # wrong
            print(self.machine.owner.ph)  # wrong
            self.go(Brain.Stunned, "long")  # wrong
            self.go(Brain.Stuned)  # wrong
            self.elapsed = 0  # wrong

    class Stunned(State[Ogre]):
        hits = 0

        def enter(self, seconds: float) -> None: ...

    class Plain(State[Ogre]):
        def enter(self) -> None: ...

        def update(self) -> None: ...  # wrong

    class Odd(State[Ogre], history="long"): ...  # wrong

    @classmethod
    def rules(cls, at: Rules[Ogre]) -> None:
        at(cls).when(lambda ogre: ogre.ph <= 0).go(cls.Idle)  # wrong
        at(cls).when(lambda: True).go(cls.Idle)  # wrong
        at(cls).when("hp < 1").do(lambda ogre: ogre.rore())  # wrong
        at(cls).after(lambda ogre: ogre.ph).go(cls.Idle)  # wrong
        at(cls).after(1).go(cls.Stunned)  # wrong
        at(cls).after(1).push(cls.Stunned, "long")  # wrong
        at(cls).on("hit").go(cls.Stunned, "long")  # wrong
        at(cls).on("hit").go(cls.Idle, 1)  # wrong
        at(cls).on("hit").when(lambda ogre: ogre.ph > 0).go(cls.Idle)  # wrong
        at(cls).on("hit").when(lambda ogre, force: ogre.ph > force).go(cls.Idle)  # wrong
        at(cls).go(cls.Idle)  # wrong


def play(brain: Brain) -> None:
    brain.go(Brain.Stunned, "long")  # wrong
    brain.go(Brain.Stunned)  # wrong
    brain.go(Brain.Stunned, 1, 2)  # wrong
    brain.go(Brain.Stunned, secs=1)  # wrong
    brain.go(Brain.Idle, 1)  # wrong
    brain.go(Brain.Plain, 1)  # wrong
    brain.force(Brain.Stunned)  # wrong
    brain.push(Brain.Stunned, "long")  # wrong
    brain.go(3)  # wrong
    brain.go(Ogre)  # wrong
    brain.update()  # wrong
    print(brain[Brain.Stunned].hitz)  # wrong
    print(brain.owner.ph)  # wrong
    Brain("ogre")  # wrong
    wait("1")  # wrong
