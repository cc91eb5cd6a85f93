"""One owner's progress through a tree. The tree's nodes themselves never change.

A frame has one tick at its end, and before that an *early* tick at each deadline that falls inside
it. So waits, limits and cooldowns end in order of time, whatever the frame rate. What runs by the
frame, such as a bare `yield`, goes on only in the tick at the end.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

from moveset.chart.rule import DEFAULT_FPS
from moveset.engine.clock import ENDLESS, NEVER, SLACK
from moveset.engine.scripts import Until, Wait, discard_scripts
from moveset.errors import DefinitionError, caller

if TYPE_CHECKING:
    from moveset.tree.node import Node


class Status(Enum):
    """The result of a tick. Only FAILURE is false, so a condition may return a status too."""

    RUNNING = "running"
    SUCCESS = "success"
    FAILURE = "failure"

    def __bool__(self) -> bool:
        return self is not Status.FAILURE


RUNNING, SUCCESS, FAILURE = Status

NO_DEADLINE = -NEVER


@dataclass(slots=True, eq=False, repr=False)
class Task:
    """The changing data of one node. `row` is its position in the tree, in written order."""

    node: "Node"
    owner: Any
    row: int
    # Its descendants are the rows after its own, up to here.
    end: int
    children: list["Task"]
    # Its children as it takes them, and the one that is running, if it runs one at a time.
    order: list["Task"]
    tick: Callable[["Task", "Progress"], Status]
    current: "Task" = field(init=False)
    # The node's functions, as this owner's. A parent may call a condition's `test` itself.
    functions: Sequence[Callable[..., Any]] = ()
    test: Callable[[Any], object] | None = None
    # Whoever ticks it stores the result here, so it is starting unless that is RUNNING.
    status: Status | None = None
    # Each kind of node gives these its own meaning, and lists those it uses in `_saved`.
    time: float = 0.0
    count: int = 0
    # The number of the frame in which it last ran, if it runs once a frame.
    frame: int = 0
    # What it runs, which must be ended if it is aborted.
    generator: Generator[object, None, object] | None = None
    machine: Any = None
    # What its generator last yielded, and whether its last generator never did yield.
    awaited: Wait | Until | None = None
    ended_at_once: bool = False
    # Whether it is, or holds, an action that takes `dt`.
    takes_dt: bool = False
    # For an action whose first call is deferred: the deadline that its branch had passed.
    deferred: float | None = None


class Progress:
    """Times are in seconds since the tree's state was entered, or its runner was made.

    Making one does not look at the owner. Call `bind` before the first tick.
    """

    def __init__(self, tree: "Node", owner: Any) -> None:
        self.owner = owner
        self.state: Any = None
        self.fps: float = DEFAULT_FPS
        self.is_bound = self.has_ticked = self.has_requested = False
        self.frame, self.frame_start, self.frame_end = 0, 0.0, 0.0
        # Whether this frame has more ticks to come.
        self.is_mid_frame = False
        # The time of this tick, and whether a deadline caused it.
        self.now, self.is_due = 0.0, False
        # What runs once a frame may go on if its `frame` is less than this. 0 in an early tick.
        self.turn = 0
        # The time at which the ticked branch is. It is before `now` only in a tree's first tick,
        # and in a repeat that waited for this frame: both count from the frame's start.
        self.start_time = 0.0
        # The deadline that the ticked branch has just passed, if any.
        self.passed = NO_DEADLINE
        # The earliest deadline that is still to come.
        self.wake: float | None = None
        # An action that starts in the ticked branch counts its `dt` from here.
        self.share_start = 0.0
        # The time up to which the last action was given `dt`. A loop's next lap counts from it.
        self.share_end = 0.0
        # Set while a parent that is ending ticks its branches, which get no time past this.
        self.share_limit = NEVER
        # An action that starts at this time or later defers its first call, since what is still to
        # be ticked may end it. `Parallel` resumes the branches that add to `deferrals`.
        self.defers_from, self.deferrals, self.is_resuming = NEVER, 0, False
        # Running branches that must be aborted before a selector's higher branch starts anything,
        # and before a reactive sequence's earlier step starts a generator or a machine.
        self.preempted: list[Task] = []
        self.later_steps: list[Task] = []
        # By row, when each `Cooldown` ends. A state's machine keeps them instead.
        self.cooldowns: dict[int, float] = {}
        self.cooldown_rows: list[int] = []
        self.tasks: list[Task] = []
        self.root = self._add(tree)

    def bind(self) -> None:
        """Raises if a node does not suit the owner or the state."""
        self.cooldown_rows = [task.row for task in self.tasks if task.node._cools_down]
        for task in self.tasks:
            task.node._bind(task, self)
        self.is_bound = True

    def tick(self, frame_end: float) -> Status:
        """Take the frame's next tick. An exception aborts the whole tree."""
        root, wake = self.root, self.wake
        if not (self.is_mid_frame and abs(frame_end - self.frame_end) <= SLACK):
            self.frame += 1
            self.frame_start = self.now
            self.frame_end = frame_end
        self.turn = self.frame
        if wake is not None and wake <= frame_end + SLACK and self.has_ticked:
            self.start_time, self.now, self.is_due = min(wake, frame_end), frame_end, True
            if wake + SLACK < frame_end:
                self.now, self.turn = wake, 0
        else:
            self.start_time = frame_end if root.status is RUNNING else self.now
            self.now, self.is_due = frame_end, False
        start, self.passed, self.wake = self.start_time, NO_DEADLINE, None
        self.share_start = self.frame_start
        try:
            status = root.status = root.tick(root, self)
        except BaseException:
            self.preempted.clear()
            self.later_steps.clear()
            self.defers_from, self.share_limit, self.is_resuming = NEVER, NEVER, False
            self.stop()
            raise
        self.has_ticked = True
        if status is not RUNNING:
            self.wake = None
        for row in self.cooldown_rows:
            if (end := self.cooldown_end(row)) > start + SLACK:
                self.wake_at(end)
        wake = self.wake
        self.is_mid_frame = not self.turn or (wake is not None and wake <= frame_end + SLACK)
        return status

    def has_reached(self, deadline: float) -> bool:
        """Whether the ticked branch is at the deadline. If not, asks for a tick there."""
        if self.start_time + SLACK < deadline:
            self.wake_at(deadline)
            return False
        self.start_time = self.passed = min(deadline, self.start_time)
        return True

    def wake_at(self, deadline: float) -> None:
        if deadline < (NEVER if self.wake is None else self.wake):
            self.wake = deadline

    def end_of_share(self, start: float, end: float) -> float:
        """Up to when a leaf may be given time: `end`, unless something may abort it before that."""
        if self.share_limit < end:
            end = self.share_limit
        if self.wake is not None and self.wake < end:
            end = self.wake
        if self.has_ticked and not self.is_due:
            return end
        # Only the first tick goes ahead of what falls due in its frame.
        after = max(start, self.now) if self.has_ticked else start
        times = (time for time in self.interruptions() if after + SLACK < time <= end + 4 * SLACK)
        return min(times, default=end)

    def wake_before_interruption(self, task: Task) -> None:
        """For a running leaf, which would otherwise be aborted before it had had its time."""
        for time in self.interruptions():
            if task.time + 4 * SLACK < time < ENDLESS:
                self.wake_at(time - 3 * SLACK)

    def interruptions(self) -> list[float]:
        """The times at which a running leaf may be aborted. Here, the ends of the cooldowns."""
        return [*map(self.cooldown_end, self.cooldown_rows)] if self.cooldown_rows else []

    def abort_preempted(self) -> None:
        for task in reversed(self.preempted):
            self.abort(task)

    def abort_later_steps(self) -> None:
        """Only those with code to run at their end. For others it makes no difference to wait."""
        for step in reversed(self.later_steps):
            running = (task for task in self.tasks[step.row : step.end] if task.status is RUNNING)
            if any(task.generator is not None or task.machine is not None for task in running):
                self.abort(step)

    def stop(self) -> None:
        """Abort the whole tree. If it starts again, it counts from the end of this frame."""
        self.now, self.wake, self.is_mid_frame = max(self.now, self.frame_end), None, False
        self.abort(self.root)

    def abort(self, top: Task, runs_hooks: bool = True) -> None:
        """End whatever is running in that branch, last first, even if one of them raises."""
        with ExitStack() as endings:
            for task in self.tasks[top.row : top.end]:
                if task.status is not RUNNING:
                    continue
                task.status = None
                if task.generator is not None:
                    endings.callback(task.generator.close)
                elif task.machine is not None and runs_hooks:
                    endings.callback(task.machine.stop)
                elif task.machine is not None:
                    endings.callback(discard_scripts, task.machine)

    def discard(self) -> None:
        """For a restore: close the generators, but run no nested machine's `exit`."""
        self.abort(self.root, runs_hooks=False)

    def require_state(self) -> Any:
        if self.state is None:
            problem = "This tree uses Go, Push or is_in, but runs without a machine."
            raise DefinitionError(f"{problem}\nMake it the `tree` of a state.", caller())
        return self.state

    def cooldown_end(self, row: int) -> float:
        return self.cooldowns.get(row, -NEVER)

    def start_cooldown(self, row: int, end: float) -> None:
        self.cooldowns[row] = end

    def ends_cooldown_in(self, task: Task) -> bool:
        """Whether this tick is at the end of a cooldown in that branch."""
        rows = (row for row in self.cooldown_rows if task.row < row < task.end)
        return any(abs(self.cooldown_end(row) - self.start_time) <= SLACK for row in rows)

    def _add(self, node: "Node") -> Task:
        task = Task(node, self.owner, len(self.tasks), 0, [], [], node._tick)
        self.tasks.append(task)
        task.order = task.children = [self._add(child) for child in node._children]
        task.end = len(self.tasks)
        task.takes_dt = node._takes_dt or any(child.takes_dt for child in task.children)
        return task
