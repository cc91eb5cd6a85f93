"""The Python that a hook may use gives what it gives in an ordinary machine."""

import enum
import math
from dataclasses import dataclass
from math import floor

import numpy as np
import pytest

from moveset import Machine, State, on, outline
from moveset.crowd import Crowd
from tests.crowd.comparing import Twins

HEIGHTS = np.arange(12, dtype=np.int16).reshape(3, 4)
CORNERS = ((0, 0), (1, 0.5), (-2, 3))


class Team(enum.IntEnum):
    RED = 1
    BLUE = 2


@dataclass(frozen=True)
class Tuning:
    pull: float = 0.25


TUNING = Tuning()


def split(value, parts=3, *, scale=1):
    return value // parts * scale, value % parts


def steps_to_one(n):
    steps = 0
    while True:
        if n <= 1:
            return steps
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1


class Body:
    MASS = 2

    @property
    def speed(self):
        return abs(self.v)

    @speed.setter
    def speed(self, value):
        self.v = math.copysign(value, self.v)

    def push(self, force):
        self.v += force / self.MASS


class Mover(State):
    gain = 1

    def __init__(self):
        super().__init__()
        self.__frames = 0

    def update(self, dt):
        self.__frames += 1
        self.owner.x += self.owner.v * dt * self.gain + self.__frames % 2


class Everything(Machine):
    class Numbers(Mover):
        gain = 2

        def enter(self):
            self.total = 0

        def update(self, dt):
            super().update(dt)
            me = self.owner
            self.total += dt
            whole, rest = split(me.n - 7, scale=2)
            me.n = (steps_to_one(me.n + 5) + whole + rest + (me.n << 2 ^ 5)) % 50
            me.flag = (not me.flag and 0 < me.n <= 40) or me.n in (41, 42)
            me.small = (me.small - 3) % 200
            me.push(-me.x * TUNING.pull + round(me.x) % 3 + floor(-me.v) / 7 + 2**-me.n)
            me.speed = min(me.speed, 9, max(4, me.n))
            if self.total > 0.1 and me.n % 2 == Team.RED:
                top = Everything
                target = top.Arrays if me.flag else top.Choosing
                self.go(target, me.n % 3)

    class Arrays(State):
        def enter(self, row: int, weight=0.5):
            self.row, self.weight = row, weight

        def update(self, dt):
            me = self.owner
            column = me.x
            column = int(column) % HEIGHTS.shape[1]
            me.position[0] += HEIGHTS[self.row, column] * self.weight + HEIGHTS[-1][0]
            nearest = math.inf
            for x, y in me.posts:
                if x < 0:
                    continue
                nearest = min(nearest, math.sqrt((x - me.x) ** 2 + y**2))
            for dx, dy in CORNERS:
                me.position[1] -= dx * dy + CORNERS[me.n % 3][1]
                if dx > 0:
                    break
            across, down = me.position
            me.x, me.v = me.v, (nearest + across - down + len(me.posts)) % 5
            if self.elapsed >= 0.05:
                self.parent.revert()

    class Choosing(State):
        def enter(self, count: int):
            self.back = self.parent.previous
            for _ in range(count):
                self.owner.x += 1

        def update(self, dt):
            if self.back in (Everything.Numbers, None):
                self.go(self.back)

        @on("hit")
        def hit(self, damage, times: int = 2):
            self.owner.x -= damage * times

    @classmethod
    def rules(cls, at):
        at(cls.Arrays).on("hit").do(lambda me, damage: setattr(me, "v", damage))
        at(cls.Numbers).on("hit").when(lambda me, damage, least=Team.BLUE: me.n > least).go(
            cls.Arrays, row=1, weight=2
        )


def run_everything():
    twins = Twins(
        Everything,
        40,
        Body,
        {"posts": np.array([[1.0, 2.0], [-1.0, 0.0], [4.0, 1.0]])},
        x=np.linspace(-3, 3, 40),
        v=1.0,
        n=np.arange(40),
        flag=False,
        small=np.uint8(1),
        position=np.zeros((40, 2)),
    )
    seen = set()
    for frame in range(120):
        twins.call("update", 1 / 60)
        seen |= {twins.crowd.states[leaf].__name__ for leaf in twins.crowd.leaf}
        if frame % 25 == 8:
            twins.call("send", "hit", 1.5)
        if frame == 60:
            twins["posts"] = np.array([[0.5, 0.5]])
    assert seen == {"Numbers", "Arrays", "Choosing"}


def test_hooks_compute_as_python_does():
    run_everything()


def test_compiled_hooks_compute_as_python_does(compiled):
    run_everything()


def test_an_outline_takes_its_hooks_from_the_owners_class():
    machine = outline("""
        Alive
          Idle
            -> Move when distance < 10
          Move (history)
            Walk
              -> Run after 0.1
            Run
            -> Idle after 0.5
          Stunned (seconds: float)
            -> Idle after seconds
          -> Stunned on hit
        Dead (final)
        -> Dead when hp <= 0
    """)

    class Ogre:
        def on_update_alive_idle(self, dt):
            self.distance -= 30 * dt

        def on_enter_alive_move(self, move):
            if self.hp < 2:
                move.go("Run")

        def onExitAliveMove(self):
            self.distance += 7

        def on_enter_alive_stunned(self, seconds):
            self.hp -= 1 + seconds

    twins = Twins(machine, 12, Ogre, distance=np.arange(12.0) * 2, hp=np.arange(12.0) / 2)
    for frame in range(150):
        twins.call("update", 1 / 60)
        if frame % 50 == 20:
            twins.call("send", "hit", 0.25, where=[n % 3 > 0 for n in range(12)])
    assert 0 < twins.crowd.count("Dead") < 12


def test_lambdas_on_one_line_are_told_apart():
    low, high = (lambda me: me.x < 0), (lambda me: me.x > 0)

    class Sorter(Machine):
        class Start(State): ...

        class Low(State): ...

        class High(State): ...

        @classmethod
        def rules(cls, at):
            at(cls.Start).when(low).go(cls.Low)
            at(cls.Start).when(high).go(cls.High)

    crowd = Crowd(Sorter, x=[-1, 0, 1])
    crowd.update(0)
    assert [crowd.agent(n)["state"] for n in range(3)] == ["Low", "Start", "High"]


def test_names_from_a_file_stay_text():
    name = 'x"; raise SystemExit #{state}{{ 1 }}'
    machine = outline(f"'A {{{{ b }}}}'\n  -> B when `{name}` > 0\nB".replace("'", '"'))
    crowd = Crowd(machine, **{name: [0, 1]})
    crowd.update(0)
    assert crowd.is_in("B").tolist() == [False, True]


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_half_a_second_is_exact_however_long_the_game_has_run(rate):
    class Blinker(Machine):
        class On(State):
            def update(self, dt):
                if self.elapsed >= 0.5:
                    self.go("Off")

        class Off(State): ...

        @classmethod
        def rules(cls, at):
            at(cls.Off).after(0.5).go(cls.On)

    crowd = Crowd(Blinker, 1)
    crowd.remove(0)
    for _ in range(5):
        crowd.update(1e6 + 1 / 3)
    crowd.update(250)
    crowd.add()
    changes = []
    for frame in range(1, 10 * rate + 1):
        crowd.update(1 / rate)
        changes += [frame] * int(crowd.left("On")[0] | crowd.left("Off")[0])
    assert changes == list(range(rate // 2, 10 * rate + 1, rate // 2))
