import copy
import gc
import itertools
import linecache
import pickle
import sys
import weakref

import pytest

from moveset import Machine, State, outline, wait


def written():
    class Brain(Machine):
        class Idle(State): ...

        class Act(State, restartable=True):
            def script(self):
                yield wait(1)

        class Hurt(State):
            def enter(self, amount): ...

        @classmethod
        def rules(cls, at):
            at(cls.Idle, cooldown=0.1).on("hit").go(cls.Act)
            at(cls.Act).after("0.5").when(lambda owner: True).go(cls.Idle)

    return Brain


def outlined():
    return outline(
        "Idle\n  -> Act on hit (cooldown 0.1)\nAct\n  -> Idle after 0.5\nHurt (amount: int)"
    )


def exercise(brain, number=0):
    unsubscribe = brain.listen(lambda change: None)
    brain.send("hit")
    brain.push("Hurt", number)
    brain.restore(brain.snapshot())
    brain.pop()
    unsubscribe()
    brain.update(0.5)
    brain.update(0.1)
    brain.send(("never seen before", number))


def blocks():
    gc.collect()
    return sys.getallocatedblocks()


@pytest.mark.parametrize("make", [written, outlined])
def test_a_long_game_takes_no_more_memory(make):
    brain, numbers = make()(), itertools.count()
    # What is remembered about unknown events fills up first.
    for number in itertools.islice(numbers, 10_000):
        brain.send(("never seen before", number))
    for number in itertools.islice(numbers, 500):
        exercise(brain, number)
    before = blocks()
    for number in itertools.islice(numbers, 2_000):
        exercise(brain, number)
    assert blocks() - before < 200


@pytest.mark.parametrize("make", [written, outlined])
def test_machines_are_collected(make):
    cls, alive = make(), weakref.WeakSet()
    for _ in range(300):
        exercise(brain := cls())
        brain.send("hit")
        alive |= {brain, copy.deepcopy(brain)}
    del brain
    gc.collect()
    assert len(alive) == 0


@pytest.mark.parametrize("make", [written, outlined])
def test_a_dropped_class_is_collected_with_its_states_and_its_source(make):
    gc.collect()
    files = set(linecache.cache)
    cls = make()
    exercise(cls())
    copy.deepcopy(cls())
    if make is outlined:
        pickle.loads(pickle.dumps(cls()))
    compiled = [file for file in linecache.cache.keys() - files if file.startswith("<moveset")]
    classes = weakref.WeakSet([cls, cls.Idle, cls.Act])
    del cls
    gc.collect()
    assert len(classes) == 0
    assert compiled and linecache.cache.keys().isdisjoint(compiled)
