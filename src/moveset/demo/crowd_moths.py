"""The crowd demo's agent: an ordinary machine, of which the demo runs a hundred thousand."""

import math
import random

from moveset import Machine, Rules, State

WIDTH, HEIGHT = 960, 540
# How near the pointer scares a moth, and how far a bang carries.
FRIGHT, BLAST = 70.0, 130.0


class Body:
    """A moth's fields. The pointer and the time are shared by the whole crowd."""

    x: float
    y: float
    vx: float
    vy: float
    pointer_x: float
    pointer_y: float
    time: float

    @property
    def gap(self) -> float:
        """The distance to the pointer, never quite zero."""
        return math.sqrt((self.x - self.pointer_x) ** 2 + (self.y - self.pointer_y) ** 2) + 1e-6

    def bolt(self, speed: float) -> None:
        self.vx += (self.x - self.pointer_x) / self.gap * speed
        self.vy += (self.y - self.pointer_y) / self.gap * speed

    def steer(self, vx: float, vy: float, eagerness: float) -> None:
        self.vx += (vx - self.vx) * eagerness
        self.vy += (vy - self.vy) * eagerness


def wrapped(position: float, length: float) -> float:
    return position if 0 <= position < length else position % length


def ripple(phase: float) -> float:
    """Close to a sine of period one, at a fraction of the cost."""
    part = 2 * (phase - math.floor(phase)) - 1
    return 4 * part * (1 - abs(part))


def wind(body: Body) -> tuple[float, float]:
    """Slow eddies, which draw the moths out into streams."""
    across, down, time = body.x / WIDTH, body.y / HEIGHT, body.time
    swell = ripple(2 * across + down + time / 23)
    return (
        46 * ripple(2 * down + time / 31) + 26 * swell + 12,
        46 * ripple(3 * across - time / 37) - 30 * swell,
    )


class Moth(Machine[Body]):
    class Flying(State[Body]):
        def update(self, dt: float) -> None:
            body = self.owner
            body.x = wrapped(body.x + body.vx * dt, WIDTH)
            body.y = wrapped(body.y + body.vy * dt, HEIGHT)

        class Calm(State[Body]):
            class Drift(State[Body]):
                def update(self, dt: float) -> None:
                    vx, vy = wind(self.owner)
                    self.owner.steer(vx, vy, 1.1 * dt)

            class Flutter(State[Body]):
                def enter(self) -> None:
                    self.owner.vx += random.uniform(-30, 30)
                    self.owner.vy += random.uniform(-30, 30)

        class Flee(State[Body]):
            def enter(self) -> None:
                self.owner.bolt(random.uniform(60, 190))

            def update(self, dt: float) -> None:
                self.owner.bolt(400 * dt if self.owner.gap < FRIGHT else 0.0)
                self.owner.steer(0, 0, 1.6 * dt)

        class Wary(State[Body]):
            def update(self, dt: float) -> None:
                vx, vy = wind(self.owner)
                self.owner.steer(vx / 2, vy / 2, 2.5 * dt)

        class Dazed(State[Body]):
            def enter(self) -> None:
                self.owner.bolt(random.uniform(60, 330))

            def update(self, dt: float) -> None:
                self.owner.steer(0, 25, 3.0 * dt)

    @classmethod
    def rules(cls, at: Rules[Body]) -> None:
        flying, calm = cls.Flying, cls.Flying.Calm
        at(flying).on("bang").force(flying.Dazed)
        at(calm).when(lambda body: body.gap < FRIGHT).go(flying.Flee)
        at(calm.Drift).after(lambda body: random.expovariate(1 / 9)).go(calm.Flutter)
        at(calm.Flutter).after(0.8).go(calm.Drift)
        at(flying.Flee).after(0.7).when(lambda body: body.gap > FRIGHT).go(flying.Wary)
        at(flying.Wary).when(lambda body: body.gap < FRIGHT).go(flying.Flee)
        at(flying.Wary).after(lambda body: random.uniform(0.6, 2.0)).go(calm)
        at(flying.Dazed).after(lambda body: random.uniform(1.0, 2.0)).go(flying.Wary)
