"""Hooks that are methods of the owner, for states that have no class of their own."""

from dataclasses import replace
from inspect import Signature, getattr_static, signature

from moveset.authoring.declaration import declaration_of
from moveset.chart.arguments import arity
from moveset.chart.model import ROOT, Chart, Hook, Node
from moveset.chart.validation import validate
from moveset.errors import DefinitionError, closest, place_of, warn

OWNER_HOOKS = ("enter", "update", "late_update", "exit")


def spelling(name: str) -> str:
    """What `on_enter_move_walk`, `onEnterMoveWalk` and the like have in common."""
    return "".join(letter for letter in name.casefold() if letter.isalnum())


def uses_owner_methods(chart: Chart) -> bool:
    return any(declaration_of(node.cls).imported for node in chart.nodes)


def bind_owner(chart: Chart, owner: type) -> Chart:
    """The chart with the hooks that owners of that class have."""
    imported = declaration_of(chart.nodes[ROOT].cls).imported
    start = f"{spelling(imported.prefix) if imported else ''}on"
    stems = tuple(start + spelling(hook) for hook in OWNER_HOOKS)
    methods: dict[str, list[str]] = {}
    for name in dir(owner):
        is_hook = not name.startswith("_") and spelling(name).startswith(stems)
        if is_hook and callable(getattr(owner, name, None)):
            methods.setdefault(spelling(name), []).append(name)
    if not methods:
        return chart
    paths = [""]
    for node in chart.nodes[1:]:
        paths.append(paths[node.parent] + spelling(node.name))
    nodes = list(chart.nodes)
    users: dict[str, Node] = {}
    for node in chart.nodes[1:]:
        for hook, stem in zip(OWNER_HOOKS, stems, strict=True):
            key = stem + paths[node.index]
            if key in methods and declaration_of(node.cls).imported:
                _check_unique(chart, owner, methods[key], users.setdefault(key, node), node)
                if hook not in node.hooks:
                    nodes[node.index] = _with_hook(nodes[node.index], hook, owner, methods[key][0])
    for key in methods.keys() - users.keys():
        _warn_if_near(chart, owner, methods[key][0], key, stems, paths)
    bound = replace(chart, nodes=tuple(nodes))
    validate(bound)
    return bound


def _with_hook(node: Node, hook: str, owner: type, attribute: str) -> Node:
    method = getattr(owner, attribute)
    has_self = not isinstance(getattr_static(owner, attribute), staticmethod | classmethod)
    parameters = list(signature(method).parameters.values())
    positional = arity(Signature(parameters))
    takes_state = bool(node.children) and (positional is None or positional > has_self)
    for _ in range(has_self + takes_state):
        if parameters and parameters[0].kind <= parameters[0].POSITIONAL_OR_KEYWORD:
            del parameters[0]
    takes = Signature(parameters)
    imported = declaration_of(node.cls).imported
    assert imported is not None
    if hook == "enter" and imported.parameters is None:
        # The method says what the state takes. One that takes nothing ignores what is sent.
        if parameters:
            node = replace(node, signature=takes)
    else:
        given = (
            list(imported.parameters.parameters) if hook == "enter" and imported.parameters else []
        )
        given += ["dt"] if hook.endswith("update") else []
        try:
            takes.bind(*given[: arity(takes)])
        except TypeError:
            wanted = ", ".join(["self", *(["state"] if node.children else []), *given])
            problem = (
                f"{owner.__name__}.{attribute} takes too much.\nWrite def {attribute}({wanted})."
            )
            raise DefinitionError(problem, place_of(method, node.place)) from None
    found = Hook(attribute, on_owner=True, takes_state=takes_state, arity=arity(takes))
    return replace(node, hooks={**node.hooks, hook: found})


def _check_unique(chart: Chart, owner: type, names: list[str], first: Node, node: Node) -> None:
    method = f"{owner.__name__}.{names[0]}"
    if len(names) > 1:
        problem = (
            f"{method} and {names[1]} are the same hook of {chart.title(node.index)}.\nKeep one."
        )
    elif first is not node:
        states = f"{chart.title(first.index)} or to {chart.title(node.index)}"
        problem = f"{method} could belong to {states}.\nRename one of these states."
    else:
        return
    raise DefinitionError(problem, place_of(getattr(owner, names[0]), node.place))


def _warn_if_near(
    chart: Chart, owner: type, name: str, key: str, stems: tuple[str, ...], paths: list[str]
) -> None:
    """Only a near miss is reported: the owner may have methods for other machines."""
    stem = next(stem for stem in stems if key.startswith(stem))
    # A state's own name, with its parents left out, is a likely slip too.
    known = {spelling(node.name): node.index for node in chart.nodes[1:]}
    known |= {path: index for index, path in enumerate(paths) if index != ROOT}
    if match := closest(key.removeprefix(stem), known, cutoff=0.75):
        hook = OWNER_HOOKS[stems.index(stem)]
        meant = "_".join(["on", hook, *map(spelling, chart.path(known[match]))])
        warn(
            f"{owner.__name__}.{name} is no hook of {chart.name}, so it is never called.\n"
            f"Did you mean {meant!r}?",
            place_of(getattr(owner, name), chart.nodes[ROOT].place),
        )
