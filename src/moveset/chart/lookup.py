"""From a target as the user wrote it to the state that it means."""

from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum
from itertools import accumulate

from moveset.chart.limits import MAX_DEPTH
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
    if "." not in target:
        return chart.index_of.get(target, [])
    found = set()
    # Each is a state, and where the rest of the path starts. Names may hold dots themselves.
    ahead = {
        (index, len(name) + 1)
        for name in _first_names(target)
        for index in (*chart.index_of.get(name, ()), *[ROOT] * (name == chart.name))
    }
    while ahead:
        index, start = ahead.pop()
        if start > len(target):
            found.add(index)
            continue
        for name in _first_names(target[start:]):
            if (child := chart.child_named.get((index, name))) is not None:
                ahead.add((child, start + len(name) + 1))
    return sorted(found - {ROOT})


def _first_names(path: str) -> Iterator[str]:
    """Those of up to `MAX_DEPTH` parts, so that an absurd path costs little."""
    parts = path.split(".", MAX_DEPTH)[:MAX_DEPTH]
    return accumulate(parts, lambda before, part: f"{before}.{part}")


def nearest(chart: Chart, found: list[int], near: int) -> list[int]:
    """Those of `found`, which is sorted, that are closest to `near`. More than one is a tie."""
    for scope in reversed(chart.lineage(near)):
        if inside := found[bisect_left(found, scope.index) : bisect_left(found, scope.end)]:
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
        if not hasattr(target, "is_in"):
            return "\nMake it a subclass of State."
        name = target.__name__
    elif isinstance(target, str):
        name = target.rpartition(".")[2]
    elif type(target) in chart.index_of:
        return f"\nGive the class, {type(target).__name__}, with no brackets after it."
    else:
        return "\nA target is a state class, a name, a dotted path or an enum member."
    match = closest(name, (node.name for node in chart.nodes[1:]))
    return f"\nDid you mean {chart.dotted(chart.index_of[match][0])!r}?" if match else ""
