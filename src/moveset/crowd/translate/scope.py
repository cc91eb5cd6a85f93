"""Where translation stands in one function: its names, and the state on whose behalf it runs."""

import builtins
import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType

import numpy as np

from moveset.authoring.declaration import is_state_class
from moveset.chart.lookup import Unresolved, resolve
from moveset.crowd.fields import is_numeric
from moveset.crowd.layout import Array
from moveset.crowd.translate.unit import Unit
from moveset.crowd.translate.values import (
    NUMBERS,
    STATE,
    Code,
    Grid,
    Known,
    Unsupported,
    Value,
    described,
    kind_of,
    literal,
    packed,
)
from moveset.errors import DefinitionError, Place, suggest


@dataclass
class Scope:
    unit: Unit
    state: int
    # Whether a change or an event is under way, so that requests wait their turn.
    in_turn: bool
    place: Place
    # The user's functions that led here, this one last.
    stack: tuple[FunctionType, ...] = ()
    names: dict[str, Value] = field(default_factory=dict)

    def inside(self, function: FunctionType) -> "Scope":
        if function in self.stack:
            raise Unsupported(f"let {function.__name__} call itself.\nUse a loop.")
        place = Place(function.__code__.co_filename, function.__code__.co_firstlineno)
        return dataclasses.replace(self, place=place, stack=(*self.stack, function), names={})

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Whatever is refused inside is put down to that line."""
        before, self.place = self.place, self.place._replace(line=line)
        try:
            yield
        except Unsupported as refusal:
            raise DefinitionError(f"A crowd cannot {refusal}", self.place) from None
        finally:
            self.place = before

    def checked(self, check: str, error: type[Exception], problem: str, *values: str) -> str:
        """A call to one of the kernel's checks, which reports this line if it fails."""
        return f"{check}(c, i, {self.unit.fault(error, problem, self.place)}, {', '.join(values)})"

    def look_up(self, name: str) -> Value:
        if name in self.names:
            return self.names[name]
        function = self.stack[-1]
        code = function.__code__
        if name in code.co_varnames:
            raise Unsupported(f"read {name!r}, which has no value here.\nAssign a number to it.")
        if name in code.co_freevars and function.__closure__:
            try:
                return self.known(function.__closure__[code.co_freevars.index(name)].cell_contents)
            except ValueError:
                pass
        elif name in function.__globals__:
            return self.known(function.__globals__[name])
        elif hasattr(builtins, name):
            return Known(getattr(builtins, name))
        raise Unsupported(f"find the name {name!r}.{suggest(name, function.__globals__)}")

    def known(self, value: object) -> Value:
        """The value of a Python object that exists when the crowd is built."""
        if not isinstance(value, np.ndarray):
            return literal(value) or Known(value)
        if not (is_numeric(value.dtype) and value.flags.c_contiguous and value.ndim):
            raise Unsupported("read this array in place.\nPass it to the crowd in shared={...}.")
        arrays = self.unit.global_arrays
        return self.shared(*arrays.setdefault(id(value), (f"global {len(arrays)}", value)))

    def shared(self, label: str, value: Array) -> Code:
        name, *lengths = self.unit.layout.shared(label, value)
        if not lengths:
            return Code(f"c.{name}", kind_of(value.dtype))
        return Code("0", Grid(name, value.dtype, tuple(f"c.{n}" for n in lengths), writable=False))

    def code(self, value: Value) -> Code:
        """The value as something that can be stored or computed with."""
        match value:
            case Code():
                return value
            case Known(value=cls) if is_state_class(cls):
                return Code(str(self.locate(cls, self.state)), STATE)
            case Known(value=tuple(items)) if items:
                return packed(self.code(self.known(item)) for item in items)
            case Known(value=list() | dict() | set()):
                mend = "Use a tuple, or an array in shared={...}."
            case _:
                mend = "It computes with numbers, tuples, states and shared arrays."
        raise Unsupported(f"use {described(value)} as a value.\n{mend}")

    def number(self, value: Value) -> Code:
        code = self.code(value)
        if code.kind not in NUMBERS:
            mend = "\nWork on one element at a time." if not isinstance(code.kind, str) else ""
            raise Unsupported(f"use {described(code)} as a number.{mend}")
        return code

    def whole(self, value: Value, use: str) -> str:
        code = self.number(value)
        if code.kind == "float":
            raise Unsupported(f"use a float {use}.\nWrap it in int(), or annotate it as an int.")
        return code.text if code.kind == "int" else f"int({code.text})"

    def locate(self, target: object, near: int) -> int:
        try:
            return resolve(self.unit.chart, target, near)
        except Unresolved as error:
            problem = f"{self.unit.chart.title(near)} asked for {error}"
            raise DefinitionError(problem, self.place) from None
