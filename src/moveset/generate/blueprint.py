"""A chart in one language's words: the identifier of every state, hook, parameter and attribute."""

import inspect
from dataclasses import dataclass, field

from moveset.chart.arguments import named
from moveset.chart.effects import Send
from moveset.chart.model import ROOT, Chart, Node
from moveset.generate.kinds import Kind, Kinds, Type, Variable
from moveset.generate.language import Language
from moveset.generate.names import Name, Scope, distinct_names, name_of

_ZEROS = {Kind.FLOAT: 0.0, Kind.INT: 0, Kind.BOOL: False, Kind.TEXT: "", Kind.ANY: None}


@dataclass(frozen=True, slots=True)
class Parameter:
    text: str
    name: str
    type: str
    default: str | None


@dataclass(frozen=True, slots=True)
class Attribute:
    """Something of the owner's that the chart reads, or sets if it is `assigned`."""

    name: str
    type: str
    assigned: bool
    # The value that a stub starts with, and whether the chart gives it.
    first: str
    is_given: bool


@dataclass(eq=False, slots=True)
class State:
    node: Node
    parent: "State | None"
    dotted: str
    name: Name
    # The names of the state and its ancestors, joined.
    path: Name
    children: list["State"] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    # What its parent has for it, by role; and the owner's methods, by hook.
    members: dict[str, str] = field(default_factory=dict)
    hooks: dict[str, str] = field(default_factory=dict)


class Blueprint:
    def __init__(self, chart: Chart, kinds: Kinds, language: Language, prefix: str) -> None:
        self.chart, self.kinds, self.language = chart, kinds, language
        # What the names of the generated types start with.
        self.prefix = prefix
        self.owner_scope = self.scope(*language.taken_in_owner)
        self.root = State(chart.nodes[ROOT], None, "", Name(()), Name(()))
        self._by_index = {ROOT: self.root}
        for node in chart.nodes:
            self._add_children(self._by_index[node.index])
        self.states = [self[node.index] for node in chart.nodes[1:]]
        self.parents = [state for state in self.states if state.children]
        sent = (effect.event for effect in chart.effects() if isinstance(effect, Send))
        heard = (event for rule in chart.rules for event in rule.events if isinstance(event, str))
        self.events = list(dict.fromkeys((*heard, *sent)))
        read = [variable for variable in kinds.places if variable.state is None]
        self._words = distinct_names(part for variable in read for part in variable.path)
        if not language.joins_fields:
            read = list(dict.fromkeys(Variable(None, variable.path[:1]) for variable in read))
        self.attributes = [self.attribute(variable) for variable in read]

    def __getitem__(self, index: int) -> State:
        return self._by_index[index]

    def scope(self, *reserved: str) -> Scope:
        return Scope(self.language.title, reserved)

    def name(self, text: str) -> Name:
        """The words of an attribute of the owner, or of a field."""
        return self._words.get(text) or name_of(text)

    def attribute(self, variable: Variable) -> Attribute:
        """The owner's attribute for a variable. Fields are joined to its name."""
        language, (kind, optional) = self.language, self.kinds[variable]
        text = str(variable)
        name = sum(map(self.name, variable.path), Name(()))
        place = self.kinds.places.get(variable, self.root.node.place)
        word = self.owner_scope.claim(language.attribute(text, name), repr(text), place)
        first = self.chart.variables.get(text, None if optional else _ZEROS[kind])
        return Attribute(
            word,
            language.type_name(Type(kind, optional)),
            variable in self.kinds.assigned,
            language.literal(first),
            text in self.chart.variables,
        )

    def _add_children(self, parent: State) -> None:
        nodes = [self.chart.nodes[child] for child in parent.node.children]
        names = distinct_names(node.name for node in nodes)
        members = self.scope(*self.language.taken_in_state, f"{self.prefix}Machine")
        for node in nodes:
            name, dotted = names[node.name], self.chart.dotted(node.index)
            state = self._by_index[node.index] = State(
                node, parent, dotted, name, parent.path + name
            )
            holder = repr(dotted) if "." not in node.name else repr(self.chart.path(node.index))
            for role, pattern in self.language.members.items():
                state.members[role] = members.claim(pattern.format(name), holder, node.place)
            for hook, pattern in self.language.hooks.items():
                word = pattern.format(state.path)
                state.hooks[hook] = self.owner_scope.claim(word, holder, node.place)
            state.parameters = self._parameters(node)
            parent.children.append(state)

    def _parameters(self, node: Node) -> list[Parameter]:
        language = self.language
        # A parent's hook gets `state` first.
        scope = self.scope(*language.keywords, *["state"][: len(node.children)])
        found = []
        for text, parameter in named(node).items():
            has_default = parameter.default is not inspect.Parameter.empty
            found.append(
                Parameter(
                    text,
                    scope.claim(language.parameter(text, name_of(text)), repr(text), node.place),
                    language.type_name(self.kinds[Variable(node.index, (text,))]),
                    language.literal(parameter.default) if has_default else None,
                )
            )
        return found
