"""The queue of requests that wait for the current step to complete."""

from collections.abc import Sequence

from moveset.chart.model import ROOT
from moveset.engine.clock import BUSY
from moveset.engine.instance import Call, Finish, Queue, Request, Run, Step, WhenIdle
from moveset.engine.pending import Event


def enqueue(run: Run, requester: int, step: Step) -> None:
    # A request made in a state's `exit` survives that exit. A finish does not.
    if run.exiting and not isinstance(step, Finish):
        requester = ROOT
    open_queue(run)[Request(requester, step, run.entering, run.acting_rule)] = False


def open_queue(run: Run) -> Queue:
    """Make sure that the queue runs after the current step, which starts the chain."""
    if run.trail is None:
        run.trail = [run.leaf if run.leaf > ROOT else ROOT] if run.quiet_until is BUSY else []
    if run.queue is None:
        run.queue = Queue()
    return run.queue


def drop_stale_requests(run: Run, exited: Sequence[int] | None = None) -> None:
    """Drop the requests and delayed events of states that have exited.

    Those of the machine itself are kept, and its calls and events survive even a stop.
    If `exited` lists all that may have, the cost does not grow with what other states have queued.
    """
    if queue := run.queue:
        for request in [*queue] if exited is None else queue.candidates(exited):
            if request.requester == ROOT and isinstance(request.step, Call | Event | WhenIdle):
                continue
            if not run.is_active(request.requester):
                queue.pop(request, None)
    if run.delayed:
        if exited is None or len(run.delayed.groups) <= len(exited):
            exited = [group for group in run.delayed.groups if isinstance(group, int)]
        run.delayed.withdraw([sender for sender in exited if not run.is_active(sender)])
