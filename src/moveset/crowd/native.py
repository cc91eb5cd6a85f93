"""From a kernel's source to machine code, by way of numba and the cache."""

import logging
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba.core import event
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from moveset.chart.model import ROOT
from moveset.crowd import cache, context
from moveset.crowd.kernel import Kernel
from moveset.crowd.layout import Slot
from moveset.errors import DefinitionError, MovesetError

# The functions that are compiled on their own, and the integers that each takes after `c`.
_OUT_OF_LINE = {"settle": 5, "finish_frame": 2}
# Division is checked by the source itself, which can say where.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# The source spells these out in Python, where the processor has an instruction for each.
_INTRINSICS = {"matches": context.matches, "lowest_bit": context.lowest_bit}
_COLD = ("enqueue", "fail")

_lock = threading.Lock()
_loaded: dict[str, "Native"] = {}


class Native(NamedTuple):
    new_context: Callable[[], Any]
    # Takes a context, an operation and a range of agents.
    run: Callable[[Any, int, int, int], object]


def name_of(kernel: Kernel) -> str:
    """The same for two kernels only if they compile to the same code."""
    return cache.name_for(f"{kernel.source}{_slots(kernel)}", context, sys.modules[__name__])


def load(kernel: Kernel) -> Native:
    if getattr(numba.config, "DISABLE_JIT", False):
        raise MovesetError("A crowd is compiled by numba, which is off.\nUnset NUMBA_DISABLE_JIT.")
    name = name_of(kernel)
    with _lock, event.install_listener("numba:compile", _Notice(kernel.unit.chart.name)):
        if name not in _loaded:
            try:
                _loaded[name] = _build_or_rebuild(name, kernel.source, _slots(kernel))
            except NumbaError as error:
                raise _explained(kernel, error) from None
        return _loaded[name]


def _slots(kernel: Kernel) -> tuple[Slot, ...]:
    addresses = (Slot(name, "int64", is_array=False) for name in _OUT_OF_LINE)
    return (*kernel.unit.layout.slots.values(), *addresses)


class _Notice(event.Listener):
    """Says, once, that numba has found nothing in the cache and is at work."""

    def __init__(self, title: str) -> None:
        self._titles = [title]

    def on_start(self, _event: object) -> None:
        if self._titles:
            message = "Moveset is compiling %s for a crowd. Later runs will load it from the cache."
            logging.getLogger("moveset.crowd").warning(message, self._titles.pop())

    def on_end(self, _event: object) -> None:
        pass


def _build_or_rebuild(name: str, source: str, slots: tuple[Slot, ...]) -> Native:
    """From the cache; or else into an emptied one; or else, if it is full or locked, without."""
    for _ in range(2):
        if file := cache.file_for(name, source):
            try:
                return _build(name, source, slots, file)
            except NumbaError:
                raise
            except Exception:  # Reading a damaged file can raise anything.
                cache.discard(file)
    return _build(name, source, slots, None)


def _build(name: str, source: str, slots: tuple[Slot, ...], file: Path | None) -> Native:
    # numba finds a cached function's globals by the name of its module.
    module = sys.modules[f"moveset_{name}"] = ModuleType(f"moveset_{name}")
    names = vars(module)
    exec(compile(source, str(file or "kernel.py"), "exec"), names)
    functions = {key: value for key, value in names.items() if isinstance(value, FunctionType)}
    for key, function in functions.items():
        if key in _OUT_OF_LINE:
            names[key] = context.out_of_line(key, _OUT_OF_LINE[key])
        elif key in _INTRINSICS:
            names[key] = _INTRINSICS[key]
        else:
            # Unlike `njit`, this does not compile a function anew for each constant argument.
            register_jitable(forceinline=key not in _COLD, **_OPTIONS)(function)

    def compiled(key: str, count: int) -> Any:
        entry: Any = numba.njit(functions[key], cache=file is not None, **_OPTIONS)
        entry.compile((context.ContextType(slots, name), *[numba.int64] * count))
        (result,) = entry.overloads.values()
        return result

    parts = {key: compiled(key, count) for key, count in _OUT_OF_LINE.items()}
    run = compiled("run", 3)

    def new_context() -> context.Context:
        c = context.Context(slots)
        for key, part in parts.items():
            setattr(c, key, part.library.get_pointer_to_function(part.fndesc.llvm_func_name))
        return c

    return Native(new_context, lambda c, *numbers: run.entry_point(c.address, *numbers))


def _explained(kernel: Kernel, error: NumbaError) -> DefinitionError:
    """For what the translator let through: the user's line, in place of numba's page."""
    numbers = map(int, re.findall(r'kernel\.py", line (\d+)', str(error)))
    places = (kernel.lines[n - 1].place for n in numbers if n <= len(kernel.lines))
    place = next(filter(None, places), kernel.unit.chart.nodes[ROOT].place)
    lines = re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()
    cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
    return DefinitionError(
        f"A crowd cannot compile this ({cause[:160]}).\n"
        "Keep to numbers, and let each variable hold one kind of thing.",
        place,
    )
