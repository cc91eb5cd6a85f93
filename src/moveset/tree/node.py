"""`Node`: what all nodes have in common, and the checks of their arguments."""

import copy
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator
from types import MethodType
from typing import Any, ClassVar

from moveset.authoring.signatures import never_runs, takes
from moveset.authoring.state import State
from moveset.chart.expression import Expression
from moveset.chart.identity import digest_of
from moveset.chart.rule import parse_time
from moveset.engine import scripts
from moveset.engine.clock import duration
from moveset.errors import DefinitionError, Place, RequestError, caller, warn
from moveset.snapshots.checks import read_deadline, read_flag
from moveset.snapshots.layout import TreeLoader
from moveset.tree.expressions import OfOwner, TreeExpression
from moveset.tree.in_state import InState
from moveset.tree.matching import match_rows
from moveset.tree.progress import Progress, Status, Task
from moveset.tree.saving import load_progress

Seconds = float | str | Callable[[Any], float]
_PLAIN_RESULTS = frozenset((bool, int, float, Status))


class Node:
    """A tree, or any part of one. It is a definition, which any number of owners can share."""

    # The fields of its `Task` that a snapshot holds while it runs.
    _saved: tuple[str, ...] = ()
    # Whether its children are steps, whose order matters, and whether they all run at once.
    _runs_in_order: bool = False
    _runs_all_children: ClassVar[bool] = False
    _acts: ClassVar[bool] = False
    _takes_dt: bool = False
    _is_timed: ClassVar[bool] = False
    _cools_down: ClassVar[bool] = False
    # For a node that draws by chance: the function that gives the owner's generator.
    _using: OfOwner | None = None
    # For a node that makes a request.
    _verb: ClassVar[str] = ""
    _target: object = None
    # An old pickle has neither.
    _place: Place | None = None
    _saved_outline: str | None = None

    def __init__(self, label: str, *children: "Node") -> None:
        for child in children:
            if not isinstance(child, Node):
                fix = "\nWrap a function in Action(...) or Condition(...)."
                if isinstance(child, list | tuple):
                    fix = "\nGive the children one by one, or put * before the list."
                if isinstance(child, scripts.Wait | scripts.Until):
                    kind = type(child).__name__
                    problem = f"was given {kind.lower()}(...), which is for a script to yield."
                    raise self._error(f"{problem}\nThe node is moveset.tree.{kind}.")
                raise self._error(f"was given {child!r}, which is not a node.{fix}")
        # An expression may span lines, and an outline has one line for each node.
        self._label = " ".join(line.strip() for line in label.splitlines())
        self._children = children
        self._place = caller()

    def __str__(self) -> str:
        return "\n".join("  " * depth + label for depth, label in self._rows())

    def __repr__(self) -> str:
        return f"<{self._label}>"

    def _identity(self) -> str:
        """Its outline as a save has it, with what tells one lambda from another."""
        if self._saved_outline is None:
            self._saved_outline = "\n".join(
                "  " * depth + node._label + "".join(map(digest_of, node._evaluators()))
                for depth, node in self._walk()
            )
        return self._saved_outline

    def _as_edited(self, current: Callable[[Any], Any]) -> "Node":
        """After a reload: this tree, with each part of it that has been replaced."""
        if (edited := current(self)) is self:
            children = tuple(child._as_edited(current) for child in self._children)
            if children != self._children:
                edited = copy.copy(self)
                edited._children, edited._saved_outline = children, None
        return edited  # type: ignore[no-any-return]

    def _bind(self, task: Task, progress: Progress) -> None:
        """Prepare `task` for its owner. Raises if this node does not suit that, or the state."""
        if type(self)._tick is Node._tick:
            fix = "For a node of your own, give a function to Action or Condition."
            raise self._error(f"is not one of the kinds of node.\n{fix}")
        functions = (self._using,) if self._using else self._evaluators()
        task.functions = [_bound(each, progress) for each in functions]

    def _tick(self, task: Task, progress: Progress) -> Status:
        """Run this node for one owner, whose progress in it belongs in `task`."""
        raise NotImplementedError

    def _blank_machine(self, owner: object) -> Any:
        """For a node that saves a `machine`: one to restore into."""
        raise NotImplementedError

    def _as_script(self, owner: object) -> InState:
        return InState(self, owner)

    def _load(self, owner: object, data: Any, title: str, loader: TreeLoader) -> InState | None:
        """The saved progress of a state's tree, or None if that must start again."""
        progress = InState(self, owner)
        progress.has_started = read_flag(data["started"])
        return progress if load_progress(progress, data, title, loader) else None

    def _load_cooldowns(
        self, outline: object, saved: Any, is_trial: bool = False
    ) -> dict[int, float]:
        """By today's row, when each cooldown ends. One that matches no node is forgotten."""
        rows = match_rows(outline, self)
        ends = {int(row): read_deadline(until) for row, until in saved.items()}
        taken = {*rows.values()}
        others = (n for r, (_, n) in enumerate(self._walk()) if r not in taken)
        is_lost = not is_trial and ends.keys() - rows.keys()
        if is_lost and any(node._cools_down for node in others):
            warn("A Cooldown is forgotten, since no single node matches it now.", caller())
        return {rows[row]: until for row, until in ends.items() if row in rows}

    def _walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        yield depth, self
        for child in self._children:
            yield from child._walk(depth + 1)

    def _rows(self) -> list[tuple[int, str]]:
        return [(depth, node._label) for depth, node in self._walk()]

    def _requests(self) -> list[tuple[str, object]]:
        """The verb and the target of each of this tree's `Go` and `Push` nodes."""
        return [(node._verb, node._target) for _, node in self._walk() if node._verb]

    def _take_pop(self, task: Task, progress: Progress, pushed: int, result: object) -> bool:
        """Tells a running node of a pop. Returns whether it was waiting for that."""
        return False

    def _fixed_seconds(self, progress: Progress) -> float | None:
        """Its time, if it has one that is not computed."""
        return None

    def _evaluators(self) -> tuple[Callable[..., object] | TreeExpression, ...]:
        """This node's own tests, scores and actions."""
        return ()

    def _code(self) -> Iterator[tuple[str, Callable[..., object] | Expression]]:
        """Each expression and function in the tree, with the kind of its node."""
        for _, node in self._walk():
            for each in node._evaluators():
                code = each.expression if isinstance(each, TreeExpression) else each
                yield type(node).__name__, code

    def _error(self, problem: str) -> DefinitionError:
        return DefinitionError(f"{type(self).__name__} {problem}", caller())

    def _is_true(self, result: object) -> bool:
        """For what a test or an action gave. Raises if it is work that nothing would run."""
        if type(result) in _PLAIN_RESULTS:
            return bool(result)
        if isinstance(result, Node):
            what, fix = f"the node {result!r}", "Put the node in the tree itself."
        elif isinstance(result, scripts.Wait | scripts.Until):
            what, fix = f"{type(result).__name__.lower()}(...)", "Yield it, in an Action."
        elif isinstance(result, Generator):
            what, fix = "a generator", "Give it to an Action, or in one use `yield from`."
        elif isinstance(result, Coroutine | AsyncGenerator):
            what, fix = "an async function's result", "Give an Action a generator."
        elif isinstance(result, MethodType):
            what, fix = f"the method {name_of(result)}", "Call it."
        elif self._acts and isinstance(result, type) and issubclass(result, State):
            what, fix = f"the state {result.__name__}", "Use the node Go."
        else:
            return bool(result)
        problem = f"`{self._label}` returned {what}, which would never run."
        raise RequestError(f"{problem}\n{fix}", self._place)

    def _function(self, function: Callable[..., Any]) -> OfOwner:
        if not callable(function) or not takes(function, "owner"):
            raise self._error(f"needs a function that takes the owner, not {function!r}.")
        if problem := never_runs(function):
            fix = "For work that takes time, give a generator to an Action."
            raise self._error(f"was given {name_of(function)}, which {problem}.\n{fix}")
        return function

    def _evaluator(self, source: OfOwner | str) -> OfOwner | TreeExpression:
        """Checks a test or a score, which is a function of the owner or an expression."""
        if isinstance(source, str):
            return TreeExpression(source, caller())
        return self._function(source)


class Timed(Node):
    """A node with a time: a number, or a function or an expression that is read when it starts."""

    _is_timed, _is_in_frames = True, False

    def __init__(self, seconds: Seconds, *children: Node) -> None:
        self._time: float | OfOwner | TreeExpression
        self._place, written = caller(), name_of(seconds)
        if isinstance(seconds, str):
            # The rate is that of the state which runs the tree, so here it is left at 1.
            time, _ = parse_time(seconds, self._place, 1)
            self._is_in_frames = str(time) != seconds.strip()
            self._time = time if isinstance(time, float) else self._evaluator(time.text)
        elif callable(seconds):
            self._time = self._function(seconds)
        else:
            try:
                self._time = self._checked(seconds)
            except RequestError as error:
                raise DefinitionError(error.problem, error.place) from None
            written = f"{self._time:g}"
        super().__init__(f"{type(self).__name__} {written}", *children)

    def _evaluators(self) -> tuple[OfOwner | TreeExpression, ...]:
        return () if isinstance(self._time, float) else (self._time,)

    def _fixed_seconds(self, progress: Progress) -> float | None:
        rate = progress.fps if self._is_in_frames else 1.0
        return self._time / rate if isinstance(self._time, float) else None

    def _seconds(self, task: Task, progress: Progress) -> float:
        if not isinstance(time := self._time, float):
            time = self._checked(task.functions[0](task.owner))
        return time / progress.fps if self._is_in_frames else time

    def _checked(self, seconds: object) -> float:
        return duration(seconds, f"The time of a {type(self).__name__}", self._place)


def _bound(code: Callable[..., Any] | TreeExpression, progress: Progress) -> Any:
    """As a function of the owner. A method of the state, or of one above, gets that state."""
    if isinstance(code, TreeExpression):
        return MethodType(code.evaluate, progress)
    state = None if isinstance(code, staticmethod) else progress.state
    name = name_of(code)
    while state is not None:
        if any(vars(cls).get(name) is code for cls in type(state).__mro__):
            return lambda _owner, *args: getattr(state, name)(*args)
        state = state.parent
    return code


def name_of(thing: object) -> str:
    return thing if isinstance(thing, str) else getattr(thing, "__name__", type(thing).__name__)
