"""Names for forms that are stricter about them than a chart is."""

import unicodedata
from collections.abc import Callable, Iterable

from moveset.chart.model import Chart


def as_word(text: str) -> str:
    """`Climb_State`, for `Climb State`. It may start with a digit, or be a keyword."""
    letters = unicodedata.normalize("NFKC", text)
    return "_".join("".join(c if f"a{c}".isidentifier() else " " for c in letters).split()) or "x"


class Names:
    """Hands out names, none of them twice."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def claim(self, wanted: str, separator: str = "_") -> str:
        name = wanted
        while name in self._taken:
            self._counts[wanted] = self._counts.get(wanted, 1) + 1
            name = f"{wanted}{separator}{self._counts[wanted]}"
        self._taken.add(name)
        return name


def flat_ids(chart: Chart, legal: Callable[[str], str], names: Names) -> list[str]:
    """By index, an id that no other state has. A state keeps its name wherever it can."""
    ids: dict[int, str] = {}
    seen: set[str] = set()
    for node in chart.nodes[1:]:
        if legal(node.name) == node.name and node.name not in seen:
            seen.add(node.name)
            ids[node.index] = names.claim(node.name)
    for node in chart.nodes:
        if node.index not in ids:
            ids[node.index] = names.claim(legal(node.name))
    return [ids[node.index] for node in chart.nodes]
