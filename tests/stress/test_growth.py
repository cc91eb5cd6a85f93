"""Work grows in step with the chart, whatever its shape. It is counted in lines run, not timed."""

import json
import sys
from types import SimpleNamespace

import pytest

from moveset import Machine, State, on, outline


def namesakes(size):
    rules = "    -> Move on hit\n    -> Move when is_in(Move)"
    return "\n".join(f"P{n}\n  Idle\n{rules}\n  Move" for n in range(size))


def namesakes_by_path(size):
    return "\n".join(
        f"P{n}\n  Idle\n    -> P{n} when is_in(P{n}.Move)\n  Move" for n in range(size)
    )


def timers(size):
    return "\n".join(["A", *(f"  -> B after {n + 5} (cooldown 1)" for n in range(size)), "B"])


def regions(size):
    """Every region takes the event. In the last, it loses to the others."""
    each = [f"  R{n}\n    A{n}\n      -> B{n} on hit\n    B{n}" for n in range(size)]
    return "\n".join(["P (parallel)", *each, "  Last", "    -> Z on hit", "Z"])


def use(text):
    machine = outline(text)(SimpleNamespace())
    machine.update(0.1)
    machine.update(0.1)
    machine.send("hit")
    machine.restore(json.loads(json.dumps(machine.snapshot())))
    return machine


def lines_run(work, *args):
    count = 0

    def tally(*_):
        nonlocal count
        count += 1
        return tally

    tracer = sys.gettrace()
    sys.settrace(tally)
    try:
        work(*args)
    finally:
        sys.settrace(tracer)
    return count


@pytest.mark.parametrize("shape", [namesakes, namesakes_by_path, timers, regions])
def test_five_times_the_size_is_five_times_the_work(shape):
    use(shape(2))
    # Both sizes are past those at which a chart's frame is compiled whole.
    assert lines_run(use, shape(350)) < 5.05 * lines_run(use, shape(70))


def toggle(target, parallel, chooses):
    class Toggle(State, parallel=parallel):
        class First(State): ...

        class Second(State): ...

        def enter(self):
            if chooses:
                self.go("Second")

        @on("hit")
        def hit(self):
            self.go(target)
            self.send("hit")  # This is dropped, since its state exits first.

    return Toggle


@pytest.mark.parametrize(("parallel", "chooses"), [(False, False), (False, True), (True, False)])
def test_requests_that_many_regions_queue_at_once_cost_linear_work(parallel, chooses):
    def lines_for_an_event(size):
        states = {"A": toggle("B", parallel, chooses), "B": toggle("A", parallel, chooses)}
        parts = {f"R{n}": type(f"R{n}", (State,), states) for n in range(size)}
        machine = type("Many", (Machine,), parts, parallel=True)()
        for _ in range(6):
            machine.send("hit")
        lines = lines_run(machine.send, "hit")
        child = "Second" if chooses else "First"
        assert all(machine.is_in(f"R{n}.B.{child}") for n in range(size))
        return lines

    assert lines_for_an_event(100) < 5.2 * lines_for_an_event(20)


def test_one_event_in_more_than_a_thousand_regions_is_no_loop():
    leaves = [leaf.__name__ for leaf in use(regions(1_010)).leaves]
    assert leaves == [*(f"B{n}" for n in range(1_010)), "Last"]


@pytest.mark.parametrize("options", ["history", "parallel", "n: int = 1, transparent draw"])
def test_two_hundred_levels_are_saved_while_paused(options):
    levels = [f"{' ' * n}S{n} ({options})\n{' ' * n} -> Z after {300 - n}" for n in range(199)]
    machine = use("\n".join([*levels, f"{' ' * 199}Leaf", "Z"]))
    machine.push("Z")
    loaded = type(machine)()
    loaded.restore(json.loads(json.dumps(machine.snapshot())))
    loaded.pop()
    loaded.update(101.7)
    assert len(loaded.active) == 200
    loaded.update(0.1)
    assert str(loaded) == "Z"
