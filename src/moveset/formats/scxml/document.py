"""An SCXML file as a tree of elements, with all that Moveset cannot run refused on the way."""

from dataclasses import dataclass, field
from typing import Any
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces

from defusedxml import DefusedXmlException
from defusedxml.sax import make_parser

from moveset.chart.limits import MAX_DEPTH, MAX_STATES
from moveset.errors import LoadError, Place, suggest

STATES = ("state", "parallel", "final")

_NAMESPACES = (None, "http://www.w3.org/2005/07/scxml")
# Qt Creator keeps its drawing in every kind of element, executable content included.
_QT_NAMESPACE = "http://www.qt.io/2015/02/scxml-ext"

_ACTIONS = ("raise", "send", "cancel", "assign", "if", "log")
_PARTS = ("onentry", "onexit", "transition", "history", "datamodel", *STATES)
# For each element that is read: its attributes, and the elements that it may hold.
_SCHEMA: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "scxml": (
        ("initial", "name", "version", "datamodel", "binding"),
        ("initial", "transition", "datamodel", *STATES),
    ),
    "state": (("id", "initial"), ("initial", *_PARTS)),
    "parallel": (("id",), _PARTS),
    "final": (("id",), ("onentry", "onexit")),
    "history": (("id", "type"), ("transition",)),
    "initial": (("id",), ("transition",)),
    "transition": (("event", "cond", "target", "type"), _ACTIONS),
    "onentry": ((), _ACTIONS),
    "onexit": ((), _ACTIONS),
    "datamodel": ((), ("data",)),
    "data": (("id", "expr"), ()),
    "raise": (("event",), ()),
    "send": (("event", "target", "type", "id", "delay"), ()),
    "cancel": (("sendid",), ()),
    "assign": (("location", "expr"), ()),
    "if": (("cond",), ("elseif", "else", *_ACTIONS)),
    "elseif": (("cond",), ()),
    "else": ((), ()),
    "log": (("label", "expr"), ()),
}
_IN_PYTHON = "Do that work in a method of the owner, such as on_enter_idle."
_NO_DATA = "Events from a file carry no data. Keep the value in a <data> variable."
_UNSUPPORTED = {
    **dict.fromkeys(("script", "invoke", "finalize", "foreach"), _IN_PYTHON),
    **dict.fromkeys(("param", "content", "donedata"), _NO_DATA),
}


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    place: Place
    children: list["Element"] = field(default_factory=list)

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def get(self, name: str) -> str:
        """An attribute's value, which is empty if there is none."""
        return self.attributes.get(name, "").strip()

    def need(self, name: str) -> str:
        if not self.get(name):
            raise self.refusal(f'has no {name}.\nAdd {name}="...".')
        return self.get(name)

    def choice(self, name: str, *values: str) -> str:
        """An attribute that must be one of `values`, and is the first by default."""
        value = self.get(name) or values[0]
        if value not in values:
            allowed = " or ".join(f'"{other}"' for other in values)
            raise self.refusal(f'has {name}="{value}", which is not supported.\nUse {allowed}.')
        return value

    def refusal(self, problem: str) -> LoadError:
        return LoadError(f"<{self.tag}> {problem}", self.place)


def parse(text: str, file: str) -> Element:
    """The `<scxml>` element. Entities are never expanded, and nothing is fetched."""
    parser: Any = make_parser()
    builder = _Builder(file, parser)
    parser.setFeature(feature_namespaces, True)
    parser.setContentHandler(builder)
    try:
        parser.feed(text)
        parser.close()
    except SAXParseException as error:
        problem = f"This is not well-formed XML: {error.getMessage()}."
        mend = "Close each element, and in attributes write < as &lt; and & as &amp;."
        raise LoadError(f"{problem}\n{mend}", Place(file, error.getLineNumber() or 0)) from None
    except DefusedXmlException:
        problem = "<!DOCTYPE> declares an entity or names another file.\nRemove it."
        raise LoadError(problem, builder.place()) from None
    return builder.root


class _Builder(ContentHandler):
    root: Element

    def __init__(self, file: str, parser: Any) -> None:
        super().__init__()
        self._file = file
        self._parser = parser
        self._open: list[Element] = []
        # How deep we are inside another tool's element.
        self._foreign = 0
        self._states = 0
        self._depth = 0

    def place(self) -> Place:
        return Place(self._file, self._parser.getLineNumber())

    def startElementNS(self, name: tuple[str | None, str], qname: object, attrs: Any) -> None:
        namespace, tag = name
        attributes = {key: value for (space, key), value in attrs.items() if space is None}
        element = Element(tag, attributes, self.place())
        parent = self._open[-1] if self._open else None
        if parent is None:
            if tag != "scxml" or namespace not in _NAMESPACES:
                raise element.refusal(
                    f'is not SCXML.\nStart with <scxml xmlns="{_NAMESPACES[1]}">.'
                )
            self.root = element
        elif self._foreign or namespace not in _NAMESPACES:
            is_action = "raise" in _SCHEMA[parent.tag][1] and namespace != _QT_NAMESPACE
            if is_action and not self._foreign:
                raise element.refusal(f"is another tool's action.\n{_IN_PYTHON}")
            self._foreign += 1
            return
        else:
            _check_position(element, parent)
            parent.children.append(element)
        _check_attributes(element)
        self._open.append(element)
        if tag in STATES:
            self._count(element)

    def endElementNS(self, name: object, qname: object) -> None:
        if self._foreign:
            self._foreign -= 1
        elif self._open.pop().tag in STATES:
            self._depth -= 1

    def characters(self, content: str) -> None:
        if content.strip() and not self._foreign:
            holder = self._open[-1]
            takes_value = holder.tag in ("data", "assign")
            mend = 'Give the value as expr="...".' if takes_value else "Make it a comment."
            raise holder.refusal(f"holds text, which is not supported.\n{mend}")

    def _count(self, state: Element) -> None:
        self._states += 1
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise state.refusal(f"is nested more than {MAX_DEPTH} levels deep.")
        if self._states > MAX_STATES:
            raise state.refusal(f"is past the limit of {MAX_STATES:,} states.")


def _check_position(element: Element, parent: Element) -> None:
    allowed = _SCHEMA[parent.tag][1]
    if element.tag in _UNSUPPORTED:
        raise element.refusal(f"is not supported.\n{_UNSUPPORTED[element.tag]}")
    if element.tag not in allowed:
        hint = "" if element.tag in _SCHEMA else suggest(element.tag, allowed)
        holds = ", ".join(f"<{tag}>" for tag in allowed) or "no elements"
        mend = hint or f"\nThat may hold {holds}."
        raise element.refusal(f"cannot be inside <{parent.tag}>.{mend}")


def _check_attributes(element: Element) -> None:
    allowed = _SCHEMA[element.tag][0]
    for name in element.attributes:
        if name not in allowed:
            mend = suggest(name, allowed) or f"\nIt may have: {', '.join(allowed) or 'none'}."
            raise element.refusal(f"has the attribute {name}, which is not supported.{mend}")
