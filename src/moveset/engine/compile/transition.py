"""Source for a route: the `can_exit` tests, the exits or pauses, the action and the entries."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from moveset.chart import plan
from moveset.chart.limits import MAX_CHAINED_TRANSITIONS
from moveset.chart.model import ROOT, Chart, Node, state_of
from moveset.chart.rule import Rule
from moveset.engine.clock import WIND_BACK_AT
from moveset.engine.compile import actions, parts, stack, states, timers
from moveset.engine.compile.source import Source
from moveset.engine.configuration import STOPPED
from moveset.engine.slots import has_update_hook
from moveset.engine.transition import Route

# Writes the end of a function, given the source of its result.
Leave = Callable[[str], None]


def take(out: Source, chart: Chart, route: Route) -> None:
    """The whole transition. Returns whether anything changed."""
    with out.block("def take(run, payload)", route.transition.cause):
        out.line("states = run.states")
        rule = route.transition.rule
        if rule and route.transition.is_tick:
            _tick(out, chart, rule)
            return
        if rule is None:
            test_exits(out, chart, route, _returning(out))
        write_stages(out, chart, route, _returning(out))


def take_in_stages(out: Source, chart: Chart, route: Route) -> None:
    """As `take`, but yields after the exits, after the action and after the entries."""
    with out.block("def take_in_stages(run, payload)", route.transition.cause):
        out.line("states = run.states")
        write_stages(out, chart, route, _returning(out), between=lambda: out.line("yield"))


def can_exit(out: Source, chart: Chart, route: Route) -> None:
    with out.block("def can_exit(run)", route.transition.cause):
        out.line("states = run.states")
        test_exits(out, chart, route, _returning(out))
        out.line("return True")


def updates_first(chart: Chart, route: Route) -> int | None:
    """For a timer's route, the outermost state that it ends, if more than one slot is concerned."""
    transition, exited = route.transition, _exited(chart, route)
    if transition.timer_slot is None or not exited:
        return None
    top = exited[-1]
    near = [*chart.lineage(top.index), *chart.nodes[top.index : top.end]]
    matter = (has_update_hook(n) or n.options.parallel or "script" in n.hooks for n in near)
    return top.index if any(matter) else None


def _returning(out: Source) -> Leave:
    return lambda result: out.line(f"return {result}")


def can_refuse(out: Source, chart: Chart, route: Route) -> bool:
    return bool(_exit_tests(out, chart, route))


def test_exits(out: Source, chart: Chart, route: Route, leave: Leave) -> None:
    for test in _exit_tests(out, chart, route):
        with out.block(f"if not {test}"):
            leave("False")


def _exit_tests(out: Source, chart: Chart, route: Route) -> list[str]:
    """The source of each test, in order, that must be true for the states to exit."""
    transition, verb = route.transition, route.transition.verb
    if verb in ("force", "stop") or not route.tops:
        return []
    top = chart.nodes[route.tops[0]]
    if top.depth <= 1 and plan.is_end(chart, route.leaf) and route.region == 0:
        return ["False"]
    ends_machine = top.depth == 1 and top.options.final and bool(transition.targets)
    if verb == "set" or (verb == "pop" and not transition.rule) or ends_machine:
        return []
    tests = [
        f"(not {parts.is_active(out, node)} or {test})"
        for other in reversed(route.tops[1:])
        for node in _states_in_place_of(chart, other)
        for test in _tests_of(chart, node, below=True)
    ]
    for node in _exited(chart, route):
        tests += _tests_of(chart, node, below=node.options.parallel)
    return tests


def _states_in_place_of(chart: Chart, top: int) -> list[Node]:
    """The states that may be active in the place of `top`."""
    siblings = (top,) if chart.is_region(top) else chart.nodes[chart.nodes[top].parent].children
    return [chart.nodes[index] for index in siblings]


def _tests_of(chart: Chart, node: Node, below: bool) -> list[str]:
    tests = []
    if below and any("can_exit" in n.hooks for n in chart.nodes[node.index + 1 : node.end]):
        tests.append(f"can_exit_below(run, {node.index})")
    if "can_exit" in node.hooks:
        tests.append(parts.call(node.hooks["can_exit"], f"states[{node.index}]"))
    return tests


def _exited(chart: Chart, route: Route) -> list[Node]:
    """The states of the route's own region that it exits or pauses, child first."""
    return plan.exits(chart, route.leaf, route.tops[0]) if route.tops else []


def write_stages(
    out: Source,
    chart: Chart,
    route: Route,
    leave: Leave,
    between: Callable[[], None] = lambda: None,
) -> None:
    transition, tops = route.transition, route.tops
    name = out.constant("transition", transition)
    if transition.verb == "stop" and route.leaf < 0:
        out.line(f"run.leaf = {STOPPED}")
        leave("False")
        return
    if not (tops or transition.rule):
        may_lack_child = bool(chart.nodes[route.leaf].children)
        leave(f"enter_missing(run, {name}, payload)" if may_lack_child else "False")
        return

    exited, rule = _exited(chart, route), transition.rule
    if rule and rule.trigger == "after" and not rule.repeats:
        timers.set_timer(out, chart, rule, "NEVER")
    came_from = str(route.leaf if exited else None)
    if exited and exited[0].options.parallel:
        came_from = "came_from"
        out.line(f"came_from = run.active_leaves({route.leaf})[0]")
    if tops and not out.is_first_step:
        _count_transition(out, chart, route)
    if rule:
        actions.compute(out, chart, rule)
    if tops:
        _hand_over(out, chart, route, exited)
    if rule:
        parts.trace(out, "rule", rule)
    if tops:
        _exit_or_pause(out, chart, route, exited)
    between()
    if rule:
        actions.run(out, chart, route, rule)
    between()

    def finish(leaf: int | None) -> None:
        between()
        if tops:
            with out.block("if run.observers is not None"):
                source = came_from if exited else chart.nodes[tops[0]].parent
                if leaf is None or source == "came_from":
                    out.line(f"notify_listeners(run, {name}, {tops}, payload, {source})")
                else:
                    notice = out.names["notice_of"](chart, transition, tops, int(source), leaf)
                    out.line(f"call_listeners(run, {out.constant('notice', notice)}, payload)")
        leave("True")

    if is_awaited := transition.verb == "pop" and out.names["program"].has_scripts:
        down_to = transition.down_to
        is_ended = f"{down_to} in push.paused" if down_to else f"push.top == {tops[0]}"
        out.line(f"pushed = next(push.target for push in run.stack if {is_ended})")
    if route.resumes:
        stack.resume(out, chart, chart.nodes[tops[0]], route.resumes)
    elif transition.verb == "pop":
        out.line(f"resume_paused(run, {tops[0]}, {name}, payload)")
    elif len(tops) == 1 and transition.targets:
        states.enter(out, chart, transition.entry(tops[0]), name, came_from, finish)
        return
    elif transition.targets:
        for top in tops:
            entry = out.constant("entry", transition.entry(top))
            out.line(f"program.entries[{entry}](run, {name}, payload, {came_from})")
    if is_awaited:
        out.line("answer_scripts(run, pushed, payload[0])")
    finish(route.resumes[-1] if route.resumes else None)


def _tick(out: Source, chart: Chart, rule: Rule[int]) -> None:
    """Set an `every` rule's timer again. Then fire the rule, if it is allowed at this tick."""
    state = f"states[{rule.source}]"
    due = f"{state}._mv_timers[{chart.timer_slots[rule]}]"
    tests = [*parts.conditions(out, chart, rule), parts.find_route(out, chart, rule)]
    with parts.reading_owner(out):
        out.line(f"seconds = {parts.time_of(out, chart, rule)}", rule)
        timers.set_timer(out, chart, rule, f"without_noise({due} + seconds)")
        out.line(f"state = {state}")
        timers.go_on(out, chart, chart.nodes[rule.source])
        out.line(f"is_allowed = {' and '.join(tests)}", rule)
    with out.block("if is_allowed and route.tops and run.trail is None"):
        out.line("before_exits(run, route.tops)")
    out.line("return route.take(run, payload) if is_allowed else False")


def _count_transition(out: Source, chart: Chart, route: Route) -> None:
    targets, rule = route.transition.targets, route.transition.rule
    with out.block("if run.trail is not None"):
        out.line("run.needs_rule_check = True")
        out.line(f"run.trail.append({state_of(targets[0]) if targets else route.tops[0]})")
        # One event may cause a transition in every region, and those are not a loop.
        with out.block(f"if len(run.trail) > {max(MAX_CHAINED_TRANSITIONS, 2 * chart.regions)}"):
            origin = out.constant("place", rule.place) if rule else "payload[3]"
            out.line(f"refuse_loop(run, {origin})")
        with out.block("if run.kept or run.cut is not None or run.changed is not None"):
            out.line(f"before_exits(run, {route.tops})")


def _hand_over(out: Source, chart: Chart, route: Route, exited: list[Node]) -> None:
    """The new states are owed the part of the frame that none of the old ones has been given."""
    slots, top = parts.slots_of(out), route.tops[0]
    old = [*dict.fromkeys(slots.owed[node.index] for node in exited)] or [slots.owed[top]]
    if route.transition.timer_slot is not None and exited and updates_first(chart, route) is None:
        with nullcontext() if out.is_first_step else out.block(f"if run.cut < run.{old[0]}"):
            out.line(f"run.{old[0]} = run.cut")
    if len(levels := slots.owed_from(top)) > 1:
        with out.block(f"if {' or '.join(f'run.{name}' for name in levels)}", "during a frame"):
            least = ", ".join(f"run.{name}" for name in old)
            out.line(f"owed = min({least})" if old[1:] else f"owed = {least}")
            parts.set_slots(out, levels, "owed")


def _exit_or_pause(out: Source, chart: Chart, route: Route, exited: list[Node]) -> None:
    top = route.tops[0]
    if top == ROOT:
        is_plain = route.transition.targets and not out.names["program"].is_never_quiet
        due = f"0.0 if run.debugger or run.kept or run.delayed else {WIND_BACK_AT}"
        out.line(f"run.due = {due if is_plain else 0.0}", "no timer of the old states counts")
    if route.leaf == STOPPED:
        out.line("run.cooldowns = NO_COOLDOWNS", "a restart forgets cooldowns and history")
        with out.block("for state in states"), out.block("if state is not None"):
            out.line("state._mv_previous = None")
    if not (exited or route.pauses or len(route.tops) > 1):
        return
    runs_code = route.pauses or route.tops[1:] or top == ROOT or any(map(_has_exit_code, exited))
    if runs_code:
        _run_exits(out, chart, route, exited)
    elif route.keeps_paused and len(exited) == 1:
        states.exit_quietly(out, chart, exited)
    else:
        with out.block("if run.stack", "the states that these hold paused exit too"):
            _run_exits(out, chart, route, exited)
        with out.block("else"):
            states.exit_quietly(out, chart, exited)
    with out.block("if run.queue is not None and (run.queue or run.delayed)"):
        indices: Sequence[int] = [node.index for node in exited]
        if exited and exited[0].options.parallel:  # Any state of its regions may have exited too.
            indices = range(exited[-1].index, exited[-1].end)
        is_known = exited and not route.tops[1:] and route.leaf != STOPPED
        out.line(f"drop_stale_requests(run, {indices if is_known else None})")
    is_revived = exited and exited[-1].parent == ROOT and exited[-1].options.final
    if is_revived and "script" in chart.nodes[ROOT].hooks:
        out.line("open_script(run, states[0])", "the machine's own starts again")


def _run_exits(out: Source, chart: Chart, route: Route, exited: list[Node]) -> None:
    verb = route.transition.verb
    if verb == "stop":
        out.line("earlier, run.queue = run.queue, None")
    out.line("run.exiting = True")
    for other in reversed(route.tops[1:]):
        out.line(f"exit_in_place_of(run, {other}, {verb == 'set'})")
    if route.pauses:
        stack.pause(out, chart, route, exited)
    else:
        states.exit_each(out, chart, exited, verb == "set", keeps_paused=route.keeps_paused)
    out.line("run.exiting = False")
    if verb == "stop":
        out.line("run.queue = earlier", "or the exits could start it again")
        out.line("run.delayed = run.kept = None")


def _has_exit_code(node: Node) -> bool:
    hooks = node.hooks
    return bool(node.on_exit or node.options.parallel or "exit" in hooks or "script" in hooks)
