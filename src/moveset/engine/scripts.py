"""Scripts: generators, or behaviour trees, that run while their state is active."""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any, NamedTuple

from moveset.chart.model import state_of
from moveset.engine.clock import NEVER, SLACK
from moveset.engine.instance import Call, Finish, Run, Script, ScriptStep, StateData, TreeProgress
from moveset.engine.queue import enqueue
from moveset.errors import DefinitionError, RequestError, place_of


class Wait(NamedTuple):
    seconds: float


class Until(NamedTuple):
    """`test` takes the owner."""

    test: Callable[[Any], object]


def open_script(run: Run, state: StateData) -> None:
    """Make the state's script, and queue its first step to follow the completed entry."""
    # The collector finalises objects in the order of their making, and `Script` must be first.
    script = Script(state)
    script.steps = _new_steps(run, state)
    state._mv_script = script
    enqueue(run, state._mv_index, ScriptStep(state._mv_index, script))


def close_script(state: StateData) -> None:
    script, state._mv_script = state._mv_script, None
    if script is not None and (steps := script.steps) is not None:
        script.steps = None
        steps.close()


def discard_scripts(machine: StateData) -> None:
    """For a restore: close every script, child first, even if one raises.

    The machine is left busy, so that what their `finally` blocks request does not run.
    """
    run = machine._mv_run
    run.busy = True
    with ExitStack() as closing:
        for state in run.states:
            if state is not None and state._mv_script is not None:
                closing.callback(_discard_script, state)


def time_left_in_frame(state: StateData) -> float:
    """From the current step to the frame's end, unrounded."""
    return state._mv_run.late


def tree_cooldown_left(state: StateData, row: int) -> float:
    """As of the current step. Negative once it is over."""
    run = state._mv_run
    return run.cooldowns.get((state._mv_index, row), -NEVER) - (run.now - run.late)


def start_tree_cooldown(state: StateData, row: int, seconds: float) -> None:
    """It is kept with the rules' cooldowns, so it outlasts the state but not a stop."""
    run = state._mv_run
    run.start_cooldown((state._mv_index, row), run.now - run.late + seconds)


def wait_deadline(state: StateData) -> float:
    """When the wait of its script or tree ends."""
    script = state._mv_script
    return NEVER if script is None or script.wake is None else state._mv_since + script.wake


def answer_scripts(run: Run, pushed: int, result: tuple[object, ...]) -> None:
    """After a pop: give its result to each script or tree that waits for it."""
    answer = result[0] if result else None
    for node in run.active():
        state = run.states[node.index]
        if (script := state._mv_script) is None or script.steps is None:
            continue
        if not isinstance(script.steps, Generator):
            script.steps.popped(state, pushed, answer, run.now - run.late - state._mv_since)
            script.wake = script.steps.wake
        elif script.pushed == run.chart.dotted(pushed):
            # The step may be dropped, if the state is paused again first. The answer then waits.
            script.pushed, script.answer = None, answer
            enqueue(run, node.index, ScriptStep(node.index, script))


def step_script(run: Run, index: int) -> bool:
    """Run the script to its next `yield`, or tick the tree. Returns whether anything is queued.

    Its end queues the state's finish.
    """
    state = run.states[index]
    script = state._mv_script
    assert script is not None
    answer = script.answer
    script.wake = script.test = script.pushed = script.answer = None
    script.is_plain = False
    elapsed = run.now - run.late - state._mv_since
    try:
        if script.steps is None:
            script.steps = _new_steps(run, state)
            if not isinstance(script.steps, Generator):
                script.steps.step(state, elapsed)  # The step after entry, which does not tick.
        if hasattr(script.steps, "send"):  # This is quicker than `isinstance` with `Generator`.
            if (yielded := script.steps.send(answer)) is not None:
                start_wait(run, state, script, yielded)
        else:
            _step_tree(run, state, script, script.steps, elapsed)
    except BaseException as error:
        end_script(run, script, error)
    return bool(run.queue)


def end_script(run: Run, script: Script, error: BaseException) -> None:
    """A StopIteration finishes its state. Any other error is raised again."""
    script.steps = script.state._mv_script = None
    if not isinstance(error, StopIteration):
        raise error
    enqueue(run, script.state._mv_index, Finish(script.state._mv_index, error.value))


def _discard_script(state: StateData) -> None:
    script = state._mv_script
    tree = script.steps if script is not None else None
    # A tree that starts again enters its nested machines again, so those must exit first.
    restarts = state._mv_run.nodes[state._mv_index].options.restartable
    try:
        if not (tree is None or isinstance(tree, Generator) or restarts):
            tree.discard()
    finally:
        close_script(state)


def _new_steps(run: Run, state: Any) -> Generator[object, Any, object] | TreeProgress:
    node = run.nodes[state._mv_index]
    if node.has_tree:
        return state.tree._as_script(run.owner)  # type: ignore[no-any-return]
    if isinstance(steps := state.script(), Generator):
        return steps
    raise DefinitionError(
        f"The script of {run.chart.title(node.index)} never yields.\n"
        "Work that takes no time belongs in enter.",
        place_of(state.script, node.place),
    )


def _step_tree(
    run: Run, state: StateData, script: Script, tree: TreeProgress, elapsed: float
) -> None:
    try:
        tree.step(state, elapsed)
    finally:
        # The tree's requests take place at the time at which its wait ended.
        if tree.reached is not None and elapsed - tree.reached > SLACK:
            run.late += elapsed - tree.reached
            if run.cut is not None:
                run.cut = max(run.late + state._mv_lead, 0.0)
    script.wake = tree.wake


def _just_pushed(run: Run) -> int | None:
    """The target of the request that was queued last, if that is a push."""
    step = next(reversed(run.queue)).step if run.queue else None
    is_push = isinstance(step, Call) and step.transition.verb == "push"
    return state_of(step.transition.targets[0]) if is_push else None  # type: ignore[union-attr]


def _is_pushed(run: Run, path: str | None) -> bool:
    return any(run.chart.dotted(push.target) == path for push in run.stack)


def start_wait(run: Run, state: StateData, script: Script, yielded: object) -> None:
    script.is_plain = False
    if isinstance(yielded, Wait):
        if yielded.seconds > SLACK:
            script.wake = run.now - run.late - state._mv_since + yielded.seconds
    elif isinstance(yielded, Until):
        script.test = yielded.test
    elif yielded is True and (pushed := _just_pushed(run)) is not None:
        # If the push is refused, or ends in any way but a pop, the script goes on with None.
        script.pushed = run.chart.dotted(pushed)
        script.test = lambda _: not _is_pushed(state._mv_run, script.pushed)
    else:
        close_script(state)
        node = run.nodes[state._mv_index]
        raise RequestError(
            f"The script of {run.chart.title(node.index)} yielded {yielded!r}.\n"
            "Yield nothing, wait(seconds), until(test) or self.push(target); for another "
            "generator use `yield from`.",
            place_of(getattr(node.cls, "script", None), node.place),
        )
