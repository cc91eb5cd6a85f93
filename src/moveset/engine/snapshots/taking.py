"""Taking a snapshot. Nothing that cannot affect the future is in it, so it can be compared."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from moveset.chart.model import ROOT
from moveset.engine.clock import NEVER, SLACK
from moveset.engine.descent import lacks_child
from moveset.engine.records import Push
from moveset.engine.run import STOPPED, Run, StateData, Variables
from moveset.engine.snapshots import VERSION
from moveset.engine.snapshots.layout import RuleName
from moveset.engine.snapshots.packing import Encode, Packer
from moveset.errors import SnapshotError, caller

# Copies a table of values that a state holds, given the state and what they are to it.
Transfer = Callable[[Mapping[str, Any], int, str], dict[str, Any]]


def snapshot(run: Run, encode: Encode | None) -> dict[str, Any]:
    packer = Packer(run, encode)
    data = describe(run, packer.table)
    if packer.repeated:
        packer.begin_second_pass()
        data = describe(run, packer.table)
        data["shared"] = packer.shared
    return data


def require_idle(run: Run, verb: str) -> None:
    if run.doing is not None:
        raise SnapshotError(
            f"{run.program.chart.name} cannot be {verb} in the middle of a change, an event or "
            "a script's step.\nDo it from the game's loop, or from an update hook.",
            caller(),
        )


def describe(run: Run, transfer: Transfer) -> dict[str, Any]:
    require_idle(run, "saved or copied")
    paths, tip = run.program.layout.paths, run.tips[0]
    active = run.active()
    held = {node.index for node in active}
    for push in run.stack:
        held.update(push.paused)
    states = _states(run, held, transfer)
    for node in active:
        # One that has a request waiting is new to its children, which are about to be entered.
        is_bare = node.children and lacks_child(run, node)
        if is_bare and not any(request.asker == node.index for request in run.waiting or ()):
            states[paths[node.index]]["childless"] = True
    data: dict[str, Any] = {
        "version": VERSION,
        "epoch": run.epoch,
        "now": run.now,
        "active": [paths[leaf] for leaf in run.leaves()],
        "states": states,
    }
    if tip == STOPPED:
        data["stopped"] = True
    if run.stack:
        data["pushes"] = [_push(run, push, transfer) for push in run.stack]
    if run.cooldowns and (cooldowns := _cooldowns(run)):
        data["cooldowns"] = cooldowns
    if run.delayed:
        data["delayed"] = [[event, label, _time(due)] for due, event, label in run.delayed]
    if type(run.owner) is Variables:
        data["variables"] = transfer(vars(run.owner), ROOT, "variable")
    return data


def _states(run: Run, held: set[int], transfer: Transfer) -> dict[str, dict[str, Any]]:
    layout = run.program.layout
    paths, all_traits = layout.paths, layout.traits
    records = {}
    for state in run.states:
        if state is None:
            continue
        index = state._mv_index
        traits = all_traits[index]
        record: dict[str, Any] = {}
        if state._mv_came_from is not None:
            record["came_from"] = paths[state._mv_came_from]
        if state._mv_previous is not None:
            record["previous"] = paths[state._mv_previous]
        if attributes := attributes_of(run, state) if traits.slots else state.__dict__:
            record["attributes"] = transfer(attributes, index, "attribute")
        if state._mv_args is not None and traits.keeps_arguments:
            record["arguments"] = transfer(_given(run, state), index, "argument")
        if index in held:
            record["since"] = state._mv_since
            if traits.timers:
                timers = zip(traits.timers, state._mv_timers, strict=True)
                record["timers"] = [_rule(paths, name, due) for name, due in timers]
            if traits.has_script and not _has_live_script(run, state):
                record["script_ended"] = True
        if record or traits.has_init:
            records[paths[index]] = record
    return records


def attributes_of(run: Run, state: StateData) -> dict[str, object]:
    values = vars(state).copy()
    for name, slot in run.program.layout.traits[state._mv_index].slots.items():
        with suppress(AttributeError):
            values[name] = slot.__get__(state)
    return values


def _given(run: Run, state: Any) -> Mapping[str, object]:
    """Its last arguments, less the objects that are its defaults: those may not be plain data."""
    given: Mapping[str, object] = state._mv_args
    defaults = run.program.layout.traits[state._mv_index].default_objects
    if defaults:
        return {n: v for n, v in given.items() if n not in defaults or v is not defaults[n]}
    return given


def _has_live_script(run: Run, state: Any) -> bool:
    node = run.program.nodes[state._mv_index]
    if state._mv_script is not None and not node.options.restartable:
        kind = node.hooks["script"].attribute
        raise SnapshotError(
            f"{run.program.chart.title(node.index)} cannot be saved or copied while its {kind} "
            f"runs.\nIf the {kind} may start again on loading, give the state restartable=True.",
            caller(),
        )
    return state._mv_script is not None


def _push(run: Run, push: Push, transfer: Transfer) -> dict[str, Any]:
    paths, nodes = run.program.layout.paths, run.program.nodes
    parents = {nodes[index].parent for index in push.paused}
    return {
        "top": paths[push.top],
        "target": paths[push.target],
        "paused": [paths[index] for index in push.paused if index not in parents],
        "time": push.time,
        "finished": [
            {"state": paths[state], **transfer({"result": result}, state, "finish's")}
            for state, result in push.finished
        ],
    }


def _cooldowns(run: Run) -> list[list[object]]:
    layout, found = run.program.layout, []
    for position, until in sorted(run.cooldowns.items()):
        if run.now + SLACK < until:
            source, name = layout.cooling[position]
            found.append([layout.paths[source], *_rule(layout.paths, name, until)])
    return found


def _rule(paths: list[str], name: RuleName, time: float) -> list[object]:
    wording, target = name
    return [wording, None if target is None else paths[target], _time(time)]


def _time(time: float) -> float | None:
    return None if time == NEVER else time
