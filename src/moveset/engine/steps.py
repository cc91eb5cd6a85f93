"""Runs one call from the game to completion: its own step, then the queue until that is empty."""

import sys
from collections.abc import Callable
from typing import NoReturn, TypeVar

from moveset.chart.limits import MAX_CHAINED_STEPS, MAX_CHAINED_TRANSITIONS
from moveset.chart.model import ROOT
from moveset.engine import events, timed_events
from moveset.engine.children import enter_deferred
from moveset.engine.clock import BUSY, SLACK
from moveset.engine.diagnostics import note_rule
from moveset.engine.instance import Call, Finish, Queue, Run, ScriptStep, Step, WhenIdle
from moveset.engine.listeners import notify_of_jump
from moveset.engine.pending import Event, Kept
from moveset.engine.queue import drop_stale_requests
from moveset.engine.routing import call_route
from moveset.engine.scripts import step_script
from moveset.engine.stack import end_orphaned_pushes
from moveset.engine.transition import NO_KWARGS, NO_PAYLOAD
from moveset.errors import LoopError, Place, caller

T = TypeVar("T")


def perform(
    run: Run,
    step: Callable[[Run, T], bool],
    subject: T,
    late: float = 0.0,
    cut: float | None = None,
) -> bool:
    """Run a step on an idle machine, as of `late` seconds ago, and then run the queue.

    Compiled code has this written out, by `parts.as_step`.
    """
    run.quiet_until, run.late, run.cut = BUSY, late, cut
    try:
        result = step(run, subject)
        if run.trail is not None:
            run_queue(run)
    except BaseException:
        recover(run)
        raise
    run.quiet_until, run.late, run.cut = run.due, 0.0, None
    return result


def execute(run: Run, step: Step) -> bool:
    if isinstance(step, Call):
        return call_route(run, step.transition, step.payload).take(run, step.payload)
    if isinstance(step, Event):
        if step.keep is not None:
            return timed_events.offer_and_keep(run, step.event, step.args, step.keep)
        return events.offer(run, (step.args, NO_KWARGS, step.event, None))
    if isinstance(step, Finish):
        return events.finish(run, step)
    if isinstance(step, ScriptStep):
        is_running = run.states[step.state]._mv_script is step.script
        return is_running and step_script(run, step.state)
    if isinstance(step, Kept):
        return timed_events.offer_kept(run, step)
    if isinstance(step, WhenIdle):
        return _call_idle(run, step)
    return enter_deferred(run, step)


def _call_idle(run: Run, step: WhenIdle) -> bool:
    """It may leave other states active, which are owed nothing of the frame that is under way."""
    run.busy, run.late, run.cut = False, 0.0, None
    step.call()
    for name in run.program.slots.every_owed:
        setattr(run, name, 0.0)
    if run.changed is not None:
        run.changed.append(ROOT)
    run.busy = True
    return True


def run_queue(run: Run) -> None:
    """Automatic rules come first, then requests in order, then kept and delayed events."""
    program, step, steps = run.program, None, 0
    while (steps := steps + 1) <= MAX_CHAINED_STEPS:
        if run.needs_rule_check and program.has_automatic_rules and run.leaf >= 0:
            if program.has_eager_rules and (route := program.test_eager_rules(run)):
                route.take(run, NO_PAYLOAD)
                continue
            if program.has_always_rules and events.offer_no_event(run):
                continue
        run.needs_rule_check = False
        if run.queue:
            request = run.queue.popitem(last=False)[0]
            step, rule = request.step, request.acting_rule
        elif run.kept and (kept := run.kept.next_to_offer(run.now - run.late + SLACK)):
            step, rule = kept, None
        elif run.delayed and abs(run.delayed.first().due - (run.now - run.late)) <= SLACK:
            # One that was due earlier in the frame is offered as of that time, by the agenda.
            step, rule = timed_events.take_delayed(run), None
        else:
            clear_queue(run)
            return
        if run.observers is not None:
            run.observers.requesting_rule = rule
        execute(run, step)
    last = f"the event {step.event!r}" if isinstance(step, Event | Kept) else "no event"
    where = ", ".join(map(run.chart.title, run.active_leaves()))
    raise LoopError(
        f"More than {MAX_CHAINED_STEPS:,} steps caused one another in {where}, up to {last}.\n"
        "Look for a handler or an action that keeps triggering itself.",
        caller(),
    )


def clear_queue(run: Run) -> None:
    run.queue, run.needs_rule_check = None, False
    run.trail = [] if run.program.has_automatic_rules or run.changed is not None else None
    if run.delayed or run.kept:
        run.queue, run.trail = Queue(), []
        if run.kept:
            run.kept.stop_offering()
    if run.observers is not None:
        run.observers.requesting_rule = None


def recover(run: Run) -> None:
    """After an exception, leave the machine idle, and its listeners up to date."""
    note_rule(sys.exception())
    end_orphaned_pushes(run)
    drop_stale_requests(run)
    if run.leaf < 0:
        run.delayed = run.kept = None
    run.due = 0.0
    run.exiting, run.entering, run.acting_rule = False, None, None
    try:
        if run.observers is not None:
            notify_of_jump(run, "exception", always=False)
    finally:
        clear_queue(run)
        run.busy, run.late, run.cut = False, 0.0, None


def refuse_loop(run: Run, origin: Place | None) -> NoReturn:
    trail = (run.trail or [ROOT])[-100:]
    period = next((n for n in range(1, 50) if trail[n:] == trail[:-n]), 12)
    cycle = " -> ".join(map(run.chart.title, trail[-period - 1 :]))
    raise LoopError(
        f"More than {MAX_CHAINED_TRANSITIONS:,} transitions caused one another: {cycle}.\n"
        "Let one of these states wait for a frame or an event before it moves on.",
        origin or run.nodes[trail[-1]].place,
    )
