"""Checks on the values that designers type and saves hold. Each error starts with the key."""

import dataclasses
import math
import reprlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

from moveset.errors import MovesetError, closest

T = TypeVar("T")
Check = Callable[[str, Any], Any]

# Sums of frame times miss round figures by a few ulps: thirty sixtieths must make half a second.
INSTANT = 1e-9
_LARGEST = 10**15
# `Real` takes in NumPy's numbers; the plain types come first because they are quicker to test.
_NUMBERS: tuple[type[Any], ...] = (float, int, Real)


class FighterError(MovesetError):
    """A mistake in a fighter's configuration, its save, or a call on it."""


def wrong(key: str, wanted: str, value: object) -> FighterError:
    return FighterError(f"{key} must be {wanted}, not {reprlib.repr(value)}.")


def number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, _NUMBERS):
        raise wrong(key, "a number", value)
    if not abs(value) <= _LARGEST:
        raise wrong(key, "a finite number no larger than 1e15", value)
    return float(value)


def not_negative(key: str, value: Any) -> float:
    if number(key, value) < 0:
        raise wrong(key, "0 or more", value)
    return float(value)


def positive(key: str, value: Any) -> float:
    if number(key, value) <= 0:
        raise wrong(key, "more than 0", value)
    return float(value)


def whole(key: str, value: Any) -> int:
    if not_negative(key, value) != math.floor(value):
        raise wrong(key, "a whole number", value)
    return int(value)


def counting(key: str, value: Any) -> int:
    positive(key, value)
    return whole(key, value)


def flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise wrong(key, "true or false", value)
    return value


def text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise wrong(key, "a name in quotes", value)
    return value


def table(key: str, value: Any) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise wrong(key, "a table of keys and values", value)
    return dict(value)


def optional(check: Check) -> Check:
    return lambda key, value: None if value is None else check(key, value)


def instance_of(kind: type) -> Check:
    def check(key: str, value: Any) -> Any:
        if not isinstance(value, kind):
            raise wrong(key, f"a {kind.__name__}", value)
        return value

    return check


def table_of(check: Check) -> Check:
    return lambda key, value: {
        name: check(f"{key}.{name}", item) for name, item in table(key, value).items()
    }


def list_of(check: Check) -> Check:
    def check_items(key: str, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise wrong(key, "a list", value)
        return tuple(check(f"{key}[{index}]", item) for index, item in enumerate(value))

    return check_items


def settle(frozen: object, **checks: Check) -> None:
    """Check the fields of a new frozen dataclass, and store each in its normal form."""
    for key, check in checks.items():
        object.__setattr__(frozen, key, check(key, getattr(frozen, key)))


def build(kind: type[T], values: Mapping[str, Any]) -> T:
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    keys = [each.name for each in fields]
    for key in values:
        if key not in keys:
            raise FighterError(f"{key} is not a known key. {suggest(key, keys)}")
    for each in fields:
        required = each.default is each.default_factory is dataclasses.MISSING
        if required and each.name not in values:
            raise FighterError(f"{each.name} is missing.")
    return kind(**values)


def reader(key: str, data: Any) -> Callable[[str, Check], Any]:
    """A function that gives the checked values of a saved table, by name."""
    values = table(key, data)

    def read(name: str, check: Check) -> Any:
        if name not in values:
            raise FighterError(f"{key}.{name} is missing.")
        return check(f"{key}.{name}", values[name])

    return read


def suggest(name: object, known: Collection[str]) -> str:
    """The sentence that ends an error about a name which is not among `known`."""
    if close := closest(str(name), known):
        return f"Did you mean {close!r}?"
    return f"The choices are: {', '.join(known)}." if known else "There are none."


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place` before the key that an error names."""
    try:
        yield
    except FighterError as error:
        raise FighterError(f"{place}{error}") from None
