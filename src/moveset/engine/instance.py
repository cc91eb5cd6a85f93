"""All the changing data of one running machine."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import attrgetter
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple, Protocol

from moveset.chart.current_event import CurrentEvent
from moveset.chart.model import ROOT, Node
from moveset.chart.plan import Entry
from moveset.chart.rule import Rule
from moveset.engine.clock import BUSY, snap
from moveset.engine.configuration import INACTIVE, Configuration
from moveset.engine.observers import Debugger, Observers
from moveset.engine.pending import Delayed, DelayedEvents, Event, Kept, KeptEvents
from moveset.engine.program import Program
from moveset.engine.tracing import Step as TracedStep
from moveset.engine.transition import Payload, Transition


class Variables(SimpleNamespace):
    """The owner that a machine makes for its chart's variables. It is saved with the machine."""


@dataclass(slots=True)
class Call:
    transition: Transition
    payload: Payload


class Finish(NamedTuple):
    state: int
    result: object = None


class ScriptStep(NamedTuple):
    state: int
    script: "Script"


class DeferredEntry(NamedTuple):
    """The entry of a state's children. It is queued behind a request to exit, which may fail."""

    entry: Entry
    call: Call
    came_from: int | None = None


class WhenIdle(NamedTuple):
    """Work that needs the machine to be between steps, such as a restore."""

    call: Callable[[], object]


Step = Call | Event | Finish | ScriptStep | DeferredEntry | Kept | WhenIdle


@dataclass(slots=True, eq=False, repr=False)
class Request:
    """A step in the queue. It is dropped if `requester` exits or is paused first."""

    requester: int
    step: Step
    # The parent whose `enter` made it, and the rule whose action did.
    entering: int | None
    acting_rule: Rule[int] | None


class Queue(OrderedDict[Request, bool]):
    """Requests in order, each with whether it is in the index yet. Only a long queue has one."""

    # By state. It may list requests that have left the queue.
    _index: defaultdict[int | None, list[Request]] | None = None

    def candidates(self, states: Sequence[int]) -> list[Request]:
        """At least the requests that were made through those states, or during their `enter`."""
        if len(self) <= len(states):
            return [*self]
        if self._index is None:
            self._index = defaultdict(list)
        for request in [*takewhile(lambda each: not self[each], reversed(self))][::-1]:
            self[request] = True
            for maker in {request.requester, request.entering}:
                self._index[maker].append(request)
        found: list[Request] = []
        for state in states:
            self._index[state] = [each for each in self._index[state] if each in self]
            found += self._index[state]
        return found


# Gives the saved form of a machine that a tree runs, given that machine and the tree's owner.
SaveMachine = Callable[[Any, object], object]


class TreeProgress(Protocol):
    """A behaviour tree in place of a script. Times are its state's `elapsed`."""

    # When its next wait ends, and when the wait that its last step passed had ended.
    wake: float | None
    reached: float | None

    def step(self, state: Any, elapsed: float) -> None:
        """Tick. At the tree's end, raises StopIteration with its result."""

    def popped(self, state: Any, pushed: int, result: object, elapsed: float) -> None:
        """Called after any pop, with the state that had been pushed."""

    def close(self) -> None:
        """Abort whatever is running."""

    def discard(self) -> None:
        """As `close`, but running no hook of a nested machine."""

    def save(self, title: str, save_machine: SaveMachine) -> dict[str, Any]:
        """Its part of a snapshot. `title` names its state in errors."""


@dataclass(slots=True, eq=False, repr=False)
class Script:
    """With neither `wake` nor `test`, its next step is in the next frame."""

    state: "StateData"
    # None before the first step after a restore, which runs none of the user's code.
    steps: Generator[object, Any, object] | TreeProgress | None = None
    # The `elapsed` at which its wait ends.
    wake: float | None = None
    test: Callable[[Any], object] | None = None
    # The game time of the frame in which a wait last ended.
    woke_in: float | None = None
    # The path of the state that it has pushed, until that pops; and then the result.
    pushed: str | None = None
    answer: object = None
    # Whether it is a generator whose last step, taken in a frame's walk, ended at a bare `yield`.
    is_plain: bool = False

    def __del__(self) -> None:
        # Its machine is garbage, and the collector is about to close the generator. Requests
        # that its `finally` makes must not run.
        if self.steps is not None:
            self.state._mv_run.busy = True


class StateData:
    """The engine's part of a state object. It is in slots, so `vars(state)` is the user's."""

    __slots__ = (
        "_mv_args",
        "_mv_came_from",
        "_mv_index",
        "_mv_lead",
        "_mv_previous",
        "_mv_run",
        "_mv_script",
        "_mv_since",
        "_mv_timers",
        "owner",
    )

    owner: Any
    _mv_run: "Run"
    _mv_index: int
    # When it was entered, plus the time that it has spent paused.
    _mv_since: float
    # How far the time that its updates have been given is ahead of its `elapsed`. A state that a
    # `when` rule enters is updated in that frame, while its clock starts at the frame's end.
    _mv_lead: float
    # Until its first entry, it may hold what `Run.look_at` notes.
    _mv_came_from: Any
    _mv_previous: int | None
    # By parameter, with defaults filled in. Replaced, never altered.
    _mv_args: Mapping[str, object] | None
    # For each `after` rule, the `elapsed` at which it is due.
    _mv_timers: tuple[float, ...]
    _mv_script: Script | None

    def _mv_checked_run(self) -> "Run":
        return self._mv_run

    def _mv_initialise(self) -> None:
        """Run the user's `__init__`."""
        type(self).__init__(self)


# Most machines never start a cooldown, so they share this until they do.
NO_COOLDOWNS: Any = MappingProxyType({})
FIRST_VALUES = {
    **{"leaf": INACTIVE, "stack": (), "cooldowns": NO_COOLDOWNS},
    **dict.fromkeys(("epoch", "now", "late", "due", "quiet_until", "rules_dt"), 0.0),
    **dict.fromkeys(("observers", "debugger", "cut", "changed", "delayed", "kept"), None),
    **dict.fromkeys(("own_phases", "entering", "acting_rule", "queue"), None),
    **dict.fromkeys(("exiting", "needs_rule_check"), False),
}


class Run(Configuration):
    """One machine's active states, state objects, clock and queue. `make_run` makes one."""

    __slots__ = (*(FIRST_VALUES.keys() - {"stack"}), "program", "owner", "states", "event", "trail")

    program: Program
    owner: Any
    # A state's object is made when it is first needed, and is None until then.
    states: list[StateData]
    # The active leaf of the machine's own region.
    leaf: int
    observers: Observers | None
    debugger: Debugger | None
    # SCXML's `_event`. None if the chart never reads it.
    event: CurrentEvent | None

    # Game time is `epoch + now`. The current step takes place `late` seconds before `now`.
    epoch: float
    now: float
    late: float
    # Until `due`, nothing falls due. It may be too early, and zero has it worked out afresh.
    due: float
    # The same, but BUSY during a step, so that a frame tests both at once.
    quiet_until: float
    # In a timed step, the seconds at the frame's end that the states it ends are not given.
    cut: float | None
    # The frame's `dt` while it tests its rules, if any of them needs it.
    rules_dt: float
    # For an agenda, the states below which something has been entered or resumed.
    changed: list[int] | None
    # When each ends: by a rule's position in the chart, or by a state and its tree's row.
    cooldowns: dict[int | tuple[int, int], float]
    delayed: DelayedEvents | None
    kept: KeptEvents | None
    # The machine's own phase methods that are running, and whether each has run its phase.
    own_phases: dict[str, bool] | None

    # Whether the step under way is running exit or pause hooks.
    exiting: bool
    # The state whose `enter` is running, if its entry has more to it; the rule whose action is.
    entering: int | None
    acting_rule: Rule[int] | None
    # Whether something has happened since the eager and `always` rules were tested.
    needs_rule_check: bool
    # None while no request or event is pending, so that an exit need not look for stale ones.
    queue: Queue | None
    # The targets of this call's transitions so far. None while no other step can follow,
    # so that a single transition skips both the loop check and the queue.
    trail: list[int] | None

    @property
    def busy(self) -> bool:
        """Whether a step is under way."""
        return self.quiet_until is BUSY

    @busy.setter
    def busy(self, is_busy: bool) -> None:
        self.quiet_until = BUSY if is_busy else self.due

    def forget_due(self) -> None:
        """Have the next frame work out what is due."""
        self.due = 0.0
        if self.quiet_until is not BUSY:
            self.quiet_until = 0.0

    @property
    def leaves(self) -> tuple[int, ...]:
        """The active leaf of each region."""
        return (self.leaf,)

    def leaf_of(self, region: int) -> int:
        return getattr(self, self.program.slots.leaf[region]) if region else self.leaf

    def set_leaf(self, region: int, leaf: int) -> None:
        setattr(self, self.program.slots.leaf[region], leaf)

    def set_leaves(self, leaves: Sequence[int]) -> None:
        self.leaf = leaves[0]
        for region in range(1, len(leaves)):
            self.set_leaf(region, leaves[region])

    def owed(self, index: int) -> float:
        """The seconds of this frame that a state in that place has yet to be given."""
        seconds: float = getattr(self, self.program.slots.owed[index])
        return seconds

    def set_owed(self, index: int, seconds: float) -> None:
        """For that place, and the deeper ones of its region."""
        for name in self.program.slots.owed_from(index):
            setattr(self, name, seconds)

    def delayed_in_order(self) -> Sequence[Delayed]:
        return self.delayed.in_order() if self.delayed else ()

    def kept_in_order(self) -> Sequence[Kept]:
        return [*self.kept.values()] if self.kept else ()

    def start_cooldown(self, key: int | tuple[int, int], until: float) -> None:
        if self.cooldowns is NO_COOLDOWNS:
            self.cooldowns = {}
        self.cooldowns[key] = until

    def trace(self, step: TracedStep, subject: object) -> None:
        for tracer in self.program.tracers:
            tracer(self.states[ROOT], step, subject)

    def adopt(self, state: StateData, index: int) -> None:
        """Set up a new object as that state's. Compiled code has this written out."""
        self.states[index] = state
        if name := self.program.slots.state.get(index):
            setattr(self, name, state)
        state.owner = self.owner
        state._mv_run = self
        state._mv_index = index
        state._mv_since = state._mv_lead = 0.0
        state._mv_came_from = state._mv_previous = state._mv_args = state._mv_script = None
        state._mv_timers = ()

    def state(self, index: int) -> Any:
        """That state's object, made if need be."""
        state: StateData | None = self.states[index]
        if state is None:
            cls: Any = self.nodes[index].cls
            self.adopt(state := cls.__new__(cls), index)
            if cls.__init__ is not object.__init__:
                try:
                    state._mv_initialise()
                except BaseException:
                    self.forget_state(index)
                    raise
        return state

    def look_at(self, index: int) -> Any:
        """As `state`, for the game. A snapshot leaves out one that is as `__init__` made it."""
        if (state := self.states[index]) is None:
            state = self.state(index)
            if type(state).__init__ is not object.__init__:
                state._mv_came_from = contents_of(state)
        return state

    def forget_state(self, index: int) -> None:
        self.states[index] = None  # type: ignore[call-overload]

    def call(self, node: Node, name: str, *args: object) -> Any:
        """Call a hook that the state is known to have."""
        hook, state = node.hooks[name], self.states[node.index]
        method = getattr(self.owner if hook.on_owner else state, hook.attribute)
        args = args[: hook.arity]
        return method(state, *args) if hook.takes_state else method(*args)

    def elapsed(self, index: int) -> float:
        if self.is_active(index):
            return snap(self.now - self.states[index]._mv_since)
        push = self.pauser(index)
        return snap(push.time - self.states[index]._mv_since) if push else 0.0


def contents_of(state: StateData) -> bytes | None:
    """Equal for as long as none of its own values changes. None if that cannot be told."""
    import io
    import pickle

    owned = getattr(state.owner, "__dict__", {}).values()
    others = {id(each) for each in (state.owner, *owned) if not isinstance(each, int | float | str)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            is_apart = id(value) in others or isinstance(value, StateData) or callable(value)
            return id(value) if is_apart and value is not None else None

    try:
        slots = object.__getstate__(state)[1]  # type: ignore[index]
        own = {name: value for name, value in slots.items() if not name.startswith("_mv_")}
        Pickler(stream := io.BytesIO()).dump((vars(state), own))
    except Exception:
        return None
    return stream.getvalue()


def run_class(program: Program) -> type[Run]:
    """The subclass with the slots that the program's compiled code reads."""
    slots = program.slots
    members = {
        "__slots__": (*slots.leaf[1:], *slots.every_owed, *slots.state.values()),
        **{"chart": program.chart, "nodes": program.chart.nodes},
        slots.quiet_until: vars(Run)["quiet_until"],
    }
    if slots.leaf[1:]:
        members["leaves"] = property(attrgetter(*slots.leaf))
    return type("Run", (Run,), members)


def make_run(program: Program, owner: Any, machine: StateData) -> Run:
    run: Run = program.make_run(machine, owner)
    return run
