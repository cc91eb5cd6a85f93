"""Decorators: the nodes that alter what one child does."""

from moveset.engine.clock import NEVER, SLACK
from moveset.tree.node import Node, Seconds, Timed
from moveset.tree.progress import FAILURE, NO_DEADLINE, RUNNING, SUCCESS, Progress, Status, Task


class _NewResult(Node):
    _for_success: Status
    _for_failure: Status

    def __init__(self, child: Node, /) -> None:
        super().__init__(type(self).__name__, child)

    def _tick(self, task: Task, progress: Progress) -> Status:
        (child,) = task.children
        status = child.status = child.tick(child, progress)
        if status is RUNNING:
            return status
        return self._for_success if status is SUCCESS else self._for_failure


class Invert(_NewResult):
    """Turns its child's success into failure, and its failure into success."""

    _for_success, _for_failure = FAILURE, SUCCESS


class Succeed(_NewResult):
    """Succeeds when its child ends, even if that fails."""

    _for_success = _for_failure = SUCCESS


class Fail(_NewResult):
    """Fails when its child ends, even if that succeeds."""

    _for_success = _for_failure = FAILURE


class _Loop(Node):
    """A repeat that a deadline ended is followed at once. Any other waits for the next frame, or
    for a cooldown in it to end, so a child that takes no time cannot hang the frame. One that took
    `dt` waits only until more time has passed.
    """

    # How many repeats have ended, and when the present or the next one starts.
    _saved = ("count", "time")
    _repeats_after: Status

    def __init__(self, child: Node, /, *, times: int | None = None) -> None:
        super().__init__(type(self).__name__ + ("" if times is None else f" {times}"), child)
        if times is not None and (not isinstance(times, int) or times < 1):
            raise self._error(f"has times={times!r}.\nGive 1 or more, or leave it out for ever.")
        self._times = times

    def _tick(self, task: Task, progress: Progress) -> Status:
        (child,) = task.children
        if task.status is not RUNNING:
            task.count, task.time = 0, progress.start_time
        elif child.status is not RUNNING and not self._start_again(task, progress):
            if task.takes_dt:
                progress.wake_before_interruption(task)
            return RUNNING
        progress.share_end = progress.frame_end
        status = child.status = child.tick(child, progress)
        if status is not self._repeats_after:
            return status
        task.count += 1
        if self._times is not None and task.count >= self._times:
            return status
        if progress.passed > task.time + SLACK:
            # In a tick of its own, so that a parent which ends now can do so first.
            task.time, task.frame = progress.start_time, 0
            progress.wake_at(task.time)
        else:
            task.time, task.frame = progress.share_end, progress.frame
            if task.takes_dt:
                progress.wake_before_interruption(task)
        return RUNNING

    @staticmethod
    def _start_again(task: Task, progress: Progress) -> bool:
        has_run = task.frame == progress.frame
        if progress.is_due and not has_run and task.time + SLACK >= progress.start_time:
            progress.passed = progress.start_time
        elif not (progress.is_due and progress.ends_cooldown_in(task)):
            is_owed_time = task.takes_dt and task.time + SLACK < progress.now
            if task.frame >= progress.turn and not is_owed_time:
                return False
            progress.start_time = task.time
        progress.share_start, task.time = min(task.time, progress.start_time), progress.start_time
        return True


class Repeat(_Loop):
    """Runs its child until it fails, or has succeeded `times` times."""

    _repeats_after = SUCCESS


class Retry(_Loop):
    """Runs its child until it succeeds, or has failed `times` times."""

    _repeats_after = FAILURE


class TimeLimit(Timed):
    """Aborts its child, and fails, if that is still running after `seconds`."""

    _saved = ("time",)

    def __init__(self, seconds: Seconds, child: Node, /) -> None:
        super().__init__(seconds, child)

    def _tick(self, task: Task, progress: Progress) -> Status:
        (child,), start_time = task.children, progress.start_time
        if task.status is not RUNNING:
            task.time, progress.passed = start_time + self._seconds(task, progress), start_time
        # An action that starts below gets no time past the limit.
        outer = progress.defers_from, progress.share_limit
        if task.time > start_time + SLACK:
            progress.wake_at(task.time)
        else:
            progress.defers_from, progress.share_limit = NEVER, task.time
        status = child.status = child.tick(child, progress)
        progress.defers_from, progress.share_limit = outer
        if status is not RUNNING:
            return status
        progress.start_time = start_time
        if not progress.has_reached(task.time):
            return RUNNING
        progress.abort(child)
        return FAILURE


class Cooldown(Timed):
    """After its child succeeds, fails for `seconds`. Like a rule's, it outlasts the state."""

    _cools_down = True

    def __init__(self, seconds: Seconds, child: Node, /) -> None:
        super().__init__(seconds, child)

    def _tick(self, task: Task, progress: Progress) -> Status:
        (child,) = task.children
        if task.status is not RUNNING:
            if (left := progress.cooldown_end(task.row) - progress.start_time) > SLACK:
                return FAILURE
            if left >= -SLACK and progress.is_due:
                progress.passed = progress.start_time
        status = child.status = child.tick(child, progress)
        if status is SUCCESS:
            # In a lap that waited for this frame, `start_time` would cut a frame off it.
            is_timed = not progress.has_ticked or progress.passed > NO_DEADLINE
            start = progress.start_time if is_timed else progress.now
            progress.start_cooldown(task.row, start + self._seconds(task, progress))
        return status
