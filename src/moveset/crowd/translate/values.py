"""What a part of a user's expression stands for while it is translated.

`Code` is worked out as the crowd runs. Everything else is known beforehand, and leaves no trace.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from types import FunctionType
from typing import Any

import numpy as np

NUMBERS = ("bool", "int", "float")
# A state's class is held as its index, and None as -1.
STATE = "state"
NOTHING = "nothing"


class Unsupported(Exception):
    """The message follows the words "A crowd cannot". The user's line is added to it later."""


@dataclass(frozen=True)
class Grid:
    """The kind of an array, or of a part of one. Its code is the offset at which it starts."""

    slot: str
    dtype: np.dtype[Any]
    # As source.
    shape: tuple[str, ...]
    writable: bool


Kind = str | Grid | tuple["Kind", ...]


@dataclass(frozen=True)
class Code:
    text: str
    kind: Kind
    # Of a tuple that was written out.
    items: tuple["Code", ...] = ()
    # Of a variable that is sure to hold this one state.
    cls: type | None = None


@dataclass(frozen=True, eq=False)
class Known:
    """A module, a class, a function, a name or the like."""

    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and other.value is self.value


@dataclass(frozen=True)
class Owner:
    pass


@dataclass(frozen=True)
class StateObject:
    index: int


@dataclass(frozen=True)
class Super:
    receiver: Owner | StateObject
    after: type


@dataclass(frozen=True)
class Method:
    function: FunctionType
    receiver: "Value"


@dataclass(frozen=True)
class Verb:
    """`go` or another of the methods that every state has."""

    name: str
    state: int


Value = Code | Known | Owner | StateObject | Super | Method | Verb
NONE = Code("-1", NOTHING)


def kind_of(dtype: np.dtype[Any]) -> str:
    return {"b": "bool", "f": "float"}.get(dtype.kind, "int")


def literal(value: object) -> Code | None:
    """The code of a number, of None, or of a tuple of those."""
    if isinstance(value, np.generic) or (isinstance(value, Enum) and isinstance(value, int)):
        value = value.item() if isinstance(value, np.generic) else int(value)
    if value is None:
        return NONE
    if isinstance(value, bool):
        return Code(repr(value), "bool")
    if isinstance(value, int):
        if abs(value) >= 2**63:
            raise Unsupported(f"hold {value}, since its integers have 64 bits.\nUse a float.")
        return Code(f"({value})" if value < 0 else str(value), "int")
    if isinstance(value, float):
        text = repr(float(value)).replace("inf", "math.inf").replace("nan", "math.nan")
        return Code(f"({text})" if math.copysign(1, value) < 0 else text, "float")
    if isinstance(value, tuple) and value and not hasattr(value, "_fields"):
        items = [literal(item) for item in value]
        return packed(filter(None, items)) if all(items) else None
    return None


def packed(items: Iterable[Code]) -> Code:
    items = tuple(items)
    text = "".join(f"{item.text}, " for item in items).rstrip()
    return Code(f"({text})", tuple(item.kind for item in items), items)


def unpacked(code: Code) -> tuple[Code, ...]:
    assert isinstance(code.kind, tuple)
    return code.items or tuple(Code(f"{code.text}[{n}]", k) for n, k in enumerate(code.kind))


def join(first: Kind, second: Kind) -> Kind:
    """The narrowest kind that holds both."""
    if first == second:
        return first
    if first in NUMBERS and second in NUMBERS:
        return max(first, second, key=NUMBERS.index)
    if {first, second} == {STATE, NOTHING}:
        return STATE
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
        return tuple(map(join, first, second))
    mend = "Use a number such as -1 for None." if NOTHING in (first, second) else "Use two names."
    raise Unsupported(f"hold {described(first)} and {described(second)} in one place.\n{mend}")


def widened(code: Code, kind: Kind) -> Code:
    if code.kind == kind or kind == STATE:
        return Code(code.text, kind, code.items)
    if isinstance(kind, tuple):
        return packed(map(widened, unpacked(code), kind))
    return Code(f"{kind}({code.text})", kind)


def described(subject: Kind | Value) -> str:
    match subject:
        case Code(kind=kind):
            return described(kind)
        case str():
            names = {STATE: "a state", NOTHING: "None", "int": "an int"}
            return names.get(subject, f"a {subject}")
        case tuple():
            return f"a tuple of {len(subject)}"
        case Grid():
            return "an array"
        case Known(value=value):
            named = getattr(value, "__name__", None)
            return named if isinstance(named, str) else f"a {type(value).__name__}"
        case Owner():
            return "the owner"
        case StateObject() | Super():
            return "a state's object"
    return "a method"
