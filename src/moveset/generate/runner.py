"""What a TypeScript or C# file tells its runner: the states, and the rules in the plan's order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from inspect import Signature

from moveset.chart import limits, plan
from moveset.chart.arguments import named
from moveset.chart.effects import Cancel, Send
from moveset.chart.expression import Expression
from moveset.chart.model import Target, state_of
from moveset.chart.rule import Prefix, Recall, Rule
from moveset.engine import clock
from moveset.generate.blueprint import Blueprint, State
from moveset.generate.expressions import Translator
from moveset.generate.names import distinct_names
from moveset.generate.standalone import Standalone


@dataclass(frozen=True, slots=True)
class RuleCode:
    """The parts of a rule as source code. Those that it lacks are empty."""

    rule: Rule[int]
    caption: str
    source: str
    targets: list[str]
    args: list[str]
    events: list[str]
    prefixes: list[str]
    seconds: str
    guard: str
    action: list[str]
    within: str


class Runner:
    """Everything is translated on making, so `code.refusals` and `code.calls` are complete."""

    limits, clock = limits, clock

    def __init__(self, blueprint: Blueprint, language: Standalone) -> None:
        self._blueprint, self._language = blueprint, language
        self._chart = chart = blueprint.chart
        states, prefix = blueprint.states, blueprint.prefix
        # The members of the enum of states, and the classes of the parents' objects.
        self.ids = self._names(states, "{1.pascal}", ())
        own = [prefix + word for word in ("Machine", "Owner", "State", "Node", "Event", "Runner")]
        self.classes = self._names(blueprint.parents, language.parent_class, own)
        qualified = {index: f"{prefix}State.{word}" for index, word in self.ids.items()}
        self.code = Translator(blueprint, language, qualified)

        polled = [r for level in plan.levels(chart) for own in level.rules.values() for r in own]
        self.polled = self._translated(polled)
        self.on_event = self._translated(plan.offered(chart, "on"))
        self.always = self._translated(plan.offered(chart, "always"))
        self.on_finish = self._translated(plan.offered(chart, "on_finish"))
        self.initials = list(self._initials())
        self.on_enter, self.on_exit = self._effects("on_enter"), self._effects("on_exit")
        self.uses = {feature for feature, is_used in self._features().items() if is_used}

    def event_names(self) -> dict[str, str]:
        """An identifier for each event."""
        scope = self._blueprint.scope(*self._language.taken_in_state)
        place = self._blueprint.root.node.place
        names = distinct_names(self._blueprint.events)
        return {
            event: scope.claim(name.pascal, repr(event), place) for event, name in names.items()
        }

    def is_read(self, state: State) -> bool:
        """Whether an expression may need that state's parameters."""
        return not self._chart.names_read.isdisjoint(named(state.node))

    def _names(self, states: list[State], pattern: str, taken: Iterable[str]) -> dict[int, str]:
        scope, prefix = self._blueprint.scope(*taken), self._blueprint.prefix
        return {
            state.node.index: scope.claim(
                pattern.format(prefix, state.path), repr(state.dotted), state.node.place
            )
            for state in states
        }

    def _target(self, target: Target) -> str:
        if isinstance(target, int):
            return self.code.state(target)
        rest = [self._language.literal(target.deep), *map(self.code.state, target.default)]
        return self.code.call("recall", ", ".join([self.code.state(target.state), *rest]))

    def _initials(self) -> Iterator[tuple[str, list[str]]]:
        for node in self._chart.nodes:
            if node.initial != (() if node.options.parallel else node.children[:1]):
                yield self.code.state(node.index), list(map(self._target, node.initial))

    def _effects(self, when: str) -> dict[int, list[str]]:
        return {
            node.index: list(self.code.statements(effects, node.index, node.place))
            for node in self._chart.nodes
            if (effects := getattr(node, when))
        }

    def _translated(self, rules: list[Rule[int]]) -> list[RuleCode]:
        return [self._rule(rule) for rule in rules]

    def _rule(self, rule: Rule[int]) -> RuleCode:
        code, literal, where = self.code, self._language.literal, (rule.source, rule.place)
        assert isinstance(rule.action, tuple)
        seconds = ""
        if isinstance(rule.seconds, Expression):
            seconds = code.seconds(rule.seconds, *where)
        elif isinstance(rule.seconds, float):
            seconds = self.time(rule.seconds)
        return RuleCode(
            rule,
            self._caption(rule),
            code.state(rule.source),
            list(map(self._target, rule.targets)),
            list(map(literal, self._arguments(rule))),
            [literal(event) for event in rule.events if isinstance(event, str)],
            [literal(event.name) for event in rule.events if isinstance(event, Prefix)],
            seconds,
            code.test(rule.guard, *where) if isinstance(rule.guard, Expression) else "",
            list(code.statements(rule.action, *where)),
            "" if rule.within is None else code.state(rule.within),
        )

    def time(self, seconds: float) -> str:
        """A literal of full precision."""
        return self._language.literal(seconds) if abs(seconds) == clock.NEVER else repr(seconds)

    def _caption(self, rule: Rule[int]) -> str:
        targets = ", ".join(self._chart.dotted(state_of(target)) for target in rule.targets)
        arrow = rule.verb and ("->" if rule.verb == "go" else f"-> {rule.verb}")
        words = (self._chart.dotted(rule.source), arrow, targets, rule.label)
        return " ".join(filter(None, words))

    def _arguments(self, rule: Rule[int]) -> tuple[object, ...]:
        if not rule.kwargs:
            return rule.args
        signature = self._chart.nodes[state_of(rule.targets[0])].signature or Signature()
        bound = signature.bind(*rule.args, **rule.kwargs)
        bound.apply_defaults()
        return bound.args

    def _features(self) -> dict[str, bool]:
        """A file has only the parts of the runner that its chart needs."""
        chart = self._chart
        rules, nodes, effects = chart.rules, chart.nodes, list(chart.effects())
        targets = [t for node in nodes for t in node.initial] + [
            t for r in rules for t in r.targets
        ]
        parallel = any(node.options.parallel for node in nodes)
        events = bool(self.on_event or self._blueprint.events)
        return {
            "rules": bool(rules) or events,
            "polled": bool(self.polled),
            "timers": any(rule.trigger == "after" for rule in rules),
            "eager": any(rule.eager for rule in rules),
            "cooldown": any(rule.cooldown for rule in rules),
            "events": events,
            "prefixes": any(rule.prefixes for rule in self.on_event),
            "always": bool(self.always),
            "offers": events or bool(self.always),
            "restless": bool(self.always) or any(rule.eager for rule in rules),
            "finish": bool(self.on_finish),
            "actions": any(rule.action for rule in rules),
            "within": any(rule.within is not None for rule in rules),
            "stack": any(rule.verb in ("push", "pop") for rule in rules),
            "delays": any(
                isinstance(e, Cancel) or (isinstance(e, Send) and e.delay is not None)
                for e in effects
            ),
            "parameters": any(map(named, nodes)),
            "history": any(isinstance(target, Recall) for target in targets),
            "parallel": parallel,
            "simultaneous": parallel and chart.simultaneous,
        }
