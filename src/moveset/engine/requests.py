"""What the methods of a state do. `asker` is the state through whose object the call came."""

from collections.abc import Callable, Hashable, Mapping
from typing import Literal

from moveset.chart.lookup import Unresolved, candidates, resolve
from moveset.chart.model import ROOT, state_of
from moveset.engine import routes
from moveset.engine.descent import is_choice
from moveset.engine.permission import check_arguments
from moveset.engine.records import Change, Event, Finish, Move
from moveset.engine.run import INACTIVE, STOPPED, Run
from moveset.engine.settling import submit
from moveset.errors import Place, RequestError, caller

Args = tuple[object, ...]
Kwargs = Mapping[str, object] | None


def locate(run: Run, asker: int, target: object) -> int:
    """The state that `target` means. From outside, a class means the one nearest the action."""
    program = run.program
    try:
        return program.targets[asker, type(target), target]
    except (KeyError, TypeError):
        pass
    near = asker
    placements = candidates(program.chart, target) if isinstance(target, type) else []
    depends_on_tips = asker == ROOT and len(placements) > 1
    if depends_on_tips:
        near = next(filter(run.is_active, placements), max(run.tips[0], ROOT))
    try:
        index = resolve(program.chart, target, near)
    except Unresolved as error:
        raise RequestError(f"{program.chart.title(asker)} asked for {error}", caller()) from None
    if not depends_on_tips:
        program.targets[asker, type(target), target] = index
    return index


def is_in(run: Run, asker: int, state: object) -> bool:
    if asker == ROOT and isinstance(state, type):
        placements = run.program.chart.index_of.get(state)
        if placements:
            return any(map(run.is_active, placements))
    return run.is_active(locate(run, asker, state))


def change(
    run: Run,
    asker: int,
    verb: Literal["go", "force", "set", "push"],
    target: object,
    args: Args = (),
    kwargs: Kwargs = None,
) -> bool:
    index = locate(run, asker, target)
    if not _steers(run, asker):
        return False
    if verb == "push" and not run.is_active(ROOT):
        start(run)
    move = Move(verb, (index,), verb, _origin(run), args, kwargs, asker)
    if verb in ("go", "force") and (route := routes.find(run, move)):
        if verb == "go" and not args and not kwargs:
            routes.remember_target(run, target, route, move)
        return route(run, move)
    return _submit(run, move)


def revert(run: Run, asker: int, args: Args, kwargs: Kwargs) -> bool:
    previous = run.states[asker]._mv_previous
    if previous is None or run.program.nodes[asker].options.parallel or not _steers(run, asker):
        return False
    return _submit(run, Move("go", (previous,), "revert", _origin(run), args, kwargs, asker))


def pop(run: Run, asker: int) -> bool:
    move = Move("pop", (), "pop", _origin(run), asker=asker)
    return _steers(run, asker) and submit(run, asker, move)


def start(run: Run, args: Args = (), kwargs: Kwargs = None) -> None:
    move = Move("go", (ROOT,), "start", _origin(run), args, kwargs)
    if not args and not kwargs and (route := routes.find(run, move)):
        routes.remember_target(run, routes.START, route, move)
        route(run, move)
    else:
        _submit(run, move)


def stop(run: Run) -> None:
    submit(run, ROOT, Move("stop", (), "stop", _origin(run)))


def send(run: Run, asker: int, event: Hashable, args: Args) -> bool:
    try:
        hash(event)
    except TypeError:
        problem = f"An event must be hashable, and {event!r} is not.\nSend it as an argument."
        raise RequestError(problem, caller()) from None
    if not _steers(run, asker) or run.tips[0] == STOPPED:
        return False
    if run.tips[0] == INACTIVE and run.doing is None:
        start(run)
    if not args and (found := routes.for_event(run, asker, event)):
        route, move = found
        return route(run, move)
    return submit(run, asker, Event(event, args))


def finish(run: Run, asker: int) -> None:
    if run.is_active(asker):
        submit(run, asker, Finish(asker))


def listen(run: Run, callback: Callable[[Change], object]) -> Callable[[], None]:
    if not callable(callback):
        raise RequestError(f"listen takes a function of one Change, not {callback!r}.", caller())

    def listener(change: Change) -> None:
        # It may be unsubscribed by another listener of the same change.
        if listener in run.listeners:
            callback(change)

    def unsubscribe() -> None:
        run.listeners = tuple(other for other in run.listeners if other is not listener)

    run.listeners += (listener,)
    return unsubscribe


def _steers(run: Run, asker: int) -> bool:
    return asker == ROOT or run.is_active(asker)


def _origin(run: Run) -> Place | None:
    """The user's line, for a request that will be carried out after that line has run."""
    return None if run.doing is None else caller()


def _submit(run: Run, move: Move) -> bool:
    if run.doing is not None:
        # A bare choice of child inherits its parent's arguments, so it cannot be judged yet.
        chooses = run.doing >= 0 and is_choice(run.program.nodes[run.doing], move)
        if move.args or move.kwargs or not (chooses or run.is_active(state_of(move.targets[0]))):
            check_arguments(run, move, state_of(move.targets[0]))
    return submit(run, move.asker, move)
