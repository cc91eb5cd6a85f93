"""What waits in a snapshot: paused states, delayed and kept events, and queued requests."""

from collections.abc import Hashable
from heapq import merge
from itertools import pairwise
from operator import attrgetter
from typing import Any

from moveset.chart.arguments import ArgumentShape
from moveset.chart.limits import MAX_PUSHES
from moveset.chart.model import ROOT, state_of
from moveset.chart.rule import event_name
from moveset.engine.clock import SLACK
from moveset.engine.configuration import Push
from moveset.engine.events import finish_parents
from moveset.engine.instance import Call, Finish, Queue, Run, Step
from moveset.engine.pending import Delayed, Event, Kept
from moveset.engine.transition import Transition
from moveset.snapshots.checks import read_deadline, read_list, read_time, write_deadline
from moveset.snapshots.layout import CopyValues, PathIndex, layout_of, split_at_common_parent

# Events that are due together stay in their sending order, which rounding may contradict.
_ROUNDING = 100 * SLACK
_due = attrgetter("due")


def write_pushes(run: Run, copy_values: CopyValues) -> list[dict[str, Any]]:
    paths, entries = layout_of(run.program).paths, []
    for push in run.stack:
        parents = {run.nodes[index].parent for index in push.paused}
        paused = [paths[index] for index in push.paused if index not in parents]
        finished = [
            {"state": paths[state], "result": _copy_result(result, state, copy_values)}
            for state, result in push.finishes
        ]
        entry = {"top": paths[push.top], "target": paths[push.target], "paused": paused}
        entries.append({**entry, "time": push.time, "finished": finished})
    return entries


def read_pushes(
    entries: object, indices: PathIndex, copy_values: CopyValues, active: list[int]
) -> tuple[Push, ...]:
    pushes: dict[int, Push] = {}
    chart, held = indices.layout.chart, set(active)
    # From the last, since a pushed state is active or else paused by a later push.
    for entry in reversed(read_list(entries)):
        under = [indices.required(path) for path in read_list(entry["paused"])]
        top, paused = split_at_common_parent(chart, indices.required(entry["top"]), under)
        target = indices.required(entry["target"])
        finished = []
        for finish in read_list(entry["finished"]):
            state = indices.required(finish["state"])
            finished.append(Finish(state, _copy_result(finish["result"], state, copy_values)))
        if (
            len(pushes) >= MAX_PUSHES
            or top in pushes
            or top not in held
            or chart.is_region(top)
            or not chart.nodes[top].contains(target)
            or not held.isdisjoint(paused)
            or not {finish.state for finish in finished}.issubset(paused)
        ):
            raise ValueError(top)
        pushes[top] = Push(top, target, paused, read_time(entry["time"]), tuple(finished))
        held.update(paused)
    return tuple(reversed(pushes.values()))


def write_delayed(run: Run, copy_values: CopyValues) -> list[dict[str, Any]]:
    """Those of paused states are in the same list, since a changed game may pause other states."""
    entries = []
    for delayed in merge(run.delayed_in_order(), *(push.delayed for push in run.stack), key=_due):
        entry = write_event(delayed.event, delayed.args, delayed.sender, "delayed", copy_values)
        entry["due"] = write_deadline(delayed.due)
        if delayed.label is not None:
            entry["label"] = delayed.label
        if delayed.sender != ROOT:
            entry["state"] = layout_of(run.program).paths[delayed.sender]
        if delayed.keep is not None:
            entry["keep"] = write_deadline(delayed.keep)
        if delayed.lead:
            entry["lead"] = delayed.lead
        entries.append(entry)
    return entries


def write_kept(run: Run, copy_values: CopyValues) -> list[dict[str, Any]]:
    return [
        write_event(kept.event, kept.args, ROOT, "kept", copy_values)
        | {"until": write_deadline(kept.until)}
        for kept in run.kept_in_order()
        if run.now + SLACK < kept.until
    ]


def write_queued(run: Run, copy_values: CopyValues) -> list[dict[str, Any]]:
    """For a snapshot that is taken during a step. Other kinds of step follow from the states."""
    paths, waiting = layout_of(run.program).paths, [*(run.queue or ())]
    if run.entering is not None and run.nodes[run.entering].options.final:
        queue, run.queue = run.queue, None
        finish_parents(run, run.entering)  # As the rest of its entry is about to.
        waiting, run.queue = [*waiting, *(run.queue or ())], queue or Queue()
    entries = []
    for state, step in ((request.requester, request.step) for request in waiting):
        entry: dict[str, Any]
        if isinstance(step, Event):
            entry = write_event(step.event, step.args, state, "queued", copy_values)
            entry |= {} if step.keep is None else {"keep": write_deadline(step.keep)}
        elif isinstance(step, Finish):
            result = _copy_result(step.result, state, copy_values)
            entry = {"result": result, "finish": paths[step.state]}
        elif isinstance(step, Call):
            call, (args, kwargs, *_) = step.transition, step.payload
            target = state_of(call.targets[0]) if call.targets else call.down_to
            entry = copy_values({"args": [*args], "kwargs": {**kwargs}}, state, "queued request's")
            entry["verb"] = "revert" if call.reuses_arguments else call.verb
            entry["target"] = None if target is None else paths[target]
        else:
            continue
        entries.append({"state": paths[state], **entry})
    return entries


def read_queued(
    entries: object, indices: PathIndex, copy_values: CopyValues
) -> list[tuple[int, Step]]:
    found: list[tuple[int, Step]] = []
    for entry in read_list(entries):
        state = indices.required(entry["state"])
        if "event" in entry:
            keep = read_deadline(entry["keep"]) if "keep" in entry else None
            found.append((state, Event(*read_event(entry, state, "queued", copy_values), keep)))
        elif "finish" in entry:
            result = _copy_result(entry["result"], state, copy_values)
            found.append((state, Finish(indices.required(entry["finish"]), result)))
        else:
            found.append((state, _read_call(entry, state, indices, copy_values)))
    return found


def _read_call(entry: Any, state: int, indices: PathIndex, copy_values: CopyValues) -> Call:
    given = copy_values({key: entry[key] for key in ("args", "kwargs")}, state, "queued request's")
    args, kwargs, verb = tuple(read_list(given["args"])), {**given["kwargs"]}, entry["verb"]
    shape, nodes = ArgumentShape(len(args), tuple(kwargs)), indices.layout.chart.nodes
    target = None if entry["target"] is None else indices.required(entry["target"])
    if verb in ("pop", "stop"):
        call = Transition(verb, (), verb, nodes[state].region, shape, source=state, down_to=target)
    elif verb in ("go", "force", "set", "push", "revert") and target is not None:
        reuses = verb == "revert"
        call = Transition(
            "go" if reuses else verb, (target,), verb, nodes[target].region, shape, reuses
        )
    else:
        raise ValueError(verb)
    return Call(call, (args, kwargs, None, None))


def read_delayed(
    entries: object,
    indices: PathIndex,
    copy_values: CopyValues,
    active: list[int],
    pushes: tuple[Push, ...],
) -> tuple[Delayed, ...]:
    """Returns those that are counting down. Those of paused states are stored in their pushes."""
    running: list[Delayed] = []
    paused: list[list[Delayed]] = [[] for _ in pushes]
    queue_of: dict[int | None, list[Delayed]] = dict.fromkeys(active, running)
    for push, queue in zip(pushes, paused, strict=True):
        queue_of.update(dict.fromkeys(push.paused, queue))
    for entry in read_list(entries):
        if isinstance(entry, list):  # As version 1 wrote it.
            entry = dict(zip(("event", "label", "due"), entry, strict=True))
        sender = indices[entry.get("state", "")]
        if sender is not None and sender in queue_of:
            queue_of[sender].append(_read_one_delayed(entry, sender, copy_values))
        elif not indices.renamed:  # Only a renaming can take a saved state's descendants away.
            raise ValueError(sender)
    for push, queue in zip(pushes, paused, strict=True):
        push.delayed = _in_order(queue)
    return _in_order(running)


def read_kept(entries: object, copy_values: CopyValues) -> tuple[Kept, ...]:
    return tuple(
        Kept(*read_event(entry, ROOT, "kept", copy_values), read_deadline(entry["until"]))
        for entry in read_list(entries)
    )


def write_event(
    event: Hashable, args: tuple[object, ...], state: int, kind: str, copy_values: CopyValues
) -> dict[str, Any]:
    values = {"event": event, "args": list(args)} if args else {"event": event}
    return copy_values(values, state, f"{kind} {event_name(event)} event's")


def read_event(
    entry: Any, state: int, kind: str, copy_values: CopyValues
) -> tuple[Hashable, tuple[object, ...]]:
    saved = {"event": entry["event"], "args": read_list(entry.get("args", []))}
    values = copy_values(saved, state, f"{kind} event's")
    hash(values["event"])
    return values["event"], tuple(values["args"])


def _copy_result(result: object, state: int, copy_values: CopyValues) -> object:
    return copy_values({"result": result}, state, "finish's")["result"]


def _read_one_delayed(entry: Any, sender: int, copy_values: CopyValues) -> Delayed:
    event, args = read_event(entry, sender, "delayed", copy_values)
    label, lead = entry.get("label"), read_time(entry.get("lead", 0.0))
    keep = read_deadline(entry["keep"]) if "keep" in entry else None
    if not isinstance(label, str | None) or (keep is not None and keep < 0):
        raise ValueError(event)
    return Delayed(read_deadline(entry["due"]), event, label, args, keep, sender, lead)


def _in_order(delayed: list[Delayed]) -> tuple[Delayed, ...]:
    if any(first.due > second.due + _ROUNDING for first, second in pairwise(delayed)):
        delayed.sort(key=_due)
    return tuple(delayed)
