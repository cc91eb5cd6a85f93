"""`on`, `wait` and `until`: the small words that are used inside a state's class."""

from collections.abc import Callable, Hashable
from inspect import (
    isasyncgenfunction,
    iscoroutinefunction,
    isfunction,
    isgeneratorfunction,
    signature,
    unwrap,
)
from typing import Any, TypeVar

from moveset.chart.arguments import arity
from moveset.engine.clock import duration
from moveset.engine.scripts import Until, Wait
from moveset.errors import DefinitionError, RequestError, caller

F = TypeVar("F", bound=Callable[..., Any])


def on(event: Hashable, /, *more: Hashable) -> Callable[[F], F]:
    """Mark a method as a handler. It gets the event's arguments, and may decline with False."""
    events = checked_events((event, *more))

    def mark(method: F) -> F:
        vars(method)["_mv_events"] = (*getattr(method, "_mv_events", ()), *events)
        return method

    return mark


def checked_events(events: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    for event in events:
        if isfunction(event):
            raise DefinitionError("`on` needs an event, as in on('hit').", caller())
        if not isinstance(event, Hashable):
            problem = f"An event must be hashable, and {event!r} is not.\nFor several, on(a, b)."
            raise DefinitionError(problem, caller())
    return events


def wait(seconds: float) -> Wait:
    """For a script to yield: go on after that much game time."""
    return Wait(duration(seconds, "A wait"))


def until(test: Callable[[], object] | Callable[[Any], object]) -> Until:
    """For a script to yield: go on in the first later frame in which `test` is true.

    `test` takes nothing, or the owner.
    """
    if not callable(test):
        problem = f"until takes a function, not {test!r}.\nWrite until(lambda: ...)."
        raise RequestError(problem, caller())
    function: Callable[..., object] = test
    return Until((lambda _owner: function()) if takes(function) else function)


def takes(function: Callable[..., object], *args: object) -> bool:
    """Whether it can be called with just these arguments."""
    try:
        signature(function).bind(*args)
    except TypeError:
        return False
    except ValueError:
        pass  # A built-in that does not say what it takes.
    return True


def is_async(function: Callable[..., object]) -> bool:
    return iscoroutinefunction(function) or isasyncgenfunction(function)


def never_runs(function: Callable[..., object]) -> str | None:
    """Why a plain call of it would run none of its body, in words that follow its name."""
    if is_async(function):
        return "is async, and would never run"
    return "yields, and so would never run" if isgeneratorfunction(unwrap(function)) else None


def arity_of(function: Callable[..., object], skipped: int) -> int | None:
    """How many positional arguments it takes after the first `skipped`; None for any number."""
    try:
        count = arity(signature(function))
    except ValueError:
        return 0
    return None if count is None else count - skipped
