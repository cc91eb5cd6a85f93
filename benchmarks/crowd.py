"""Crowds against a hand-written numba kernel, NumPy masks, Mesa and ordinary machines."""

import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import crowd_models as models
from benchmarks.measure import Table, Target, Work, duration, figure, in_turns
from moveset import update_all
from moveset.crowd import Crowd

DT = 1 / 60
MILLION = 1_000_000
# For the contenders that run in Python.
FEW = 5_000
# Enough frames for the agents to spread over their states, and fall out of step.
SETTLING = 300
CROWD, BY_HAND, MACHINES = "Crowd", "Hand-written numba, parallel", "Ordinary machines"


class Owner:
    def __init__(self, x: float, v: float, hp: float) -> None:
        self.x, self.v, self.hp = x, v, hp


def run() -> list[Table]:
    return [
        _side_by_side("a four-state agent", models.Moth, models.moths_by_hand, models.WANDER),
        _side_by_side("a nested agent", models.Wolf, models.wolves_by_hand, models.WALK),
        _scaling(),
        _memory(),
    ]


def _frames(frame: Callable[[float], object]) -> Work:
    return lambda count: [frame(DT) for _ in range(count)]


def _on_arrays(kernel, first: int, count: int) -> tuple[Callable[[float], object], np.ndarray]:
    state = np.full(count, first, np.uint8)
    history = [state.copy()] if kernel is models.wolves_by_hand else []
    return partial(kernel, state, np.zeros(count), *history, *models.fields(count).values()), state


def _side_by_side(title: str, machine: type, kernel, first: int) -> Table:
    crowd = Crowd(machine, **models.fields(MILLION))
    by_hand, hand_states = _on_arrays(kernel, first, MILLION)
    few = models.fields(FEW)
    rows = zip(*(column.tolist() for column in few.values()), strict=True)
    machines = [machine(Owner(*row)) for row in rows]
    frames = {
        CROWD: (crowd.update, MILLION),
        BY_HAND: (by_hand, MILLION),
        MACHINES: (partial(update_all, machines), FEW),
    }
    if machine is models.Moth:
        by_masks, mask_states = _on_arrays(models.moths_by_masks, first, MILLION)
        agents = models.moths_in_mesa(few).agents
        frames["NumPy masks"] = by_masks, MILLION
        frames["Mesa"] = partial(agents.do, "step"), FEW
    for frame, _ in frames.values():
        _frames(frame)(SETTLING)

    same = Crowd(machine, **few)
    _frames(same.update)(SETTLING)
    assert np.array_equal(crowd.leaf, hand_states)
    assert [same.states[leaf] for leaf in same.leaf] == [each.leaves[0] for each in machines]
    if machine is models.Moth:
        assert np.array_equal(crowd.leaf, mask_states)
        assert same.leaf.tolist() == [agent.state for agent in agents]

    best = in_turns({name: _frames(frame) for name, (frame, _) in frames.items()}, 20, 0.03)
    each = {name: best[name] / count for name, (_, count) in frames.items()}
    ratio = {name: seconds / each[CROWD] for name, seconds in each.items()}
    return Table(
        f"A crowd: {title}",
        f"One frame, on all cores, after {SETTLING} frames in which all reach the same states. "
        f"Those that run in Python are timed on {FEW:,} agents, and the rest on a million.",
        ["", "An agent", "A million", "Against the crowd"],
        [
            [name, duration(each[name]), duration(each[name] * MILLION), f"{figure(ratio[name])}×"]
            for name in sorted(each, key=each.get)
        ],
        [
            Target(f"Crowd against hand-written numba, {title}", 1 / ratio[BY_HAND], at_most=1.25),
            Target(f"Crowd's speed-up on machines, {title}", ratio[MACHINES], at_least=50),
        ],
    )


def _scaling() -> Table:
    sizes = [10_000, 100_000, MILLION, 10 * MILLION]
    settled = Crowd(models.Moth, **models.fields(sizes[1]))
    _frames(settled.update)(SETTLING)
    saved, crowds = settled.snapshot(), {}
    for size in sizes:
        picks = np.random.default_rng(size).integers(len(settled), size=size)
        crowds[size] = crowd = Crowd(models.Moth, **models.fields(0))
        crowd.restore({k: v[picks] if v.shape[:1] == (sizes[1],) else v for k, v in saved.items()})
    best = in_turns({str(size): _frames(crowd.update) for size, crowd in crowds.items()}, 15, 0.02)
    each = {size: best[str(size)] / size for size in sizes}
    return Table(
        "A crowd as it grows",
        "One frame of the four-state agent. The smallest crowd runs on one thread.",
        ["Agents", "A frame", "An agent"],
        [[f"{size:,}", duration(each[size] * size), duration(each[size])] for size in sizes],
        [
            Target(
                "An agent's cost among 10 million against among 10,000",
                each[sizes[-1]] / each[sizes[0]],
                at_most=1.25,
            )
        ],
    )


def _memory() -> Table:
    extra = {}
    for machine in (models.Moth, models.Wolf):
        fields = models.fields(MILLION)
        tracemalloc.start()
        crowd = Crowd(machine, **fields)
        crowd.update(DT)
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        extra[machine] = (size - sum(column.nbytes for column in fields.values())) / len(crowd)
    return Table(
        "A crowd's memory",
        "All that a running crowd of a million keeps alive, less the user's own fields.",
        ["", "Bytes an agent"],
        [["Four states", figure(extra[models.Moth])], ["Nested", figure(extra[models.Wolf])]],
        [Target("A four-state agent's bytes", extra[models.Moth], at_most=24)],
    )
