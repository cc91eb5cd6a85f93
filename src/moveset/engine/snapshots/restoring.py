"""Putting a machine back as a snapshot has it."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from moveset.chart.model import ROOT
from moveset.chart.plan import Arrival
from moveset.engine.descent import lacks_child
from moveset.engine.queue import enqueue
from moveset.engine.records import Change, Halt, Move
from moveset.engine.run import LEAVING, WORKING, Run
from moveset.engine.scripts import Script, close_script
from moveset.engine.settling import drain, recover
from moveset.engine.snapshots.layout import Places
from moveset.engine.snapshots.reading import BLANK, Reading, check_version, listed
from moveset.engine.snapshots.taking import attributes_of, require_idle
from moveset.engine.snapshots.unpacking import Decode, Unpacker
from moveset.errors import SnapshotError, caller


def restore(
    run: Run, data: object, decode: Decode | None, renamed: Mapping[str, object] | None
) -> None:
    require_idle(run, "restored")
    saved = check_version(data)
    places = run.program.layout.places
    if renamed is not None:
        if not isinstance(renamed, Mapping) or not all(isinstance(old, str) for old in renamed):
            problem = "renamed maps old paths to new states, as in {'Move.Jog': 'Move.Run'}."
            raise SnapshotError(problem, caller())
        places = Places(run.program.layout, renamed)
    unpacker = Unpacker(run, places, decode, renamed or {})
    if "shared" in saved:
        unpacker.share(listed(saved["shared"], "'shared'"))
    install(run, Reading(run, saved, places, unpacker.table), unpacker.objects)


def install(run: Run, reading: Reading, objects: Mapping[int, Any]) -> None:
    """`objects` are states that something refers to, so they must be the ones that are used."""
    if reading.newcomers or objects:
        _make_newcomers(run, reading, objects)
    source = _first_leaf(run) if run.listeners else None
    try:
        if run.program.layout.scripted:
            _close_scripts(run)
    finally:
        _write(run, reading, objects)
        if run.listeners:
            _announce(run, source)
        for index in reading.unfilled:
            if lacks_child(run, run.program.nodes[index]) and run.is_active(index):
                enqueue(run, index, Halt(Arrival(index), Move("go", (index,), "restore"), None))


def _make_newcomers(run: Run, reading: Reading, objects: Mapping[int, Any]) -> None:
    """Give a memory to each state that is needed and has none. One with an `__init__` is new."""
    for index in (*reading.newcomers, *objects.keys() - reading.memories.keys()):
        attributes = None
        if run.program.layout.traits[index].has_init:
            attributes = attributes_of(run, run.state(index))
        reading.memories[index] = (None, None, reading.memories.get(index, BLANK)[2], attributes)


def _close_scripts(run: Run) -> None:
    """Child first. What their `finally` blocks ask for, or set on a state, is then overwritten."""
    run.doing = LEAVING
    with ExitStack() as closing:
        for index in run.program.layout.scripted:
            if run.states[index] is not None:
                closing.callback(close_script, run.states[index])


def _write(run: Run, reading: Reading, objects: Mapping[int, Any]) -> None:
    states, memories, all_traits = run.states, reading.memories, run.program.layout.traits
    for index, state in objects.items():
        run.adopt(state, index)
    for index in memories:
        if states[index] is None:
            cls: Any = run.program.nodes[index].cls
            run.adopt(cls.__new__(cls), index)
    for state in states:
        if state is None:
            continue
        index = state._mv_index
        memory = memories.get(index, BLANK)
        state._mv_came_from, state._mv_previous, state._mv_args, attributes = memory
        traits = all_traits[index]
        if memory is BLANK and traits.has_init and index != ROOT:
            states[index] = None  # It had not been made, so its `__init__` is still to run.
            continue
        own = state.__dict__
        own.clear()
        if traits.slots:
            _write_slots(state, traits.slots, attributes or {})
        if attributes:
            own.update(attributes)
    for index, (since, timers, scripted) in reading.activations.items():
        state = states[index]
        state._mv_since, state._mv_timers = since, timers
        if scripted:
            state._mv_script = Script()
    run.tips[:] = reading.tips
    run.epoch, run.now, run.horizon = reading.epoch, reading.now, 0.0
    run.stack, run.cooldowns, run.delayed = reading.stack, reading.cooldowns, reading.delayed
    run.waiting = run.doing = None
    run.choose_routes()
    if reading.variables is not None:
        vars(run.owner).clear()
        vars(run.owner).update(reading.variables)


def _write_slots(state: object, slots: Mapping[str, Any], attributes: dict[str, Any]) -> None:
    """Takes the slots' values out of `attributes`."""
    for name, slot in slots.items():
        slot.__set__(state, attributes.get(name))
        if attributes.pop(name, slot) is slot:
            slot.__delete__(state)


def _first_leaf(run: Run) -> type | None:
    return next((run.program.nodes[leaf].cls for leaf in run.leaves()), None)


def _announce(run: Run, source: type | None) -> None:
    news = Change(source, _first_leaf(run), "restore", run.time, (), {}, None, caller())
    try:
        run.doing = WORKING
        for listener in run.listeners:
            listener(news)
        if run.waiting:
            drain(run)
    except BaseException:
        recover(run)
        raise
    run.doing = None
