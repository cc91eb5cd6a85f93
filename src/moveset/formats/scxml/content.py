"""The data model and executable content, as variables and effects."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping

from moveset.chart.effects import Assign, Branch, Cancel, Effect, Send
from moveset.chart.expression import Expression
from moveset.chart.limits import MAX_CONDITIONS
from moveset.formats.scxml.document import Element
from moveset.formats.scxml.ecmascript import NAME, translate

_DELAY = re.compile(r"(\d+\.?\d*|\.\d+)\s*(ms|s)")
_OWN_PROCESSOR = ("http://www.w3.org/TR/scxml/#SCXMLEventProcessor", "scxml")


class Content:
    """`states` has what `is_in` calls each id."""

    def __init__(self, root: Element, states: Mapping[str, str]) -> None:
        self.variables: dict[str, object] = {}
        # Data that is worked out from other data, as the machine starts.
        self.setup: list[Assign] = []
        self._root = root
        self._states = states
        self._texts: set[str] = set()

    def declare(self, data: Element) -> None:
        name = _variable(data, "id")
        if name in self.variables:
            raise data.refusal(f"declares {name} a second time.\nKeep one.")
        self.variables[name] = None
        if data.get("expr"):
            value = self.expression(data, "expr")
            try:
                self.variables[name] = ast.literal_eval(value.tree)
            except ValueError:
                self.setup.append(Assign(name, value))
        if isinstance(self.variables[name], str):
            self._texts.add(name)

    def expression(self, element: Element, attribute: str) -> Expression:
        self._root.choice("datamodel", "ecmascript", "null")
        return translate(element, attribute, self._states, self._texts)

    def effects(self, blocks: Iterable[Element]) -> tuple[Effect, ...]:
        """What those elements hold, in order."""
        return tuple(self._actions([action for block in blocks for action in block.children], 0))

    def _actions(self, actions: list[Element], depth: int) -> Iterator[Effect]:
        """A `<log>` changes nothing, and is passed over."""
        for action in actions:
            match action.tag:
                case "raise":
                    yield Send(action.need("event"))
                case "send":
                    yield _send(action)
                case "cancel":
                    yield Cancel(action.need("sendid"))
                case "assign":
                    yield Assign(_variable(action, "location"), self.expression(action, "expr"))
                case "if":
                    yield self._branch(action, depth)

    def _branch(self, element: Element, depth: int) -> Branch:
        parts: list[tuple[Element, list[Element]]] = [(element, [])]
        for child in element.children:
            if child.tag not in ("elseif", "else"):
                parts[-1][1].append(child)
            elif parts[-1][0].tag == "else":
                raise child.refusal("follows <else>.\nPut <else> last.")
            else:
                parts.append((child, []))
        arms: list[tuple[Expression, tuple[Effect, ...]]] = []
        for level, (head, actions) in enumerate(parts, depth + 1):
            if level > MAX_CONDITIONS:
                raise head.refusal(f"is under more than {MAX_CONDITIONS} conditions.")
            body = tuple(self._actions(actions, level))
            if head.tag == "else":
                return Branch(tuple(arms), body)
            arms.append((self.expression(head, "cond"), body))
        return Branch(tuple(arms))


def _variable(element: Element, attribute: str) -> str:
    name = element.need(attribute)
    if not re.fullmatch(NAME, name) or name.startswith("_") or name == "elapsed":
        raise element.refusal(
            f'cannot use {attribute}="{name}".\n'
            "Give a plain variable's name, other than elapsed, with no underscore at its start."
        )
    return name


def _send(element: Element) -> Send:
    event, target, delay = element.need("event"), element.get("target"), element.get("delay")
    element.choice("type", *_OWN_PROCESSOR)
    if target == "#_internal" and not delay:
        return Send(event)
    if target:
        mend = 'Leave target out, or use target="#_internal" with no delay.'
        raise element.refusal(f"can only send to its own machine.\n{mend}")
    match = _DELAY.fullmatch(delay or "0s")
    if match is None or not math.isfinite(float(match[1])):
        raise element.refusal(f'has delay="{delay}".\nWrite a time such as "1.5s" or "200ms".')
    return Send(
        event, float(match[1]) / (1000 if match[2] == "ms" else 1), element.get("id") or None
    )
