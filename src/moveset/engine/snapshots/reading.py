"""Checking a snapshot against a chart, and working out all that a restore will write."""

from collections.abc import Mapping
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, NoReturn

from moveset.chart.limits import MAX_PUSHES
from moveset.chart.model import ROOT
from moveset.chart.rule import Rule
from moveset.engine.clock import NEVER, duration
from moveset.engine.records import Delayed, Finish, Push
from moveset.engine.run import STOPPED, Run, Variables
from moveset.engine.snapshots import VERSION
from moveset.engine.snapshots.layout import Places, RuleName
from moveset.engine.snapshots.taking import Transfer
from moveset.errors import SnapshotError, caller

# Times past this would overflow when they are rounded to ticks.
_LONGEST = 1e300

# What a state remembers, active or not: came_from, previous, arguments and attributes.
Memory = tuple[int | None, int | None, dict[str, Any] | None, dict[str, Any] | None]
# What it has while it is active or paused: since, timers, and whether a script runs.
Activation = tuple[float, tuple[float, ...], bool]
BLANK: Memory = (None, None, None, None)


def check_version(data: object) -> Mapping[str, Any]:
    if not isinstance(data, dict | Mapping) or "version" not in data:
        mend = "Parse it first, with json.loads." if isinstance(data, str | bytes) else ""
        raise SnapshotError(
            f"restore was given an object of type {type(data).__name__} that is not a snapshot.\n"
            f"{mend or 'Give it what snapshot returned.'}",
            caller(),
        )
    version = data["version"]
    if type(version) is not int or version < 1:
        damaged("'version'", "a whole number from 1")
    if version > VERSION:
        raise SnapshotError(
            f"The snapshot has version {min(version, 10**9)}, and this Moveset reads up to "
            f"{VERSION}.\nUpgrade Moveset.",
            caller(),
        )
    return data


def damaged(what: str, wanted: str) -> NoReturn:
    raise SnapshotError(f"The snapshot is damaged: {what} should be {wanted}.", caller()) from None


def listed(value: object, what: str) -> list[Any]:
    return value if isinstance(value, list) else damaged(what, "a list")


def _table(value: object, what: str) -> dict[str, Any]:
    return value if isinstance(value, dict) else damaged(what, "a table")


def _time(value: Any, what: str) -> float:
    if (type(value) is float or type(value) is int) and -_LONGEST < value < _LONGEST:
        return float(value)
    damaged(what, "a number of seconds")


def _deadline(value: Any, what: str) -> float:
    if type(value) is float and value >= _LONGEST:
        return value
    return NEVER if value is None else _time(value, what)


class Reading:
    """Making one leaves the machine as it is."""

    __slots__ = (
        "_places",
        "_run",
        "_transfer",
        "activations",
        "cooldowns",
        "delayed",
        "epoch",
        "memories",
        "newcomers",
        "now",
        "stack",
        "tips",
        "unfilled",
        "variables",
    )

    def __init__(
        self, run: Run, data: Mapping[str, Any], places: Places, transfer: Transfer
    ) -> None:
        self._run, self._places, self._transfer = run, places, transfer
        self.epoch = _time(data.get("epoch"), "'epoch'")
        self.now = _time(data.get("now"), "'now'")
        self.tips = run.program.no_tips.copy()
        leaves = [self._held(path, "'active'") for path in listed(data.get("active"), "'active'")]
        # Each active or paused state, and the time at which its clock stands.
        held = dict.fromkeys(self._fill(self.tips, leaves, ROOT), self.now)
        if "stopped" in data:
            if data["stopped"] is not True or held:
                damaged("'stopped'", "true, with no state active")
            self.tips[0] = STOPPED
        # States that may have gained a child or a region since the save.
        self.unfilled = [index for index in held if run.program.nodes[index].children]
        self.stack = self._pushes(data["pushes"], held, leaves) if "pushes" in data else ()
        self.memories: dict[int, Memory] = {}
        records = self._states(_table(data.get("states"), "'states'"), held)
        for leaf in leaves:
            if leaf not in records:
                damaged(f"{run.program.chart.title(leaf)} in 'states'", "a table with 'since'")
        self.cooldowns = self._cooldowns(data["cooldowns"]) if "cooldowns" in data else {}
        self.delayed = _delayed(data["delayed"]) if "delayed" in data else ()
        self.variables = self._variables(data)
        self.newcomers = sorted(held.keys() - self.memories.keys())
        self._activate(held, records)

    def _find(self, path: object, what: str) -> int | None:
        try:
            return self._places[path]
        except TypeError:
            damaged(f"a state in {what}", "a path")

    def _held(self, path: object, what: str) -> int:
        index = self._find(path, what)
        if index is None:
            raise SnapshotError(
                f"{path!r} is active or paused in the snapshot, so it cannot be forgotten.\n"
                "In renamed, map it to the state that takes its place.",
                caller(),
            )
        return index

    def _fill(self, tips: list[int] | dict[int, int], leaves: list[int], top: int) -> list[int]:
        """The states from `top` down to the leaves, in written order. Writes their tips."""
        chart, found = self._run.program.chart, set()
        nodes = chart.nodes
        deepest: dict[int, int] = {}
        # Later states come first, so on each track the deepest does.
        for leaf in sorted(leaves, reverse=True):
            index = leaf
            while index >= top and index not in found:
                found.add(index)
                node = nodes[index]
                tip = tips[node.track] = deepest.setdefault(node.track, index)
                if tip >= node.end:
                    self._refuse_pair(leaf, tip)
                index = node.parent
        return sorted(found)

    def _refuse_pair(self, first: int, second: int) -> NoReturn:
        title = self._run.program.chart.title
        problem = f"The snapshot has {title(first)} and {title(second)} together, which cannot be."
        raise SnapshotError(f"{problem}\nIf states have moved, map them in renamed.", caller())

    def _pushes(self, saved: object, held: dict[int, float], leaves: list[int]) -> tuple[Push, ...]:
        chart, pushes = self._run.program.chart, list[Push]()
        if len(entries := listed(saved, "'pushes'")) > MAX_PUSHES:
            damaged("'pushes'", f"no longer than {MAX_PUSHES}")
        # From the last, since a pushed state is active or else paused by a later push.
        for entry in reversed(entries):
            entry = _table(entry, "a push")
            top = self._held(entry.get("top"), "a push")
            target = self._held(entry.get("target"), "a push")
            under = [self._held(p, "a push") for p in listed(entry.get("paused"), "'paused'")]
            top, paused = self._interruption(top, under)
            is_new = all(push.top != top for push in pushes) and held.keys().isdisjoint(paused)
            if not (is_new and top in held and chart.nodes[top].contains(target)):
                damaged(f"the push of {chart.title(target)}", "of a state that is there, once")
            time = _time(entry.get("time"), "a push's 'time'")
            finished = [
                self._finish(f, paused) for f in listed(entry.get("finished"), "'finished'")
            ]
            pushes.append(Push(top, target, paused, time, tuple(finished)))
            held.update(dict.fromkeys(paused, time))
            leaves += under
        return tuple(pushes[::-1])

    def _interruption(self, top: int, under: list[int]) -> tuple[int, tuple[int, ...]]:
        """The pushed state and the paused ones, up to where they part: either may have moved."""
        chart, paused = self._run.program.chart, []
        if under:
            parent = chart.common_ancestor(top, under[0]).index
            if parent in (top, under[0]):
                self._refuse_pair(top, under[0])
            top, rival = chart.child_toward(parent, top), chart.child_toward(parent, under[0])
            for leaf in under:
                if not chart.nodes[rival].contains(leaf):
                    self._refuse_pair(under[0], leaf)
            paused = self._fill({}, under, rival)
        if chart.starts_track(top):
            damaged(f"the pushed state, {chart.title(top)},", "neither the machine nor a region")
        return top, tuple(paused)

    def _finish(self, entry: object, paused: tuple[int, ...]) -> Finish:
        saved = _table(entry, "a finish")
        state = self._held(saved.get("state"), "a finish")
        if state not in paused:
            damaged("a finished state", "among those that its push paused")
        result = self._transfer({"result": saved.get("result")}, state, "finish's")["result"]
        return Finish(state, result)

    def _states(self, saved: dict[str, Any], held: dict[int, float]) -> dict[int, dict[str, Any]]:
        """Fills `memories`, and returns the records of the states that were active or paused."""
        places, memories, records = self._places, self.memories, dict[int, dict[str, Any]]()
        for path, record in saved.items():
            try:
                index = places[path]
                # Of several that are renamed to one state, an active one wins.
                if index is None or index in records:
                    continue
                if not isinstance(record, dict):
                    raise TypeError
                came_from = places[record["came_from"]] if "came_from" in record else None
                if len(record) == 1 and came_from is not None:
                    memories[index] = (came_from, None, None, None)
                    continue
                previous = places[record["previous"]] if "previous" in record else None
            except TypeError:
                damaged(f"{path!r:.200} in 'states'", "a table that names states by path")
            if previous is not None:
                previous = self._child(index, previous)
            arguments = self._arguments(index, record) if "arguments" in record else None
            attributes = self._attributes(index, record) if "attributes" in record else None
            memories[index] = (came_from, previous, arguments, attributes)
            if "since" in record and index in held:
                records[index] = record
        return records

    def _child(self, index: int, previous: int) -> int | None:
        """A previous child that has moved elsewhere is forgotten."""
        chart = self._run.program.chart
        if chart.nodes[previous].parent == index:
            return previous
        is_below = index < previous < chart.nodes[index].end
        return chart.child_toward(index, previous) if is_below else None

    def _attributes(self, index: int, record: dict[str, Any]) -> dict[str, Any]:
        values = self._transfer(_table(record["attributes"], "'attributes'"), index, "attribute")
        forbidden = self._run.program.layout.traits[index].forbidden
        if not forbidden.isdisjoint(values):
            title, name = self._run.program.chart.title(index), min(forbidden & values.keys())
            problem = f"{title} cannot be restored: its attribute {name!r} would hide a hook."
            raise SnapshotError(f"{problem}\nRemove it from the snapshot.", caller())
        return values

    def _arguments(self, index: int, record: dict[str, Any]) -> dict[str, Any] | None:
        """Fitted to today's parameters. If a required one is new, they are forgotten."""
        saved = self._transfer(_table(record["arguments"], "'arguments'"), index, "argument")
        fitted = {}
        for name, kind, default in self._run.program.layout.traits[index].parameters:
            if kind is Parameter.VAR_POSITIONAL:
                value = saved[name] if type(saved.get(name)) is tuple else ()
            elif kind is Parameter.VAR_KEYWORD:
                value = saved[name] if type(saved.get(name)) is dict else {}
            elif (value := saved.get(name, default)) is Parameter.empty:
                return None
            fitted[name] = value
        return fitted

    def _activate(self, held: dict[int, float], records: dict[int, dict[str, Any]]) -> None:
        """A state with no record is a new parent of a saved one. Its clock starts now."""
        all_traits = self._run.program.layout.traits
        self.activations: dict[int, Activation] = {}
        timed = []
        for index, time in held.items():
            record, traits = records.get(index, {}), all_traits[index]
            since = _time(record["since"], "'since'") if record else time
            self.activations[index] = (
                since,
                (),
                traits.has_script and "script_ended" not in record,
            )
            if "childless" in record and index in self.unfilled:
                self.unfilled.remove(index)
            if traits.keeps_arguments and self.memories.get(index, BLANK)[2] is None:
                self._default_arguments(index)
            if traits.timers:
                timed.append((index, record))
        for index, record in timed:
            since, _, scripted = self.activations[index]
            self.activations[index] = (
                since,
                self._timers(index, record.get("timers", [])),
                scripted,
            )

    def _default_arguments(self, index: int) -> None:
        program = self._run.program
        arguments = self._arguments(index, {"arguments": {}})
        names = {name for name, _, _ in program.layout.traits[index].parameters}
        if arguments is None and (read := names & program.chart.names_read):
            raise SnapshotError(
                f"{program.chart.title(index)} cannot be restored: an expression reads "
                f"{min(read)!r}, and the snapshot lacks some of its arguments.\n"
                "Give its new parameters defaults.",
                caller(),
            )
        came_from, previous, _, attributes = self.memories.get(index, BLANK)
        self.memories[index] = (came_from, previous, arguments, attributes)

    def _rule(self, wording: object, target: object, what: str) -> RuleName | None:
        """None if its target is gone, and so the rule too."""
        if type(wording) is not str or not (target is None or type(target) is str):
            damaged(f"a rule in {what}", "named by its wording and its target")
        try:
            index = None if target is None else self._places[target]
        except SnapshotError:
            return None
        return None if index is None and target is not None else RuleName(wording, index)

    def _timers(self, index: int, entries: object) -> tuple[float, ...]:
        saved = {}
        for entry in listed(entries, "'timers'"):
            if not isinstance(entry, list) or len(entry) != 3:
                damaged("a timer", "[wording, target, time]")
            saved[self._rule(entry[0], entry[1], "'timers'")] = _deadline(
                entry[2], "a timer's time"
            )
        timers = self._run.program.layout.traits[index].timers
        return tuple(
            [
                saved[name] if name in saved else self._new_time(rule)
                for name, rule in timers.items()
            ]
        )

    def _new_time(self, rule: Rule[int]) -> float:
        """The time of a rule that was added since the save, read as the restored machine would."""
        if isinstance(rule.seconds, float):
            return rule.seconds
        run = self._run
        states = {
            index: SimpleNamespace(_mv_since=since, _mv_args=self.memories.get(index, BLANK)[2])
            for index, (since, _, _) in self.activations.items()
        }
        restored = SimpleNamespace(
            owner=run.owner if self.variables is None else Variables(**self.variables),
            now=self.now,
            tips=self.tips,
            states=states,
        )
        try:
            return duration(run.program.times[rule](restored), "The time of this rule")
        except Exception as error:
            raise SnapshotError(
                f"The snapshot has no time for the rule {rule.label!r}, and reading it raised "
                f"{error!r}.\nRestore the owner before its machine.",
                rule.place,
            ) from error

    def _cooldowns(self, entries: object) -> dict[int, float]:
        coolers, found = self._run.program.layout.coolers, {}
        for entry in listed(entries, "'cooldowns'"):
            if not isinstance(entry, list) or len(entry) != 4:
                damaged("a cooldown", "[source, wording, target, time]")
            source = self._find(entry[0], "'cooldowns'")
            key: Any = (source, self._rule(entry[1], entry[2], "'cooldowns'"))
            until = _deadline(entry[3], "a cooldown's time")
            if key in coolers:
                found[coolers[key]] = until
        return found

    def _variables(self, data: Mapping[str, Any]) -> dict[str, Any] | None:
        chart = self._run.program.chart
        if type(self._run.owner) is Variables:
            saved = _table(data.get("variables", {}), "'variables'")
            return {**chart.variables, **self._transfer(saved, ROOT, "variable")}
        if "variables" in data:
            raise SnapshotError(
                f"The snapshot holds variables, and this {chart.name} does not keep its own.\n"
                "Restore it into one that was made with no owner.",
                caller(),
            )
        return None


def _delayed(entries: object) -> tuple[Delayed, ...]:
    found = []
    for entry in listed(entries, "'delayed'"):
        match entry:
            case [str(event), None | str() as label, due]:
                found.append(Delayed(_deadline(due, "a delayed event's time"), event, label))
            case _:
                damaged("a delayed event", "[event, label, time]")
    return tuple(sorted(found, key=lambda entry: entry.due))
