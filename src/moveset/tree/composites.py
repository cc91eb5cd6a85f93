"""Composites: the nodes that choose among, or combine, several children."""

import math
import random
from collections.abc import Callable
from typing import Any

from moveset.engine import scripts
from moveset.engine.clock import NEVER, SLACK
from moveset.tree.expressions import OfOwner, TreeExpression
from moveset.tree.node import Node
from moveset.tree.progress import FAILURE, NO_DEADLINE, RUNNING, SUCCESS, Progress, Status, Task

Using = Callable[[Any], random.Random]


class _Composite(Node):
    def __init__(self, children: tuple[Node, ...], note: str = "") -> None:
        super().__init__(f"{type(self).__name__} {note}".rstrip(), *children)
        if not children:
            raise self._error("needs at least one child.")

    def _split(self, pairs: tuple[tuple[Any, Node], ...], first: str) -> tuple[Any, Any]:
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
            raise self._error(f"takes pairs of ({first}, node).")
        return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)


class _InTurn(_Composite):
    _keeps_going_after: Status

    def __init__(
        self, children: tuple[Node, ...], reactive: bool, note: str, shuffle: Using | None
    ) -> None:
        if isinstance(shuffle, bool | random.Random):
            fix = "Give a function of the owner that returns its random.Random: lambda o: o.rng."
            raise self._error(f"has shuffle={shuffle!r}.\n{fix}")
        super().__init__(children, note if shuffle is None else f"(shuffled) {note}")
        self._reactive = reactive
        if shuffle is not None:
            self._using, self._saved = self._function(shuffle), ("order",)
            self._runs_in_order = False

    def _bind(self, task: Task, progress: Progress) -> None:
        super()._bind(task, progress)
        # After an edit, the run that is under way may have an order of its own.
        if self._using or task.order != task.children:
            task.tick = self._order_and_tick

    def _order_and_tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            steps = task.order = task.children
            if self._using:
                task.order = task.functions[0](task.owner).sample(steps, len(steps))
        return self._tick(task, progress)

    def _tick(self, task: Task, progress: Progress) -> Status:
        # `later` is the running child, for as long as those before it are being ticked.
        rest, later, keep_going = task.order, None, self._keeps_going_after
        owner, passing = task.owner, keep_going is SUCCESS
        if task.status is RUNNING and task.current is not rest[0]:
            if self._reactive and not progress.is_resuming:
                to_abort = progress.later_steps if passing else progress.preempted
                to_abort.append(later := task.current)
            else:
                rest = rest[rest.index(task.current) :]
        for child in rest:
            if (test := child.test) is None:
                if child is later:
                    to_abort.pop()
                    # Whatever deadline an earlier step has passed, this one ran all along.
                    later, progress.passed = None, NO_DEADLINE
                tick = child.tick  # Reading a slot is quicker than looking it up as a method.
                status = tick(child, progress)
            elif (result := test(owner)) is passing:
                child.status = keep_going
                continue
            else:
                status = SUCCESS if result and child.node._is_true(result) else FAILURE
            child.status = status
            if status is not keep_going:
                task.current = child
                if later is not None:
                    progress.abort(to_abort.pop())
                return status
        return keep_going


class Sequence(_InTurn):
    """Runs its children in turn, until one fails.

    It remembers its place. If `reactive`, it starts from the first child on every tick, so that
    an earlier condition can abort a later action. `shuffle` is a function of the owner that
    returns its `random.Random`, with which the order is drawn each time that the node starts.
    """

    _keeps_going_after = SUCCESS
    _runs_in_order = True

    def __init__(
        self, *children: Node, reactive: bool = False, shuffle: Using | None = None
    ) -> None:
        super().__init__(children, reactive, "(reactive)" if reactive else "", shuffle)


class Selector(_InTurn):
    """Tries its children in turn, until one does not fail. `shuffle` is as for `Sequence`.

    It starts from the first child on every tick, and a running branch is aborted just before an
    earlier branch starts an action. If not `reactive`, it stays with the running branch.
    """

    _keeps_going_after = FAILURE

    def __init__(
        self, *children: Node, reactive: bool = True, shuffle: Using | None = None
    ) -> None:
        super().__init__(children, reactive, "" if reactive else "(not reactive)", shuffle)


class Parallel(_Composite):
    """Ticks all its unfinished children, and succeeds once `need` of them have: by default, all.

    It fails as soon as that is out of reach. Either way, those still running are aborted.
    An action that takes `dt` has its first call after the other branches, which may end it.
    """

    _runs_all_children = True

    def __init__(self, *children: Node, need: int | None = None) -> None:
        super().__init__(children, "" if need is None else f"(need {need})")
        self._need = len(children) if need is None else need
        if not isinstance(self._need, int) or not 1 <= self._need <= len(children):
            raise self._error(f"has need={need!r}.\nGive a number from 1 to {len(children)}.")

    def _tick(self, task: Task, progress: Progress) -> Status:
        """In two passes. `order` has the branches with a deferred action, for the second."""
        is_starting, start_time = task.status is not RUNNING, progress.start_time
        passed, share_start = progress.passed, progress.share_start
        ended_at = NO_DEADLINE  # The last deadline that has ended a branch in this tick.
        defers_from, was_resuming = progress.defers_from, progress.is_resuming
        branches, share_limit = task.order, progress.share_limit
        if is_starting or not was_resuming:
            branches, progress.is_resuming = task.children, False
            progress.defers_from = NO_DEADLINE if is_starting else start_time
        while True:
            deferred = task.order = []
            for child in branches:
                # A child with no status has been added to the game since a save.
                if is_starting or child.status is RUNNING or child.status is None:
                    progress.start_time, progress.passed = start_time, passed
                    progress.share_start, deferrals = share_start, progress.deferrals
                    child.status = child.tick(child, progress)
                    if child.status is not RUNNING:
                        ended_at = max(ended_at, progress.passed)
                    elif progress.deferrals > deferrals:
                        deferred.append(child)
            statuses = [child.status for child in task.children]
            successes = statuses.count(SUCCESS)
            goes_on = successes < self._need <= successes + statuses.count(RUNNING)
            if not deferred or progress.is_resuming:
                break
            if not (goes_on or is_starting) and ended_at + SLACK >= start_time:
                progress.share_limit = start_time  # A deadline has just ended it.
            if is_starting and any(map(_is_waiting, progress.tasks[task.row + 1 : task.end])):
                share_start = start_time
            # Lone actions go last, since a longer branch may go on to a wait.
            branches = sorted(deferred, key=lambda branch: not branch.children)
            progress.defers_from, progress.is_resuming = defers_from if goes_on else NEVER, True
        progress.start_time = ended_at if ended_at > start_time else start_time
        progress.passed, progress.share_limit = ended_at, share_limit
        progress.defers_from, progress.is_resuming = defers_from, was_resuming
        if goes_on:
            return RUNNING
        progress.abort(task)
        return SUCCESS if successes >= self._need else FAILURE


def _is_waiting(task: Task) -> bool:
    """Whether it runs until a deadline, or may do so."""
    if task.status is not RUNNING or task.node._cools_down:
        return False
    return task.node._is_timed or task.machine is not None or isinstance(task.awaited, scripts.Wait)


class Random(_Composite):
    """Runs one child, picked from `(weight, node)` pairs.

    `using` is a function of the owner that returns its `random.Random`.
    """

    def __init__(self, *choices: tuple[float, Node], using: Using) -> None:
        self._weights, children = self._split(choices, "weight")
        super().__init__(children)
        are_numbers = all(isinstance(w, int | float) and 0 <= w < math.inf for w in self._weights)
        if not are_numbers or not any(self._weights):
            raise self._error("needs weights that are zero or more, and not all zero.")
        self._using = self._function(using)

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING:
            generator = task.functions[0](task.owner)
            (task.current,) = generator.choices(task.children, self._weights)
        status = task.current.status = task.current.tick(task.current, progress)
        return status


class Best(_Composite):
    """Runs the child with the highest score, the first on a tie, from `(score, node)` pairs.

    A score is a function of the owner or an expression. If `reactive`, it scores on every tick.
    """

    def __init__(
        self, *choices: tuple[Callable[[Any], float] | str, Node], reactive: bool = False
    ) -> None:
        scores, children = self._split(choices, "score")
        super().__init__(children, "(reactive)" if reactive else "")
        self._scores = tuple(map(self._evaluator, scores))
        self._reactive = reactive

    def _evaluators(self) -> tuple[OfOwner | TreeExpression, ...]:
        return self._scores

    def _tick(self, task: Task, progress: Progress) -> Status:
        if task.status is not RUNNING or (self._reactive and not progress.is_resuming):
            scores = [score(task.owner) for score in task.functions]
            best = task.children[scores.index(max(scores))]
            if task.status is RUNNING and best is not task.current:
                progress.abort(task.current)
            task.current = best
        status = task.current.status = task.current.tick(task.current, progress)
        return status
