"""From a target as the user wrote it to the state that it means."""

from enum import Enum

from moveset.chart.model import ROOT, Chart
from moveset.errors import closest


class Unresolved(Exception):
    """The message follows words such as "Brain.Idle asked for"."""


def candidates(chart: Chart, target: object) -> list[int]:
    """Every state that a class, a name, a dotted path or an enum member can mean."""
    if isinstance(target, Enum):
        target = target.name
    if isinstance(target, type):
        return chart.index_of.get(target, [])
    if not isinstance(target, str):
        return []
    found = list(chart.index_of.get(target, ()))
    # Names may hold dots themselves, so the last name can start after any of them.
    for dot in (at for at, letter in enumerate(target) if letter == "."):
        named = chart.index_of.get(target[dot + 1 :], ())
        found += [index for index in named if f".{chart.title(index)}".endswith(f".{target}")]
    return found


def nearest(chart: Chart, found: list[int], near: int) -> list[int]:
    """Those of `found` that are closest to `near` in the tree. More than one is a tie."""
    for scope in reversed(chart.lineage(near)):
        if inside := [index for index in found if scope.contains(index)]:
            children = [index for index in inside if chart.nodes[index].parent == scope.index]
            return children or ([scope.index] if scope.index in inside else inside)
    return []


def resolve(chart: Chart, target: object, near: int = ROOT) -> int:
    """The one state that `target` means when `near` asks for it."""
    found = candidates(chart, target)
    if len(found) > 1:
        found = _whole_path(chart, found, target) or nearest(chart, found, near)
    if len(found) == 1:
        return found[0]
    if found:
        paths = " or ".join(repr(chart.dotted(index)) for index in found[:5])
        raise Unresolved(f"{_shown(target)}, which could be {paths}.\nGive its dotted path.")
    mend = _mend(chart, target)
    raise Unresolved(f"{_shown(target)}, which is not a state of {chart.name}.{mend}")


def _whole_path(chart: Chart, found: list[int], target: object) -> list[int]:
    if not isinstance(target, str) or "." not in target:
        return []
    return [index for index in found if chart.dotted(index) == target]


def _shown(target: object) -> str:
    if isinstance(target, Enum):
        return f"{type(target).__name__}.{target.name}"
    return target.__qualname__.rpartition(">.")[2] if isinstance(target, type) else repr(target)


def _mend(chart: Chart, target: object) -> str:
    if isinstance(target, Enum):
        name = target.name
    elif isinstance(target, type):
        name = target.__name__
    elif isinstance(target, str):
        name = target.rpartition(".")[2]
    else:
        return "\nA target is a state class, a name, a dotted path or an enum member."
    match = closest(name, (node.name for node in chart.nodes[1:]))
    return f"\nDid you mean {chart.dotted(chart.index_of[match][0])!r}?" if match else ""
