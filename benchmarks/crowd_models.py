"""Two agents, each written as a machine and as the numba kernel that an expert would write.

In the kernels a state has the number that the chart gives it, so results can be compared directly.
"""

import numba
import numpy as np

from moveset import Machine, State

EDGE, GLARE = 30.0, 3.0
# Sums of dt fall just short of a round time.
SOON = 1e-8


def fields(count: int) -> dict[str, np.ndarray]:
    """One agent in twenty is too weak to last."""
    random = np.random.default_rng(1)
    return {
        "x": random.uniform(-EDGE, EDGE, count),
        "v": random.uniform(5, 15, count) * random.choice([-1, 1], count),
        "hp": np.where(random.random(count) < 0.05, 5.0, 100.0),
    }


def move(agent, distance):
    agent.x += agent.v * distance
    if abs(agent.x) > EDGE and agent.x * agent.v > 0:
        agent.v = -agent.v


class Moth(Machine):
    class Wander(State):
        def update(self, dt):
            move(self.owner, dt)

    class Flee(State):
        def enter(self):
            self.owner.hp -= 10

        def update(self, dt):
            move(self.owner, 3 * dt)

    class Rest(State):
        def update(self, dt):
            self.owner.hp += 5 * dt

    class Dead(State, final=True): ...

    @classmethod
    def rules(cls, at):
        at(cls).when("hp <= 0").go(cls.Dead)
        at(cls.Wander).when(lambda moth: abs(moth.x) < GLARE).go(cls.Flee)
        at(cls.Flee).after(1.0).go(cls.Rest)
        at(cls.Rest).after(2.0).go(cls.Wander)


class Wolf(Machine):
    class Alive(State):
        def update(self, dt):
            self.owner.hp = min(self.owner.hp + 10 * dt, 100.0) if self.owner.hp > 9 else 5.0

        class Calm(State, history="shallow"):
            class Walk(State):
                def update(self, dt):
                    move(self.owner, dt)

            class Idle(State): ...

        class Hunt(State):
            def exit(self):
                self.owner.hp -= 10

            class Chase(State):
                def update(self, dt):
                    move(self.owner, 3 * dt)
                    if abs(self.owner.x) > 20:
                        self.go(Wolf.Alive.Hunt.Bite)

            class Bite(State):
                def update(self, dt):
                    self.owner.hp += dt

    class Dead(State, final=True): ...

    @classmethod
    def rules(cls, at):
        at(cls).when("hp <= 0").go(cls.Dead)
        at(cls.Alive.Calm).when(lambda wolf: abs(wolf.x) < GLARE).go(cls.Alive.Hunt)
        at(cls.Alive.Calm.Walk).after(1.5).go(cls.Alive.Calm.Idle)
        at(cls.Alive.Calm.Idle).after(1.0).go(cls.Alive.Calm.Walk)
        at(cls.Alive.Hunt).after(2.0).go(cls.Alive.Calm)


WANDER, FLEE, REST, DEAD = 1, 2, 3, 4
WALK, IDLE, CHASE, BITE, SLAIN = 3, 4, 6, 7, 8


@numba.njit(inline="always")
def _move(x, v, i, distance):
    x[i] += v[i] * distance
    if abs(x[i]) > EDGE and x[i] * v[i] > 0:
        v[i] = -v[i]


@numba.njit(parallel=True)
def moths_by_hand(state, timer, x, v, hp, dt):
    for i in numba.prange(len(state)):
        now = state[i]
        if now == DEAD:
            continue
        if hp[i] <= 0:
            state[i] = DEAD
            continue
        if now == WANDER:
            if abs(x[i]) < GLARE:
                now = state[i] = FLEE
                timer[i] = 0.0
                hp[i] -= 10
        else:
            timer[i] += dt
            if timer[i] + SOON >= (1.0 if now == FLEE else 2.0):
                now = state[i] = REST if now == FLEE else WANDER
                timer[i] = 0.0
        if now == WANDER:
            _move(x, v, i, dt)
        elif now == FLEE:
            _move(x, v, i, 3 * dt)
        else:
            hp[i] += 5 * dt


@numba.njit(parallel=True)
def wolves_by_hand(state, timer, last, x, v, hp, dt):
    for i in numba.prange(len(state)):
        now = state[i]
        if now == SLAIN:
            continue
        timer[i] += dt
        if now <= IDLE:
            if abs(x[i]) < GLARE:
                last[i], timer[i] = now, 0.0
                now = state[i] = CHASE
            elif timer[i] + SOON >= (1.5 if now == WALK else 1.0):
                now = state[i] = IDLE if now == WALK else WALK
                timer[i] = 0.0
        elif timer[i] + SOON >= 2.0:
            hp[i] -= 10
            now = state[i] = last[i]
            timer[i] = 0.0
        if hp[i] <= 0:
            state[i] = SLAIN
            continue
        hp[i] = min(hp[i] + 10 * dt, 100.0) if hp[i] > 9 else 5.0
        if now == WALK:
            _move(x, v, i, dt)
        elif now == CHASE:
            _move(x, v, i, 3 * dt)
            if abs(x[i]) > 20:
                state[i] = BITE
        elif now == BITE:
            hp[i] += dt


def moths_by_masks(state, timer, x, v, hp, dt):
    state[hp <= 0] = DEAD
    timer += dt
    startled = (state == WANDER) & (np.abs(x) < GLARE)
    tired = (state == FLEE) & (timer + SOON >= 1.0)
    rested = (state == REST) & (timer + SOON >= 2.0)
    for changed, target in ((startled, FLEE), (tired, REST), (rested, WANDER)):
        state[changed], timer[changed] = target, 0.0
    hp[startled] -= 10
    distance = np.array([0, dt, 3 * dt, 0, 0]).take(state)
    x += v * distance
    v[(np.abs(x) > EDGE) & (x * v > 0) & (distance > 0)] *= -1
    hp += (state == REST) * (5 * dt)


def moths_in_mesa(columns):
    """A model of agents that each `step`, as Mesa's own tutorials write one."""
    import mesa

    class MesaMoth(mesa.Agent):
        def __init__(self, model, x, v, hp):
            super().__init__(model)
            self.x, self.v, self.hp, self.state, self.timer = x, v, hp, WANDER, 0.0

        def step(self, dt):
            self.timer += dt
            if self.hp <= 0:
                self.state = DEAD
            elif self.state == WANDER and abs(self.x) < GLARE:
                self.state, self.timer = FLEE, 0.0
                self.hp -= 10
            elif self.state == FLEE and self.timer + SOON >= 1.0:
                self.state, self.timer = REST, 0.0
            elif self.state == REST and self.timer + SOON >= 2.0:
                self.state, self.timer = WANDER, 0.0
            if self.state == WANDER:
                move(self, dt)
            elif self.state == FLEE:
                move(self, 3 * dt)
            elif self.state == REST:
                self.hp += 5 * dt

    model = mesa.Model()
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        MesaMoth(model, *row)
    return model
