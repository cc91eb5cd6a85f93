"""The one small machine that most tests share, so that it is compiled once."""

import random

import numpy as np

from moveset import Machine, State
from moveset.crowd import Crowd

DT = 1 / 60


class Moth(Machine):
    class Alive(State):
        class Wander(State):
            def update(self, dt):
                self.owner.x += random.uniform(-1, 1) * self.owner.jitter

        class Flee(State):
            def enter(self, speed=1.0):
                self.speed = speed / self.owner.mass

            def update(self, dt):
                self.owner.x += self.speed * self.owner.wind[int(self.owner.mass)]

    class Dead(State, final=True): ...

    @classmethod
    def rules(cls, at):
        at(cls).when("hp <= 0").go(cls.Dead)
        at(cls.Alive).on("bang").go(cls.Alive.Flee)
        at(cls.Alive.Flee).after(lambda moth: random.choice((0.25, 0.5))).go(cls.Alive.Wander)


def moths(size=4, jitter=0.0, **options):
    shared = {"jitter": jitter, "wind": np.ones(3)}
    return Crowd(Moth, x=np.arange(float(size)), hp=10, mass=1.0, shared=shared, **options)


def states(crowd):
    return [crowd.agent(index)["state"] for index in range(len(crowd))]


def who(mask):
    return np.flatnonzero(mask).tolist()
