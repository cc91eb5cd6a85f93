"""A rule's line: `-> push Stunned(1.5) on hit when not shielded (priority 1)`."""

import math
import re
from dataclasses import replace
from typing import Any, NamedTuple

from moveset.chart.expression import Expression, is_plain_name
from moveset.chart.rule import Rule, Verb
from moveset.errors import Place, suggest
from moveset.formats.outline.line import Line, Token
from moveset.formats.outline.values import (
    RULE_OPTIONS,
    TRIGGERS,
    take_expression,
    take_literal,
    take_number,
)

_VERBS: dict[str, Verb] = {"go": "go", "force": "force", "push": "push", "pop": "pop"}
_KEYWORDS = frozenset({*_VERBS, *TRIGGERS, "finish"})
_DURATION = re.compile(r"(-? ?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(?:(ms)|s|seconds?)?", re.I)
_QUOTE_IT = 'Put a name that has spaces or punctuation in quotes, as in "Heavy attack".'


class Path(NamedTuple):
    """A target as it was written. A leading dot makes it start `from_top`."""

    names: tuple[str, ...]
    from_top: bool
    token: Token

    def __str__(self) -> str:
        return ".".join(self.names)


def parse_rule(text: str, source: object, place: Place) -> Rule[Any]:
    """The rule that `text` states, as it would after an arrow. Its target is a dotted path."""
    rule = take_rule(Line(text, place), source)
    return replace(rule, targets=tuple(map(str, rule.targets)))


def quote(name: str) -> str:
    """`name` as an outline must write it for a state, an event or a phase."""
    if is_plain_name(name) and name.lower() not in _KEYWORDS and name.isprintable():
        return name
    return '"' + "".join('\\"' if letter == '"' else repr(letter)[1:-1] for letter in name) + '"'


def take_rule(line: Line, source: object) -> Rule[Any]:
    """Take what follows an arrow. The rule's target is a `Path`."""
    verb = _VERBS[line.take().key] if _has_verb(line) else "go"
    rule: Rule[Any] = Rule(source, "when", line.place, verb)
    if verb != "pop":
        rule = replace(rule, targets=(_take_path(line),))
        if line.accept("("):
            rule = _take_arguments(line, rule)
    return _take_trigger(line, rule)


def _has_verb(line: Line) -> bool:
    """A state may be named `Push` or `On`, so what follows the first word decides."""
    first, second, third = line.peek(), line.peek(1), line.peek(2)
    if first.key not in _VERBS or (second.start == first.end and second.key in (".", "-")):
        return False
    if first.key == "pop":
        return second.key != "("
    if second.key in TRIGGERS:
        return third.key in TRIGGERS or (third.start == second.end and third.key in (".", "-", "("))
    return second.is_name or second.key == "."


def _take_path(line: Line) -> Path:
    start = line.peek()
    from_top = line.accept(".")
    names: list[str] = []
    while not names or line.accept("."):
        names.append(line.name("a state's name", "Write, for example: -> Idle after 3").text)
    return Path(tuple(names), from_top, start)


def _take_arguments(line: Line, rule: Rule[Any]) -> Rule[Any]:
    args: list[object] = []
    kwargs: dict[str, object] = {}
    for _ in line.items():
        if line.peek().kind == "word" and line.peek(1).key == "=":
            if (name := line.peek().text) in kwargs:
                raise line.refusal(f"The argument {name!r} is given twice.\nKeep one.")
            line.take()
            line.take()
            kwargs[name] = take_literal(line)
        elif kwargs:
            raise line.refusal("This argument has no name, but follows one that has.\nName it.")
        else:
            args.append(take_literal(line))
    return replace(rule, args=tuple(args), kwargs=kwargs)


def _take_trigger(line: Line, rule: Rule[Any]) -> Rule[Any]:
    if line.accept("after"):
        rule = replace(rule, trigger="after", seconds=_take_seconds(line))
    elif line.accept("on"):
        events = _take_events(line)
        rule = replace(rule, trigger="on" if events else "on_finish", events=events)
    elif line.peek().key != "when":
        mend = "Say what fires the rule, as in: when hp < 10, after 3, on hit, on finish."
        if line.peek().is_name:
            mend = suggest(line.peek().key, TRIGGERS).strip() or f"{mend}\n{_QUOTE_IT}"
        raise line.expected("when, after or on", mend)
    if line.accept("when"):
        rule = replace(rule, guard=take_expression(line, "a condition"))
    if line.accept("("):
        rule = _take_options(line, rule)
    if line.peek().key in TRIGGERS:
        line.finish("A rule has one trigger, and then perhaps a `when`, in that order.")
    line.finish(f"Put commas between events. {_QUOTE_IT}" if rule.events else "Remove it.")
    return rule


def _take_seconds(line: Line) -> float | Expression:
    first, count = line.peek(), 0
    while line.peek(count).kind != "end" and line.peek(count).key not in ("(", *TRIGGERS):
        count += 1
    tokens = [line.peek(ahead) for ahead in range(count)]
    text = "".join(" " * (t.start > line.peek(at - 1).end) + t.key for at, t in enumerate(tokens))
    match = _DURATION.fullmatch(text.strip()) if len(text) < 100 else None
    if not match or any(token.kind == "quoted" for token in tokens):
        return take_expression(line, "a time in seconds")
    for _ in tokens:
        line.take()
    return _checked_time(line, float(match[1].replace(" ", "")) / (1000 if match[2] else 1), first)


def _checked_time(line: Line, seconds: float, token: Token) -> float:
    if not 0 <= seconds < math.inf:
        raise line.refusal(f"A time cannot be {seconds:g}.\nGive 0 or more seconds.", token)
    return float(seconds)


def _take_events(line: Line) -> tuple[str, ...]:
    """The events after `on`; none for `on finish`."""
    tokens: list[Token] = []
    while not tokens or line.accept(",", "or"):
        tokens.append(line.name("an event", "Write, for example: on hit", joiners="-."))
    if [token.key for token in tokens] == ["finish"]:
        return ()
    for token in tokens:
        if token.key == "finish":
            mend = 'Give it a rule of its own, or write "finish" for an event of that name.'
            raise line.refusal(f"`on finish` is a trigger, and not an event.\n{mend}", token)
        if token.key.isdecimal():
            problem = f'An event in an outline is text, not a number.\nWrite "{token.text}".'
            raise line.refusal(problem, token)
    return tuple(token.text for token in tokens)


def _take_options(line: Line, rule: Rule[Any]) -> Rule[Any]:
    options: dict[str, Any] = {}
    for _ in line.items():
        token = line.peek()
        if not line.accept(*RULE_OPTIONS):
            mend = "A rule's options are, for example: (priority 2, cooldown 1.5, eager)"
            raise line.expected("an option", suggest(token.key, RULE_OPTIONS).strip() or mend)
        if token.key in options:
            raise line.refusal(f"This rule already has {token.key}.\nKeep one.", token)
        if token.key == "eager":
            if rule.trigger != "when":
                raise line.refusal("Only a `when` rule can be eager.\nRemove the option.", token)
            options["eager"] = True
            continue
        line.accept("=", ":")
        value = line.peek()
        number = take_number(line, "a number", f"Write, for example: {token.key} 2")
        is_time = token.key == "cooldown"
        options[token.key] = _checked_time(line, number, value) if is_time else number
    return replace(rule, **options)
