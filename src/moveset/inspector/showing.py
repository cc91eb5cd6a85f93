"""Short texts for the game's values. They are made on its thread, so they must be quick."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import Any

_LONGEST = 120
_MOST_ITEMS = 4
_MOST_FIELDS = 3
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: "[]"}


def shown(value: object) -> str:
    """A text for any value, even one whose `repr` raises. It goes one level into containers."""
    cls: type = type(value)
    try:
        return _writer(cls)(value)[:_LONGEST]
    except Exception:
        return f"<{cls.__name__}>"


def as_written(args: tuple[object, ...], kwargs: Mapping[str, object]) -> str:
    text = ", ".join(map(shown, args))
    for name, value in kwargs.items():
        text += f"{', ' if text else ''}{name}={shown(value)}"
    return text


@lru_cache(maxsize=512)
def _writer(cls: type) -> Callable[[Any], str]:
    if issubclass(cls, float):
        return lambda value: f"{float(value):.6}"
    if issubclass(cls, type):
        return lambda value: str(value.__name__)
    if issubclass(cls, Enum):
        return lambda value: f"{cls.__name__}.{value.name}"
    if cls is str or cls is bytes:
        return lambda value: repr(value[:_LONGEST])
    if cls is dict:
        return lambda value: _listed("{}", map(_pair, value.items()), len(value))
    if cls in _BRACKETS:
        return lambda value: _listed(_BRACKETS[cls], map(_part, value), len(value))
    if is_dataclass(cls):
        names = [field.name for field in fields(cls) if field.repr]
        opening, closing = f"{cls.__name__}(", ")"
        if len(names) > _MOST_FIELDS:
            names, closing = names[:1], ", …)"
        return lambda value: (
            opening + ", ".join([_part(getattr(value, n)) for n in names]) + closing
        )
    # An address tells nothing.
    return (lambda _: f"<{cls.__name__}>") if cls.__repr__ is object.__repr__ else repr


def _part(value: object) -> str:
    if type(value) in (int, str, bool) or value is None:
        return repr(value)
    return shown(value) if isinstance(value, float | Enum | type) else f"<{type(value).__name__}>"


def _pair(item: tuple[object, object]) -> str:
    return f"{_part(item[0])}: {_part(item[1])}"


def _listed(brackets: str, parts: Iterable[str], count: int) -> str:
    more = f", … {count:,} in all" if count > _MOST_ITEMS else ""
    return brackets[0] + ", ".join(islice(parts, _MOST_ITEMS)) + more + brackets[1]
