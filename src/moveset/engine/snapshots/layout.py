"""What a snapshot calls each part of a chart. No name depends on a position, so saves last."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import Enum
from inspect import Parameter
from types import MemberDescriptorType
from typing import Any, NamedTuple

from moveset.chart import plan
from moveset.chart.arguments import named, requires_arguments
from moveset.chart.lookup import Unresolved, resolve
from moveset.chart.model import ROOT, Chart, Node, state_of
from moveset.chart.rule import Function, Rule
from moveset.engine.run import StateData
from moveset.errors import SnapshotError, caller, suggest

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_CALLED = ("enter", "update", "late_update", "exit", "pause", "resume", "can_exit", "script")


class RuleName(NamedTuple):
    """A rule among those of its source: its wording, and its first target."""

    wording: str
    target: int | None


class Traits(NamedTuple):
    """What there may be to save of one state."""

    # The user's own `__slots__`.
    slots: Mapping[str, Any]
    has_init: bool
    has_script: bool
    # Whether anything can read its last arguments: `revert`, history or an expression.
    keeps_arguments: bool
    # Each one's name, kind and default.
    parameters: tuple[tuple[str, object, object], ...]
    # The defaults that may not be plain data, such as a sentinel.
    default_objects: Mapping[str, object]
    timers: Mapping[RuleName, Rule[int]]
    # As attributes these would hide something that the engine calls.
    forbidden: frozenset[str]


class Layout:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.paths = [""]
        for node in chart.nodes[1:]:
            name = node.name.replace("\\", "\\\\").replace(".", "\\.")
            self.paths.append(name if node.parent == ROOT else f"{self.paths[node.parent]}.{name}")
        self.places = Places(self, {})
        self.places.update((path, index) for index, path in enumerate(self.paths))
        self.traits = [self._traits(node) for node in chart.nodes]
        self.scripted = [node.index for node in chart.nodes if "script" in node.hooks]

        positions = {rule: position for position, rule in enumerate(chart.rules)}
        self.cooling = {
            positions[rule]: (source, name)
            for source, rules in chart.rules_at.items()
            for name, rule in _by_name(rule for rule in rules if rule.cooldown).items()
        }
        self.coolers = {key: position for position, key in self.cooling.items()}
        # Those that have been saved or restored, by name.
        self.enums: dict[str, type[Enum]] = {}

    def _traits(self, node: Node) -> Traits:
        cls: Any = node.cls
        slots = {
            name: member
            for base in cls.__mro__
            if base is not StateData and "__slots__" in vars(base)
            for name, member in vars(base).items()
            if isinstance(member, MemberDescriptorType) and not hasattr(StateData, name)
        }
        is_read = not self.chart.names_read.isdisjoint(named(node))
        parameters = list(node.signature.parameters.values()) if node.signature else []
        called = [*_CALLED, *(handler.hook.attribute for handler in node.handlers)]
        return Traits(
            slots,
            cls.__init__ is not object.__init__,
            "script" in node.hooks,
            is_read or requires_arguments(node),
            tuple((p.name, p.kind, p.default) for p in parameters),
            {p.name: p.default for p in parameters if not _is_simple(p)},
            _by_name(plan.timers(self.chart, node.index)),
            frozenset(name for name in called if name in node.hooks),
        )


class Places(dict[object, int | None]):
    """The state that each saved path means now; None for one that the user has dropped."""

    def __init__(self, layout: Layout, renamed: Mapping[str, object]) -> None:
        self._layout = layout
        self._renamed = renamed

    def __missing__(self, saved: object) -> int | None:
        layout = self._layout
        if not isinstance(saved, str):
            raise TypeError(saved)
        path = self._moved(saved)
        if path is None:
            return None
        if path in layout.places:
            return self.setdefault(saved, layout.places[path])
        name = repr(saved[:500]) + ("" if path == saved else f", renamed to {path[:500]!r}")
        raise SnapshotError(
            f"The snapshot names {name}, which is not a state of {layout.chart.name}."
            f"{suggest(path, layout.paths[1:])}\n"
            f"Give restore renamed={{{saved[:500]!r}: NewState}}, or None to forget the state.",
            caller(),
        )

    def _moved(self, saved: str) -> str | None:
        """A state moves with the nearest renamed state above it."""
        above = [old for old in self._renamed if saved == old or saved.startswith(f"{old}.")]
        if not above:
            return saved
        old = max(above, key=len)
        new, layout = self._renamed[old], self._layout
        if new is None:
            return None
        try:
            index = layout.places.get(new) if isinstance(new, str) else None
            index = resolve(layout.chart, new) if index is None else index
        except Unresolved as error:
            raise SnapshotError(f"renamed maps {old!r} to {error}", caller()) from None
        return (layout.paths[index] + saved[len(old) :]).removeprefix(".")


def _is_simple(parameter: Parameter) -> bool:
    default = parameter.default
    return default is None or default is parameter.empty or isinstance(default, int | float | str)


def _by_name(rules: Iterable[Rule[int]]) -> dict[RuleName, Rule[int]]:
    """Rules that read alike, as lambdas do, are told apart by their order."""
    found, counts = {}, Counter[RuleName]()
    for rule in rules:
        action = f" do {rule.action}" if isinstance(rule.action, Function) else ""
        target = state_of(rule.targets[0]) if rule.targets else None
        name = RuleName(_ADDRESS.sub("", rule.label) + action, target)
        counts[name] += 1
        if counts[name] > 1:
            name = RuleName(f"{name.wording} #{counts[name]}", target)
        found[name] = rule
    return found
