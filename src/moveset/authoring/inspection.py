"""Reading a state's class for its hooks and handlers, and for mistakes in them."""

from collections.abc import Callable, Hashable, Iterator
from inspect import (
    Signature,
    getattr_static,
    isasyncgenfunction,
    iscoroutinefunction,
    isgeneratorfunction,
    signature,
    unwrap,
)
from typing import Any, NamedTuple

from moveset.authoring.declaration import declaration_of, is_state_class
from moveset.authoring.marks import arity_of, takes
from moveset.chart.model import Hook
from moveset.errors import DefinitionError, place_of, warn

# What each hook takes after `self`. `enter` chooses for itself.
_PARAMETERS = {
    "update": ("dt",),
    "late_update": ("dt",),
    "exit": (),
    "pause": (),
    "resume": (),
    "can_exit": (),
    "child_finished": ("child",),
    "script": (),
}
HOOKS = frozenset({"enter", "rules", "tree", *_PARAMETERS})
STATE_NAMES = frozenset(
    {"owner", "parent", "machine", "elapsed", "came_from", "current", "previous", "is_in"}
    | {"go", "force", "set", "revert", "push", "pop", "send", "finish"}
)
MACHINE_NAMES = frozenset(
    {"start", "stop", "running", "call", "active", "leaves", "listen", "snapshot", "restore"}
)
_FRAME = ("update", "late_update")
# Words that happen to be one slip away from a hook.
_ORDINARY = frozenset({"rule", "pase", "ruse", "rues", "scrip", "tee", "ree", "tre", "ext", "eit"})


class Findings(NamedTuple):
    hooks: dict[str, Hook]
    handlers: list[tuple[tuple[Hashable, ...], Hook]]
    signature: Signature | None


def examine(cls: type, title: str) -> Findings:
    is_machine = hasattr(cls, "_mv_nested")
    members = dict(_members(cls))
    hooks = {}
    if not is_machine:
        _check_init(cls, title)
    for name, member in members.items():
        _check(cls, title, name, member, is_machine)
        if _is_method(member) and not name.startswith("_") and name not in ("rules", "tree"):
            hooks[name] = Hook(name)
    if members.get("tree") is not None:
        if "script" in hooks or not hasattr(members["tree"], "_as_script"):
            problem = (
                "has both a script and a tree" if "script" in hooks else "has a tree that is none"
            )
            mend = (
                "`tree` is reserved for a node from moveset.tree, which takes the script's place."
            )
            raise DefinitionError(f"{title} {problem}.\n{mend}", declaration_of(cls).place)
        hooks["script"] = Hook("tree")
    # An override that is not marked again goes on handling its base's events.
    marked = {
        n: m._mv_events for n, m in _members(cls) if _is_method(m) and hasattr(m, "_mv_events")
    }
    handlers = [
        (events, Hook(name, arity=arity_of(_bound(cls, members[name]), skipped=0)))
        for name, events in marked.items()
        if _is_method(members[name])
    ]
    declared = _plain_signature(_bound(cls, members["enter"])) if "enter" in hooks else None
    return Findings(hooks, handlers, declared)


def _members(cls: type) -> Iterator[tuple[str, Any]]:
    """What users wrote in the class and its bases, the most basic first."""
    for base in cls.__mro__[::-1]:
        if base.__module__.startswith(("moveset.authoring.", "moveset.engine.")) or base is object:
            continue
        for name, member in vars(base).items():
            if not name.startswith(("__", "_mv_")) and not hasattr(member, "_mv_generated"):
                yield name, member


def _is_method(member: object) -> bool:
    return (callable(member) or isinstance(member, classmethod)) and not isinstance(member, type)


def _bound(cls: type, member: Any) -> Callable[..., Any]:
    """The method as an instance would have it, for its signature."""
    method: Callable[..., Any] = member.__get__(cls, cls) if hasattr(member, "__get__") else member
    return method


def _plain_signature(method: Callable[..., Any]) -> Signature:
    return signature(method).replace(return_annotation=Signature.empty)


def _check_init(cls: Any, title: str) -> None:
    if cls.__init__ is not object.__init__ and not takes(cls.__init__, cls):
        problem = f"{title}.__init__ requires arguments.\nTake them in enter, or from the owner."
        raise DefinitionError(problem, place_of(cls.__init__, declaration_of(cls).place))


def _check(cls: type, title: str, name: str, member: Any, is_machine: bool) -> None:
    place = place_of(getattr(member, "__func__", member), declaration_of(cls).place)

    def refuse(problem: str) -> DefinitionError:
        return DefinitionError(f"{title}.{name} {problem}", place)

    if name in STATE_NAMES or (is_machine and name in MACHINE_NAMES):
        raise refuse("hides a name that Moveset reserves.\nRename it.")
    if is_machine and name in _FRAME:
        raise refuse("would replace the machine's frame.\nPut it on a parent state of the others.")
    if name in HOOKS and getattr_static(cls, name) is not member:
        raise refuse("is hidden by State's own.\nList its class before State among the bases.")
    if name == "rules":
        if not isinstance(member, classmethod):
            raise refuse("must be a class method.\nWrite @classmethod above def rules(cls, at).")
    elif name in HOOKS and name != "tree":
        if not _is_method(member) or is_state_class(member):
            raise refuse("is the name of a hook, but is not a method.\nRename it.")
        if problem := _misshapen(name, _bound(cls, member)):
            raise refuse(problem)
    elif _is_method(member) and not hasattr(member, "_mv_events") and (meant := _meant(name)):
        warn(
            f"{title}.{name} is not a hook, so it is never called.\nDid you mean {meant!r}?", place
        )


def _misshapen(name: str, method: Callable[..., Any]) -> str | None:
    if iscoroutinefunction(method) or isasyncgenfunction(method):
        return "is async, and would never run.\nFor work that takes time, write a script."
    if name != "script" and isgeneratorfunction(unwrap(method)):
        return "yields, and so would never run.\nFor work that takes time, write a script."
    parameters = _PARAMETERS.get(name)
    try:
        declared = signature(method)
        if parameters is not None:
            declared.bind(*parameters)
    except (TypeError, ValueError):
        wanted = ", ".join(("self", *(parameters or ())))
        return f"has the wrong parameters.\nWrite def {name}({wanted})."
    return None


def _meant(name: str) -> str | None:
    """The hook that a method's name is a slip for: a letter dropped, doubled or swapped."""
    word = name.casefold().replace("_", "")
    if name.startswith("_") or word in _ORDINARY:
        return None
    for hook in sorted(HOOKS - {"tree"}):
        plain = hook.replace("_", "")
        if word in (plain, f"on{plain}") or (
            abs(len(word) - len(plain)) < 2 and word in _slips(plain)
        ):
            return hook
    return None


def _slips(word: str) -> Iterator[str]:
    for at in range(len(word)):
        yield word[:at] + word[at + 1 :]
        yield word[: at + 1] + word[at:]
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
