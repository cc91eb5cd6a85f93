"""Direct routes: one compiled function for the whole of a common call.

`go`, `send` and `start` look in `run.routes` first. A call that misses comes here, and leaves a
route behind if its outcome follows from the tip alone.
"""

from collections.abc import Callable, Hashable
from enum import Enum

from moveset.chart import plan
from moveset.chart.model import Handler
from moveset.engine.events import takers
from moveset.engine.permission import arrival_of, top_for
from moveset.engine.records import Move
from moveset.engine.run import INACTIVE, NO_ROUTES, Run

Route = Callable[[Run], bool]

START = object()


def for_target(run: Run, asker: int, key: Hashable, target: int) -> Route | None:
    """`key` is the target as it was written."""
    # A member of an IntEnum or a StrEnum equals other things, so it cannot be a key.
    if not _is_plain(run) or (isinstance(key, Enum) and isinstance(key, int | str | float)):
        return None
    route = _stay if run.is_active(target) else _change(run, target)
    return _remember(run, asker, key, route)


def for_event(run: Run, asker: int, event: Hashable) -> Route | None:
    if not _is_plain(run) or run.tips[0] == INACTIVE:
        return None
    offered = takers(run.program, run.tips[0], event)
    if not offered:
        return None
    rule = offered[0]
    if isinstance(rule, Handler) or rule.verb != "go" or rule.within is not None:
        return None
    if rule.guard or rule.action or rule.cooldown or rule.args or rule.kwargs:
        return None
    target, *others = rule.targets
    if others or not isinstance(target, int) or (run.is_active(target) and target != rule.source):
        return None
    if run.program.has_prefixes:
        return None  # Any number of events may match, and each would be remembered.
    return _remember(run, asker, (event.__class__, event), _change(run, target))


def _is_plain(run: Run) -> bool:
    if run.routes is NO_ROUTES or run.doing is not None or run.program.restless:
        return False
    tip = run.tips[0]
    return tip == INACTIVE or (tip > 0 and not run.program.nodes[tip].children)


def _change(run: Run, target: int) -> Route | None:
    program, tip, top = run.program, run.tips[0], top_for(run, target)
    if (tip, top, target) not in program.direct:
        move = Move("go", (target,), "go")
        arrival = arrival_of(move, top)
        exits = plan.exits(program.chart, tip, top) if tip >= 0 else []
        is_free = not any("can_exit" in node.hooks or node.depth == 0 for node in exits)
        is_free = is_free and not plan.is_end(program.chart, tip) and not program.misfits[arrival]
        route = program.compile_direct(tip, arrival, move) if is_free else None
        program.direct[tip, top, target] = route
    return program.direct[tip, top, target]


def _remember(run: Run, asker: int, key: Hashable, route: Route | None) -> Route | None:
    if route is not None:
        run.routes.setdefault(asker, {}).setdefault(run.tips[0], {})[key] = route
    return route


def _stay(run: Run) -> bool:
    return False
