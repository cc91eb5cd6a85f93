"""Leaves: the nodes that test, act and wait."""

from collections.abc import Callable, Generator
from enum import Enum
from typing import Any

from moveset.authoring.machine import Machine
from moveset.authoring.mistakes import warn_of_missing_yields
from moveset.authoring.rules import Name
from moveset.authoring.signatures import is_async, takes
from moveset.authoring.state import State
from moveset.chart.model import ROOT, Chart
from moveset.engine import scripts
from moveset.engine.clock import NEVER, SLACK, snap
from moveset.engine.events import is_taken
from moveset.engine.view import MachineView, seconds_to_next_step
from moveset.errors import RequestError
from moveset.tree.expressions import OfOwner, TreeExpression
from moveset.tree.node import Node, Seconds, Timed, name_of
from moveset.tree.progress import FAILURE, NO_DEADLINE, RUNNING, SUCCESS, Progress, Status, Task

# A tree's first tick is due just after its state is entered, so a machine whose trees all end at
# once still lasts a few clock ticks. That is no wait, and a `Repeat` must not take it for one.
_NO_TIME = 1e-5


class _Test(Node):
    def __init__(self, test: Callable[[Any], object] | str, /) -> None:
        super().__init__(f"{type(self).__name__} {name_of(test)}")
        self._test = self._evaluator(test)

    def _evaluators(self) -> tuple[OfOwner | TreeExpression]:
        return (self._test,)


class Condition(_Test):
    """Succeeds if `test`, a function of the owner or an expression, is true. Otherwise fails."""

    def _bind(self, task: Task, progress: Progress) -> None:
        super()._bind(task, progress)
        (task.test,) = task.functions

    def _tick(self, task: Task, progress: Progress) -> Status:
        result = task.functions[0](task.owner)
        return SUCCESS if result is True or self._is_true(result) else FAILURE


class Action(Node):
    """Calls `act` with the owner, and with `dt` if it requires a second argument.

    It fails if that returns False, and is called again next frame if it returns `RUNNING`.
    A generator runs like a script, is closed if it is aborted, and fails by returning False.
    """

    _acts = True
    # The time up to which it has been given `dt`.
    _saved = ("time",)

    def __init__(self, act: Callable[[Any], object] | Callable[[Any, float], object], /) -> None:
        super().__init__(f"Action {name_of(act)}")
        self._takes_dt = callable(act) and not takes(act, "owner") and takes(act, "owner", "dt")
        if not (self._takes_dt or (callable(act) and takes(act, "owner"))):
            raise self._error(f"needs a function that takes the owner, not {act!r}.")
        self._act: Callable[..., object] = act
        if is_async(act):
            fix = "For work that takes time, give it a generator."
            raise self._error(f"was given an async function, which would never run.\n{fix}")
        warn_of_missing_yields(f"The action {name_of(act)}", act, "in a generator function")

    def _evaluators(self) -> tuple[Callable[..., object]]:
        return (self._act,)

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            if progress.preempted:
                progress.abort_preempted()
            task.generator = task.deferred = None
        elif task.generator is not None:
            return _tick_generator(task, progress)
        elif not self._takes_dt and task.frame >= progress.turn:
            return RUNNING
        if not self._takes_dt:
            task.frame, result = progress.frame, task.functions[0](task.owner)
        else:
            dt = _share_of_frame(task, progress)
            result = RUNNING if dt is None else task.functions[0](task.owner, dt)
            if result is RUNNING:
                progress.wake_before_interruption(task)
        if type(result) is Status:
            return result
        if result is None or result is True:
            return SUCCESS
        if result is False or not isinstance(result, Generator):
            return SUCCESS if self._is_true(result) else FAILURE
        # One that ends without a yield is a test, which a reactive sequence runs on each tick.
        if not task.ended_at_once:
            progress.abort_later_steps()
        task.generator = result
        task.ended_at_once = (status := _step_generator(task, progress)) is not RUNNING
        return status


def _tick_generator(task: Task, progress: Progress) -> Status:
    """It goes on when a script would."""
    if isinstance(task.awaited, scripts.Wait):
        is_ready = progress.has_reached(task.time)
    elif task.awaited is None or task.frame >= progress.turn:
        is_ready = task.frame < progress.turn
    else:
        is_ready = task.node._is_true(task.awaited.test(task.owner))
    return _step_generator(task, progress) if is_ready else RUNNING


def _step_generator(task: Task, progress: Progress) -> Status:
    assert task.generator is not None
    task.frame, task.awaited = progress.frame, None
    try:
        yielded = next(task.generator)
    except StopIteration as end:
        return SUCCESS if end.value is None or task.node._is_true(end.value) else FAILURE
    if isinstance(yielded, scripts.Wait):
        if yielded.seconds > SLACK:
            task.awaited, task.time = yielded, progress.start_time + yielded.seconds
            progress.wake_at(task.time)
    elif isinstance(yielded, scripts.Until):
        task.awaited = yielded
    elif yielded is not None:
        task.generator.close()
        fix = "Yield nothing, wait(seconds) or until(test)."
        raise RequestError(f"This action yielded {yielded!r}.\n{fix}", task.node._place)
    return RUNNING


def _share_of_frame(task: Task, progress: Progress) -> float | None:
    """The `dt` for an action, or None if its first call is deferred, or it has had all its time."""
    start, end = task.time, progress.now
    if is_first_call := task.status is not RUNNING or task.deferred is not None:
        if task.deferred is not None:
            progress.passed, task.deferred = task.deferred, None
        elif task.frame != progress.frame:
            start = NO_DEADLINE
        start = max(start, progress.share_start, progress.passed)
        if not progress.later_steps:
            if start + SLACK >= progress.defers_from:
                task.time, task.deferred = start, progress.passed
                progress.deferrals += 1
                return None
            # It may be called only this once, so it gets as much of the frame as it can have.
            if start + SLACK >= end and not progress.has_requested:
                end = progress.frame_end
    end = progress.end_of_share(start, end)
    if not is_first_call and end <= start + SLACK and task.frame >= progress.turn:
        return None
    task.frame = progress.frame
    task.time = progress.share_end = end if end > start else start
    return snap(task.time - start)


class Wait(Timed):
    """Succeeds after that much game time: a number, a function of the owner or an expression."""

    _saved = ("time",)

    def __init__(self, seconds: Seconds, /) -> None:
        super().__init__(seconds)

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            progress.abort_preempted()
            if (seconds := self._seconds(task, progress)) <= SLACK:
                return SUCCESS
            task.time = progress.start_time + seconds
        return SUCCESS if progress.has_reached(task.time) else RUNNING


class Until(_Test):
    """Runs until `test`, a function of the owner or an expression, is true. Then succeeds."""

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            progress.abort_preempted()
        return SUCCESS if self._is_true(task.functions[0](task.owner)) else RUNNING


class _Request(Node):
    def __init__(self, target: type[State[Any]] | Name, /, *args: object, **kwargs: object) -> None:
        name = target.name if isinstance(target, Enum) else name_of(target)
        super().__init__(f"{type(self).__name__} {name}")
        self._target, self._args, self._kwargs = target, args, kwargs

    def _bind(self, task: Task, progress: Progress) -> None:
        self._locate(progress)

    def _locate(self, progress: Progress) -> int:
        try:
            return MachineView(progress.require_state()).locate(self._target)
        except RequestError as error:
            raise RequestError(error.problem, self._place) from None


class Go(_Request):
    """Requests a transition, which happens once this tick is over, and succeeds."""

    _verb = "go"

    def _tick(self, task: Task, progress: Progress) -> Status:
        progress.has_requested = True
        progress.state.go(self._target, *self._args, **self._kwargs)
        return SUCCESS


class Push(_Request):
    """Pushes a state once this tick is over, and runs until that pops.

    It fails if that popped False, or if the push is refused or ends without a pop.
    """

    _verb = "push"
    # 0 until the pop. Then it is 1 for a success, and 2 for a failure.
    _saved = ("count",)

    def _take_pop(self, task: Task, progress: Progress, pushed: int, result: object) -> bool:
        if task.count or pushed != self._locate(progress):
            return False
        task.count = 1 if is_taken(result) else 2
        return True

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            progress.abort_preempted()
            task.count, progress.has_requested = 0, True
            progress.state.push(self._target, *self._args, **self._kwargs)
            return RUNNING
        if task.count:
            progress.passed = progress.start_time
            return SUCCESS if task.count == 1 else FAILURE
        targets = (push.target for push in MachineView(progress.state).pushes)
        return RUNNING if self._locate(progress) in targets else FAILURE


class Submachine(Node):
    """Runs a new `machine` for the owner, and succeeds when that, or each of its regions, is in a
    final state. It fails in `failure`, or if the machine stops. However it ends, it is stopped.
    """

    # The time is that of the machine's last update.
    _saved = ("machine", "time")

    def __init__(
        self, machine: type[Machine[Any]], /, *, failure: type[State[Any]] | Name | None = None
    ) -> None:
        super().__init__(f"Submachine {name_of(machine)}")
        if not (isinstance(machine, type) and issubclass(machine, Machine)):
            raise self._error(f"needs a subclass of Machine, not {machine!r}.")
        self._machine, self._failure = machine, failure

    def _blank_machine(self, owner: object) -> Machine[Any]:
        # Its own `__init__` ran before the save, so it must not run again.
        machine = self._machine.__new__(self._machine)
        Machine.__init__(machine, owner)
        return machine

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            progress.abort_preempted()
            progress.abort_later_steps()
            task.machine, task.time = self._machine(progress.owner), progress.start_time
            # From here on it must be stopped, even if its start raises.
            task.status, task.frame = RUNNING, 0
            task.machine.start()
            if task.time + SLACK >= progress.defers_from and task.time + SLACK < progress.now:
                # Its first update waits for a tick in which the other branches' waits are known.
                progress.wake_at(min(task.time + seconds_to_next_step(task.machine), progress.now))
                progress.wake_before_interruption(task)
                return RUNNING
        machine, view = task.machine, MachineView(task.machine)
        # It is updated as far as its next timer, so that its steps keep their order in time.
        next_step = task.time + seconds_to_next_step(machine)
        end = progress.end_of_share(task.time, progress.now)
        time = end if next_step + SLACK >= end else next_step
        if time > task.time + SLACK or task.frame < progress.turn:
            dt, task.time = max(time - task.time, 0.0), max(time, task.time)
            task.frame = progress.frame
            machine.update(dt)
        failed = not machine.running or (self._failure is not None and machine.is_in(self._failure))
        if not (failed or _is_finished(view.chart, ROOT, set(view.active_states()))):
            next_step = task.time + seconds_to_next_step(machine)
            progress.wake_at(min(next_step, NEVER if time == end else progress.now))
            progress.wake_before_interruption(task)
            return RUNNING
        # The waits of a tree that had yet to tick were not known, so it may have ended sooner.
        late = view.time - max(map(view.entry_time, view.active_states()), default=view.time)
        if late > SLACK or next_step <= time + SLACK:
            progress.start_time = time - late
            if view.time - late > _NO_TIME:
                progress.passed = progress.start_time
        machine.stop()
        return FAILURE if failed else SUCCESS


def _is_finished(chart: Chart, state: int, active: set[int]) -> bool:
    node = chart.nodes[state]
    if node.options.parallel:
        return all(_is_finished(chart, region, active) for region in node.children)
    return any(chart.nodes[child].options.final for child in active.intersection(node.children))
