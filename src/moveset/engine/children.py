"""The parts of a transition that cannot be compiled from the active leaf alone.

They are the regions below that leaf, the states that a push has paused, history, and a parent's
choice of child. Compiled code calls these, and they call more compiled code.
"""

from moveset.chart import plan
from moveset.chart.arguments import NO_ARGUMENTS
from moveset.chart.model import Node, state_of
from moveset.chart.plan import Entry
from moveset.engine.configuration import Push
from moveset.engine.instance import Call, DeferredEntry, Finish, Request, Run, Step
from moveset.engine.listeners import notify_listeners
from moveset.engine.queue import drop_stale_requests, enqueue
from moveset.engine.stack import unpause
from moveset.engine.transition import Args, Payload, Transition


def before_exits(run: Run, tops: tuple[int, ...]) -> None:
    """What a transition must do first if events are kept, or if it is part of a timed step."""
    if run.kept:
        run.kept.renew()
    for top in tops:
        if run.changed is not None:
            run.changed.append(plan.domain(run.chart, top).index)
        if run.cut is not None and (occupant := _occupant(run, top)) is not None:
            run.program.owed_updates[occupant](run, 1.0, run.cut, False)
            # The leaf's, since a script's step comes after the updates of its state's ancestors.
            run.set_owed(top, run.owed(run.leaf_of(run.nodes[top].region)))


def can_exit_below(run: Run, parent: int) -> bool:
    """Call `can_exit` on the active states below that one, child first."""
    nodes = reversed(run.active(parent)[1:])
    return all(run.call(node, "can_exit") for node in nodes if "can_exit" in node.hooks)


def exit_regions(run: Run, parallel: int, silent: bool) -> None:
    for region in reversed(run.nodes[parallel].children):
        if (leaf := run.leaf_of(run.nodes[region].region)) >= 0:
            run.program.exits[leaf, region, silent](run)


def exit_in_place_of(run: Run, top: int, silent: bool) -> None:
    """Exit the state that is active in the place of `top`, whose region's leaf is not known."""
    if (occupant := _occupant(run, top)) is not None:
        run.program.exits[run.leaf_of(run.nodes[top].region), occupant, silent](run)
        exit_paused(run, occupant, silent)


def exit_paused(run: Run, top: int, silent: bool) -> None:
    """Exit the states that `top`, which has just exited, held paused."""
    while (push := unpause(run, top)) and push.paused:
        top = push.paused[0]
        run.program.exits[run.leaf_of(run.nodes[top].region), top, silent](run)
        drop_stale_requests(run, push.paused)


def resume_paused(run: Run, top: int, transition: Transition, payload: Payload) -> None:
    """Resume the states that `top`, which has just been popped, held paused."""
    push, nodes = unpause(run, top), run.nodes
    # `pop(to=...)` closes the states in between, without resuming them.
    while push and transition.down_to is not None and transition.down_to not in push.paused:
        top = push.paused[0]
        run.program.exits[run.leaf_of(nodes[top].region), top, False](run)
        drop_stale_requests(run)
        push = unpause(run, top)
    assert push is not None
    queue_finishes(run, push)
    for index in push.paused:
        call_resume(run, nodes[index], payload[0])
    for index in push.paused or (nodes[top].parent,):
        if nodes[index].children and run.lacks_child(nodes[index]):
            enter_children(run, Entry(index), transition, payload, None)


def queue_finishes(run: Run, push: Push) -> None:
    for state, result in push.finishes:
        enqueue(run, state, Finish(state, result))


def call_resume(run: Run, node: Node, result: Args = ()) -> None:
    """`result` holds the argument of the pop, if it had one."""
    run.trace("resume", node.index)
    if hook := node.hooks.get("resume"):
        run.call(node, "resume", *(result or (None,) * hook.requires_argument))


def enter_children(
    run: Run, entry: Entry, transition: Transition, payload: Payload, came_from: int | None
) -> None:
    """Enter what is missing below `entry.top`, which is active."""
    parent = run.nodes[entry.top]
    queued = run.queue and run.queue.candidates([parent.index])
    if queued and (asked := [request for request in queued if request.entering == parent.index]):
        # A choice overrides an ancestor's deep history.
        explicit = tuple(target for target in entry.targets if state_of(target) != parent.index)
        chosen, call = _choose(run, asked, entry._replace(targets=explicit))
        entry = entry if chosen.targets == explicit else chosen
        if call is not None:
            transition, payload = call.transition, call.payload
        if any(_would_exit(run, request.step, parent) for request in asked):
            enqueue(run, parent.index, DeferredEntry(entry, Call(transition, payload), came_from))
            return
    for child, enter in run.program.children[entry, run.states[parent.index]._mv_previous]:
        if not run.is_active(child):
            enter(run, transition, payload, came_from)


def enter_deferred(run: Run, deferred: DeferredEntry) -> bool:
    """Give a childless state its child, as a transition of its own."""
    entry, call, came_from = deferred
    if not (run.is_active(entry.top) and run.lacks_child(run.nodes[entry.top])):
        return False
    run.needs_rule_check = True
    if run.trail is not None:
        run.trail.append(entry.top)
    if run.kept:
        run.kept.renew()
    if run.changed is not None:
        run.changed.append(entry.top)
    enter_children(run, entry, call.transition, call.payload, came_from)
    if run.observers is not None:
        notify_listeners(run, call.transition, (entry.top,), call.payload, entry.top)
    return True


def enter_missing(run: Run, transition: Transition, payload: Payload) -> bool:
    """For a call whose target is active: give every childless state below it a child."""
    below = run.active(state_of(transition.targets[0]))
    childless = [node.index for node in below if run.lacks_child(node)]
    for index in childless:
        entry = transition.entry(index)._replace(targets=())
        enter_deferred(run, DeferredEntry(entry, Call(transition, payload)))
    return bool(childless)


def is_choice(parent: Node, transition: Transition) -> bool:
    """Whether a transition that is requested in that state's `enter` chooses its child."""
    can_choose = transition.verb in ("go", "force", "set")
    return can_choose and parent.index < state_of(transition.targets[0]) < parent.end


def _occupant(run: Run, top: int) -> int | None:
    """The state that is active in the place of `top`."""
    occupant = top if run.chart.is_region(top) else run.current(run.nodes[top].parent)
    return occupant if occupant is not None and run.is_active(occupant) else None


def _choose(run: Run, asked: list[Request], entry: Entry) -> tuple[Entry, Call | None]:
    """Take a parent's requests for its own descendants off the queue, and make them targets.

    Where they disagree, an explicit target wins, then the first `go`, then the last `set`. Also
    returns the choice whose arguments replace those of the transition.
    """
    parent, with_arguments = run.nodes[entry.top], None
    choices = {}
    for request in asked:
        request.entering = None
        if isinstance(request.step, Call) and is_choice(parent, request.step.transition):
            choices[request] = request.step
    sets = [request for request, call in choices.items() if call.transition.verb == "set"]
    for request in [request for request in choices if request not in sets] + sets[::-1]:
        choice = choices[request].transition
        target = state_of(choice.targets[0])
        if not all(plan.compatible(run.chart, target, state_of(t)) for t in entry.targets):
            continue
        if choice.shape == NO_ARGUMENTS:
            recall = entry.recall or choice.reuses_arguments
            entry = entry._replace(targets=(target, *entry.targets), recall=recall)
        elif entry.targets:
            del choices[request]  # One entry carries one set of arguments, so this stays queued.
        else:
            entry, with_arguments = choice.entry(parent.index), choices[request]
    assert run.queue is not None
    for request in choices:
        del run.queue[request]
    return entry, with_arguments


def _would_exit(run: Run, step: Step, node: Node) -> bool:
    if not isinstance(step, Call):
        return False
    transition = step.transition
    if transition.verb in ("push", "stop"):
        return transition.verb == "stop"
    if transition.verb == "pop":
        push = run.latest_push(transition.source)
        return push is not None and run.nodes[push.top].contains(node.index)
    target = state_of(transition.targets[0])
    if run.nodes[target].contains(node.index):
        return transition.verb == "force"
    return not plan.compatible(run.chart, target, node.index)
