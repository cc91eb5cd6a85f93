"""Unity's text assets: numbered YAML documents that refer to one another.

Only YAML's syntax is used. Every value stays text until it is asked for, so a state may be named
`Off`, and no tag can make an object.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from moveset.errors import LoadError, Place

RESTORE = "Restore the file from version control, or save it again in Unity."

_HEADER = re.compile(r"^--- !u!(\d+) &(-?\d+).*", re.MULTILINE)
_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)
_SURROGATES = re.compile(r"\\u(D[89AB][0-9A-F]{2})\\u(D[C-F][0-9A-F]{2})")
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 30


@dataclass(eq=False)
class Record:
    """A YAML mapping, sequence or scalar, with its place. A key may come more than once."""

    place: Place
    scalar: str | None = None
    # A sequence's items; or a mapping's keys and values, in turn.
    parts: list["Record"] = field(default_factory=list)
    is_mapping: bool = False

    def pairs(self) -> Iterator[tuple[str | None, "Record"]]:
        if self.is_mapping:
            yield from zip((key.scalar for key in self.parts[::2]), self.parts[1::2], strict=True)

    def get(self, key: str) -> "Record | None":
        return next((value for name, value in self.pairs() if name == key), None)

    def __getitem__(self, key: str) -> "Record":
        if (value := self.get(key)) is None:
            raise self.damage(f"This entry has no {key}.")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        if default is not None and self.get(key) is None:
            return default
        if (text := self[key].scalar) is None:
            raise self[key].damage(f"{key} should be a single value.")
        return text

    def number(self, key: str, default: float | None = None) -> float:
        if default is not None and self.get(key) is None:
            return default
        try:
            if math.isfinite(number := float(self.text(key))):
                return number
        except ValueError:
            pass
        raise self[key].damage(f"{key} should be a number, not {self.text(key)[:80]!r}.")

    def items(self, key: str, *, required: bool = False) -> list["Record"]:
        """The entries of a list. Unity 4 writes some lists as a mapping that repeats one key."""
        found = self[key] if required else self.get(key)
        if found is None:
            return []
        if found.scalar is not None:
            raise found.damage(f"{key} should be a list.")
        return found.parts[1::2] if found.is_mapping else found.parts

    def damage(self, problem: str) -> LoadError:
        return LoadError(f"{problem}\n{RESTORE}", self.place)


class Document(NamedTuple):
    class_id: str
    text: str
    place: Place


class Asset:
    """The objects of one file, by id. Each is parsed when it is first referred to."""

    def __init__(self, text: str, file: str) -> None:
        if conflict := _CONFLICT.search(text):
            place = Place(file, text.count("\n", 0, conflict.start()) + 1)
            raise LoadError("This file holds a merge conflict.\nResolve it first.", place)
        self.documents: dict[str, Document] = {}
        self._objects: dict[str, Record] = {}
        preamble, *rest = _HEADER.split(text)
        line = preamble.count("\n") + 1
        for class_id, file_id, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            if file_id in self.documents:
                problem = f"This is a second object with the id {file_id}.\n{RESTORE}"
                raise LoadError(problem, Place(file, line))
            self.documents[file_id] = Document(class_id, body, Place(file, line))
            line += body.count("\n")

    def object(self, file_id: str) -> Record:
        if file_id not in self._objects:
            _, text, place = self.documents[file_id]
            fields = next((value for _, value in parse(text, place).pairs()), None)
            if fields is None or not fields.is_mapping:
                raise LoadError(f"This object has no fields.\n{RESTORE}", place)
            fields.place = place
            self._objects[file_id] = fields
        return self._objects[file_id]

    def follow(self, reference: Record | None, what: str, *class_ids: str) -> Record | None:
        """The object that `{fileID: N}` points to; None for a null reference."""
        if reference is None or (file_id := reference.text("fileID")) == "0":
            return None
        if reference.get("guid"):
            mend = "In Unity, copy it into this controller."
            raise LoadError(f"This {what} is kept in another file.\n{mend}", reference.place)
        if file_id not in self.documents:
            raise reference.damage(f"This refers to the {what} {file_id}, which the file lacks.")
        if self.documents[file_id].class_id not in class_ids:
            raise reference.damage(f"This refers to {file_id}, which is not a {what}.")
        return self.object(file_id)


def _as_one_escape(pair: re.Match[str]) -> str:
    """An emoji may be escaped as two UTF-16 halves, which YAML does not allow."""
    return f"\\U{ord(bytes.fromhex(pair[1] + pair[2]).decode('utf-16-be')):08X}"


def parse(text: str, start: Place) -> Record:
    """One YAML document, whose first line is at `start`."""
    opened = [Record(start)]
    try:
        for event in yaml.parse(_SURROGATES.sub(_as_one_escape, text), _PARSER):
            line = event.start_mark.line if event.start_mark else 0
            record = Record(start._replace(line=start.line + line))
            if isinstance(event, yaml.AliasEvent):
                raise record.damage("This is a YAML alias, which Unity never writes.")
            if isinstance(event, yaml.NodeEvent):
                opened[-1].parts.append(record)
            if isinstance(event, yaml.ScalarEvent):
                record.scalar = event.value
            elif isinstance(event, yaml.CollectionStartEvent):
                record.is_mapping = isinstance(event, yaml.MappingStartEvent)
                opened.append(record)
            elif isinstance(event, yaml.CollectionEndEvent):
                opened.pop()
            if len(opened) > _DEEPEST:
                raise record.damage(f"This YAML is nested more than {_DEEPEST} deep.")
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is found far below the line that opened it.
        is_unclosed = re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if is_unclosed else error.problem_mark
        place = start._replace(line=start.line + (mark.line if mark else 0))
        raise Record(place).damage(f"This is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise Record(start).damage("This object holds a character that YAML forbids.") from None
    return opened[0].parts[0] if opened[0].parts else opened[0]
