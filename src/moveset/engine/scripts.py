"""Scripts: generators that run while their state is active."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

from moveset.engine.clock import SLACK
from moveset.engine.queue import enqueue
from moveset.engine.records import Finish, ScriptStep
from moveset.engine.run import Run, StateData
from moveset.errors import DefinitionError, RequestError, place_of


class Wait(NamedTuple):
    seconds: float


class Until(NamedTuple):
    """`test` takes the owner."""

    test: Callable[[Any], object]


@dataclass(slots=True, eq=False, repr=False)
class Script:
    """With neither `wake` nor `test`, it goes on in the next frame."""

    # None after a restore, which runs none of the user's code.
    steps: Generator[object, None, object] | None = None
    # The `elapsed` at which its wait ends.
    wake: float | None = None
    test: Callable[[Any], object] | None = None


def open_script(run: Run, state: Any) -> None:
    """Its first step waits for the entry to complete. A `tree` supplies a script of its own."""
    steps = state.tree._as_script(state) if _has_tree(state) else state.script()
    if not (_has_tree(state) or isinstance(steps, Generator)):
        raise DefinitionError(
            f"The script of {run.program.chart.title(state._mv_index)} never yields.\n"
            "Work that takes no time belongs in enter.",
            place_of(state.script, run.program.nodes[state._mv_index].place),
        )
    state._mv_script = Script(steps)
    enqueue(run, state._mv_index, ScriptStep(state._mv_index))


def close_script(state: StateData) -> None:
    script, state._mv_script = state._mv_script, None
    if script is not None and script.steps is not None:
        script.steps.close()


def _has_tree(state: StateData) -> bool:
    return state._mv_run.program.nodes[state._mv_index].has_tree


def _restart(state: Any) -> Any:
    if not _has_tree(state):
        return state.script()
    steps = state.tree._as_script(state)
    next(steps)  # The step that follows entry, in which a tree does not tick.
    return steps


def overdue_by(run: Run, state: StateData) -> float | None:
    """How long ago the script's `wait` ended, or None if it is not at the end of one."""
    script = state._mv_script
    if script is None or script.wake is None:
        return None
    over = run.now - state._mv_since - script.wake
    return max(over, 0.0) if over + SLACK >= 0.0 else None


def take_step(run: Run, subject: ScriptStep) -> bool:
    state = run.states[subject.state]
    script = state._mv_script
    script.wake = script.test = None
    try:
        if script.steps is None:
            script.steps = _restart(state)
        yielded = next(script.steps)
    except StopIteration as end:
        state._mv_script = None
        enqueue(run, subject.state, Finish(subject.state, end.value))
        return True
    except BaseException:
        state._mv_script = None
        raise
    if isinstance(yielded, Wait):
        if yielded.seconds > SLACK:
            script.wake = run.now - run.late - state._mv_since + yielded.seconds
    elif isinstance(yielded, Until):
        script.test = yielded.test
    elif yielded is not None:
        close_script(state)
        node = run.program.nodes[subject.state]
        raise RequestError(
            f"The script of {run.program.chart.title(node.index)} yielded {yielded!r}.\n"
            "Yield nothing, wait(seconds) or until(test); for another generator use `yield from`.",
            place_of(getattr(node.cls, "script", None), node.place),
        )
    return True
