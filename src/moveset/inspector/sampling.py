"""Reading a machine's objects. It happens on the game's thread, and yields only text."""

from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import islice
from typing import Any

from moveset.chart import plan
from moveset.chart.model import Node
from moveset.engine.clock import NEVER
from moveset.engine.run import Run
from moveset.inspector.shapes import Sample, StateSample, Timer
from moveset.inspector.showing import shown

_MOST_ATTRIBUTES = 40


def take_sample(run: Run, time: float) -> Sample:
    nodes = run.active() + [run.program.nodes[s] for push in run.stack for s in push.paused]
    # Properties are not read, since reading one may do anything.
    held = getattr(run.owner, "__dict__", {})
    plain = {k: v for k, v in held.items() if issubclass(type(v), int | float | str | Enum)}
    return Sample(time, tuple(_of_state(run, node) for node in nodes), _attributes(plain))


def _of_state(run: Run, node: Node) -> StateSample:
    state, elapsed = run.states[node.index], run.elapsed(node.index)
    # After a restore, a tree has no steps until the next frame.
    steps = state._mv_script and state._mv_script.steps
    return StateSample(
        node.index,
        elapsed,
        tuple(_timers(run, node, state, elapsed)),
        _attributes({**(state._mv_args or {}), **vars(state)}),
        tuple(steps.statuses()) if steps and node.has_tree else (),
    )


def _timers(run: Run, node: Node, state: Any, elapsed: float) -> Iterator[Timer]:
    chart = run.program.chart
    for rule, due in zip(plan.timers(chart, node.index), state._mv_timers, strict=False):
        if due < NEVER:
            yield Timer(rule.label.replace("<lambda>", "…"), max(due - elapsed, 0.0), due)
    if state._mv_script and (wake := state._mv_script.wake) is not None and wake < NEVER:
        yield Timer("wait", max(wake - elapsed, 0.0), wake)
    for position, until in run.cooldowns.items():
        rule = chart.rules[position]
        if rule.source == node.index and run.now < until < NEVER:
            label = f"cooldown: {rule.label.replace('<lambda>', '…')}"
            yield Timer(label, until - run.now, rule.cooldown)


def _attributes(held: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    public = ((name, value) for name, value in held.items() if not str(name).startswith("_"))
    return tuple((str(name), shown(value)) for name, value in islice(public, _MOST_ATTRIBUTES))
