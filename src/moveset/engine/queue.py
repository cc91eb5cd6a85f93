"""Requests that wait for the step under way to complete."""

from collections import deque

from moveset.chart.model import ROOT
from moveset.engine.records import Event, Finish, Move, Request, Subject
from moveset.engine.run import LEAVING, Run


def enqueue(run: Run, asker: int, subject: Subject) -> None:
    if run.waiting is None:
        run.waiting = deque()
    # What a state asks for in its `exit` outlives it, but a finish never does.
    if run.doing == LEAVING and not isinstance(subject, Finish):
        asker = ROOT
    run.waiting.append(Request(asker, subject, run.doing))


def drop_orphans(run: Run) -> None:
    """A state that has been left steers no more. Call this between the exits and the entries."""
    if run.waiting:
        run.waiting = deque(r for r in run.waiting if run.is_active(r.asker) or _is_the_games(r))


def _is_the_games(request: Request) -> bool:
    """A call on the machine outlives a stop. The machine's own script and finish do not."""
    return request.asker == ROOT and isinstance(request.subject, Move | Event)
