import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from moveset import outline

THREADS = 8
TEXT = """
Alive (parallel)
  Legs (history)
    Idle
      -> Run on hurry (cooldown 1)
    Run
      -> Idle after stamina / 2
  Arms
Stunned (seconds: float)
  -> pop after seconds
Dead (final)
-> Dead when hp <= 0
"""


class Ogre:
    def __init__(self):
        self.hp, self.stamina, self.log = 1, 1, []

    def on_enter_alive_legs_run(self):
        self.log.append("run")


def play(cls):
    brain = cls(Ogre())
    brain.send("hurry")
    brain.push("Stunned", 0.25)
    brain = pickle.loads(pickle.dumps(brain))
    for _ in range(4):
        brain.update(0.25)
        brain.restore(brain.snapshot())
        brain.owner.log.append(str(brain))
    brain.owner.hp = 0
    brain.update(0.25)
    return [*brain.owner.log, str(brain)]


STORY = ["run", *["Alive.Legs.Run, Alive.Arms"] * 2, *["Alive.Legs.Idle, Alive.Arms"] * 2, "Dead"]


@pytest.fixture
def together():
    """Runs a function on every thread at once, switching between them as often as can be."""
    interval, barrier = sys.getswitchinterval(), threading.Barrier(THREADS, timeout=60)
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(THREADS) as pool:
        yield lambda work: list(pool.map(lambda _: (barrier.wait(), work())[1], range(THREADS)))
    sys.setswitchinterval(interval)


def test_eight_threads_make_the_first_use_of_one_class(together):
    for _ in range(8):
        cls = outline(TEXT)
        assert together(lambda cls=cls: play(cls)) == [STORY] * THREADS


def test_eight_threads_define_machines_and_leave_the_warning_filters_alone(together):
    filters = list(warnings.filters)
    for _ in range(3):
        assert together(lambda: play(outline(TEXT))) == [STORY] * THREADS
        together(lambda: outline("A\nB\n" + "-> B when hp <= 0 or mood == 'sad'\n" * 30))
        assert warnings.filters == filters
