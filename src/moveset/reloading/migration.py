"""Migrating a live machine to a new program, in place.

It is a snapshot of the old program that is restored on the new one, so states, timers and
cooldowns are matched as they are for a saved game. Unlike a restore, it keeps the state objects,
their values and their running scripts, and removed states exit.
"""

import warnings
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import CodeType, GeneratorType
from typing import Any

from moveset.chart.model import ROOT
from moveset.chart.plan import Entry
from moveset.chart.rule import Rule
from moveset.engine.children import call_resume, enter_children, queue_finishes
from moveset.engine.configuration import STOPPED
from moveset.engine.instance import Finish, Queue, Run, Script, StateData, Variables, make_run
from moveset.engine.listeners import notify_of_jump
from moveset.engine.pending import Event
from moveset.engine.program import Program
from moveset.engine.scripts import close_script
from moveset.engine.stack import unpause
from moveset.engine.steps import perform
from moveset.engine.transition import NO_PAYLOAD, Transition
from moveset.errors import MovesetWarning
from moveset.reloading.report import Inventory
from moveset.snapshots.layout import Layout, PathIndex, TreeLoader, layout_of, unpacked
from moveset.snapshots.reading import RestorePlan
from moveset.snapshots.restoring import install
from moveset.snapshots.saving import describe


@dataclass
class Edit:
    """What a source knows of its edit, that the charts do not show. `apply` may add to it."""

    # Gives the live classes and functions their new definitions.
    apply: Callable[[], object]
    # Whether it runs no hook and may be applied twice, so that garbage can do no harm.
    is_minor: bool = False
    before: Inventory = field(default_factory=dict)
    after: Inventory = field(default_factory=dict)
    # By id, the old code of the definitions that were edited.
    edited_code: Mapping[int, CodeType] = field(default_factory=dict)
    # Whether a function was edited, or reads something that was.
    is_stale: Callable[[object], bool] = lambda _: False
    # Classes that the source no longer has. Their live machines go on as they were.
    dropped: Collection[type] = ()
    # What the game had made or copied, and keeps.
    unreached: list[str] = field(default_factory=list)


class Migration:
    """Call `exit_removed`, `switch_program` and `enter_missing`, in that order.

    Making one changes nothing, and raises SnapshotError if the new program does not fit.
    """

    def __init__(self, run: Run, program: Program, edit: Edit) -> None:
        self._run, self._program, self._edit = run, program, edit
        old, new = layout_of(run.program), layout_of(program)
        self._paths, self._indices = old.paths, PathIndex(new, dict.fromkeys(_lost_paths(old, new)))
        self._removed = self._states_that_must_exit()
        # These are filled by `exit_removed`.
        self._exited_leaf: type | None = None
        self._resumed: list[int] = []
        self.exited: list[str] = []
        self.restarted: list[str] = []
        # New times are read by `_check`, since after an exit it is too late to refuse.
        self._times: dict[Rule[int], float] = {}
        self._check(data := self._describe())
        # A state that an exception left childless stays so.
        self._childless = {path for path, state in data["entered"].items() if "childless" in state}

    @property
    def runs_hooks(self) -> bool:
        return not self._removed.isdisjoint(self._entered()) or any(self._stale_scripts())

    def exit_removed(self) -> None:
        """On the old program: exit the removed states, and close the scripts that changed."""
        run = self._run
        if not self.runs_hooks:
            return
        leaves = (run.nodes[leaf].cls for leaf in run.active_leaves() if leaf in self._removed)
        self._exited_leaf = next(leaves, None)
        self.exited = [
            run.chart.title(index) for index in self._entered() if index in self._removed
        ]
        run.busy = run.exiting = True
        # Every step is taken, last first, even if a hook raises.
        with ExitStack() as steps:
            steps.callback(self._keep_events)
            for push in run.stack:
                steps.callback(self._exit_paused, push.top)
            steps.callback(self._exit_active, ROOT, self._resumed)
            for index in self._stale_scripts():
                self.restarted.append(run.chart.title(index))
                steps.callback(_restart_script, run, index)

    def switch_program(self) -> None:
        """Put the machine on the new program. No hook runs."""
        run, program, find = self._run, self._program, self._indices
        with warnings.catch_warnings(action="ignore", category=MovesetWarning):
            plan = self._plan(self._describe())  # `_check` has given the warnings.
        plan.childless = ()
        objects, scripts, arguments = {}, {}, {}
        for old, state in enumerate(run.states):
            if state is None:
                continue
            if (index := find[self._paths[old]]) is None:
                _detach(run, state)
                continue
            # A subclass may have begun, or ceased, to replace this state.
            if type(state) is not (cls := program.chart.nodes[index].cls):
                state.__class__ = cls
            objects[index] = state
            if state._mv_script is not None and "script" in program.chart.nodes[index].hooks:
                scripts[index], state._mv_script = state._mv_script, None
            if not plan.layout.states[index].parameters:
                arguments[index] = state._mv_args

        # The old one is left stopped, so a frame that is under way ends when its hook returns.
        old_run, run = run, make_run(program, _owner_in(program, run.owner), objects[ROOT])
        old_run.set_leaves([STOPPED] * len(old_run.leaves))
        old_run.forget_due()
        for index, state in objects.items():
            run.adopt(state, index)
        self._run = run
        try:
            install(run, plan, objects)
        finally:
            run.observers, run.debugger = old_run.observers, old_run.debugger
        if run.observers is not None:
            run.observers.leaves = run.leaves
        for index, script in scripts.items():
            objects[index]._mv_script = script
        for index, given in arguments.items():
            objects[index]._mv_args = given

    def enter_missing(self) -> None:
        """On the new program: carry trees over, resume states, and enter missing children."""
        if self._run.program is not self._program:
            return  # `switch_program` has raised.
        try:
            for index, tree in self._indices.layout.trees.items():
                script = getattr(self._run.states[index], "_mv_script", None)
                if script and script.steps:
                    if script.steps.follow(script.state, tree):
                        self.restarted.append(self._run.chart.title(index))
                    script.wake = script.steps.wake
            if self.exited or self._run.queue or self._lacking_children():
                perform(self._run, self._enter, None)
        finally:
            if self._run.debugger is not None:
                self._run.debugger.on_reload()

    def _states_that_must_exit(self) -> set[int]:
        """Those that are removed, and those whose parent has begun or ceased to be parallel."""
        nodes, removed = self._program.chart.nodes, set[int]()
        for node in self._run.nodes:
            index = self._indices[self._paths[node.index]]
            if index is None or node.index in removed:
                removed.update(range(node.index, node.end))
            elif nodes[index].options.parallel != node.options.parallel:
                removed.update(range(node.index + 1, node.end))
        return removed

    def _entered(self) -> list[int]:
        """The states that are active or paused."""
        run = self._run
        return [node.index for node in run.active()] + [i for p in run.stack for i in p.paused]

    def _stale_scripts(self) -> Iterator[int]:
        """Scripts whose code was edited, and scripts or trees that their states no longer have."""
        layout = self._indices.layout
        for index in self._entered():
            steps = getattr(self._run.states[index]._mv_script, "steps", None)
            if steps is None or (new := self._new_index(index)) is None:
                continue
            is_script = isinstance(steps, Generator)
            is_stale = not layout.states[new].is_scripted or (new in layout.trees) == is_script
            while not is_stale and isinstance(steps, GeneratorType):
                is_stale, steps = id(steps.gi_code) in self._edit.edited_code, steps.gi_yieldfrom
            if is_stale:
                yield index

    def _check(self, data: dict[str, Any]) -> None:
        if self._removed.isdisjoint(self._entered()):
            self._plan(data)
            return
        # What the exits will leave of the stack is not known yet, so try each level alone.
        run = self._run
        data = {
            key: value for key, value in data.items() if key not in ("pushes", "delayed", "queued")
        }
        active = tuple(node.index for node in run.active())
        for states, now in ((active, run.now), *((p.paused, p.time) for p in run.stack)):
            paths = [self._paths[index] for index in states if index not in self._removed]
            self._plan(data | {"active": paths, "now": now})

    def _describe(self) -> dict[str, Any]:
        run = self._run
        data = describe(run, unpacked, None)
        for index, state in enumerate(run.states):
            # A snapshot has only the arguments that the old chart reads. The new may read more.
            if state is not None and state._mv_args is not None:
                data["arguments"].setdefault(self._paths[index], state._mv_args)
        if "delayed" in data:
            # Without those of the states that `exit_removed` has just exited.
            data["delayed"] = [e for e in data["delayed"] if e.get("state", "") in data["entered"]]
        for each in layout_of(run.program).states:
            if (rules := each.timers) and (record := data["entered"].get(each.path)):
                # A time whose function has changed is left out, so that it is read again.
                record["timers"] = [
                    timer
                    for timer, rule in zip(record["timers"], rules.values(), strict=True)
                    if timer[2] is None
                    or not self._edit.is_stale(getattr(rule.seconds, "call", None))
                ]
        return data

    def _plan(self, data: dict[str, Any]) -> RestorePlan:
        program = self._program
        blank = make_run(program, _owner_in(program, self._run.owner), StateData())
        return RestorePlan(blank, data, self._indices, unpacked, TreeLoader(), self._times)

    def _exit_active(self, parent: int, resumed: list[int]) -> None:
        """Exit the removed states below `parent`. What one held paused takes its place."""
        run = self._run
        removed = (node for node in reversed(run.active(parent)) if node.index in self._removed)
        top = next((node for node in removed if node.parent not in self._removed), None)
        if top is None:
            return
        try:
            run.program.exits[run.leaf_of(top.region), top.index, False](run)
        finally:
            # After an exception it may still be active, with one descendant fewer.
            if not run.is_active(top.index) and (push := unpause(run, top.index)):
                resumed += push.paused
                queue_finishes(run, push)
            self._exit_active(parent, resumed)

    def _exit_paused(self, top: int) -> None:
        run = self._run
        push = next((push for push in run.stack if push.top == top), None)
        if push is None:
            return
        parent = run.nodes[top].parent
        while push.target in self._removed:
            push.target = run.nodes[push.target].parent
        if self._removed.isdisjoint(push.paused):
            return
        # They exit as if they were active, and as of the push, since their clocks stand there.
        leaves, run.late = run.leaves, run.now - push.time
        for index in push.paused:
            run.set_leaf(run.nodes[index].region, index)
        try:
            self._exit_active(parent, [])
        finally:
            push.paused = tuple(node.index for node in run.active(parent)[1:])
            push.finishes = tuple(f for f in push.finishes if f[0] in push.paused)
            run.set_leaves(leaves)
            run.late = 0.0

    def _keep_events(self) -> None:
        """Other requests are for states of the old chart, and are dropped."""
        run = self._run
        waiting = (request for request in run.queue or () if run.is_active(request.requester))
        run.queue = Queue((r, False) for r in waiting if isinstance(r.step, Event | Finish))
        run.busy = run.exiting = False

    def _new_index(self, old: int) -> int | None:
        return None if old in self._removed else self._indices[self._paths[old]]

    def _lacking_children(self) -> list[int]:
        run, paths = self._run, self._indices.layout.paths
        lacking = (node.index for node in run.active() if run.lacks_child(node))
        return [index for index in lacking if paths[index] not in self._childless]

    def _enter(self, run: Run, _: None) -> bool:
        for index in map(self._new_index, self._resumed):
            if index is not None and run.is_active(index):
                call_resume(run, run.nodes[index])
        childless = self._lacking_children()
        if run.kept and (childless or self._resumed):
            run.kept.renew()  # As after any transition, kept events are offered again.
        for index in childless:
            transition = Transition("go", (index,), "reload")
            enter_children(run, Entry(index), transition, NO_PAYLOAD, None)
        run.needs_rule_check = True
        if run.observers is not None:
            left = self._exited_leaf
            notify_of_jump(run, "reload", always=left is not None, left=left)
        return True


def _lost_paths(old: Layout, new: Layout) -> Iterator[str]:
    """Those that are removed, and those with a new class that the old object cannot take."""
    for before, path in enumerate(old.paths):
        index = new.indices.get(path)
        if index is None or old.states[before].slots != new.states[index].slots:
            yield path


def _owner_in(program: Program, owner: object) -> object:
    """A machine with no owner needs one once its chart has variables."""
    variables = program.chart.variables
    return Variables(**variables) if owner is None and variables else owner


def _restart_script(run: Run, index: int) -> None:
    state = run.states[index]
    try:
        close_script(state)
    finally:
        state._mv_script = Script(state)


def _detach(run: Run, state: StateData) -> None:
    """The game may still hold a removed state's object. It behaves as one that is not active."""
    detached = state._mv_run = make_run(run.program, run.owner, StateData())
    detached.states[ROOT], detached.states[state._mv_index] = run.states[ROOT], state
