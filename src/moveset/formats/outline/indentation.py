"""How deep each line of an outline is."""

import re

from moveset.formats.outline.line import Line

_BLANKS = re.compile(r"[\s\u200b\ufeff]*")
# An ideographic space is as wide as two others.
_AS_SPACES = str.maketrans({"\u3000": "  ", "\xa0": " ", "\u200b": "", "\ufeff": "", "\f": ""})


def indent_of(text: str) -> str:
    blanks = _BLANKS.match(text)
    return blanks[0].translate(_AS_SPACES) if blanks else ""


class Indentation:
    """The first line sets the margin, and the first one that is indented sets the step."""

    def __init__(self, first: Line) -> None:
        self._margin = indent_of(first.text)
        self._step = ""

    def depth(self, line: Line) -> int:
        indent = indent_of(line.text)
        if not indent.startswith(self._margin):
            problem = f"This line does not start with {_words(self._margin)}, as the first does."
            raise line.refusal(f"{problem}\nGive all the outermost states the same indentation.")
        indent = indent.removeprefix(self._margin)
        if not indent:
            return 0
        self._step = self._step or indent
        depth = len(indent) // len(self._step)
        if indent != self._step * depth:
            raise line.refusal(
                f"This line is indented by {_words(indent)}, so its parent is unclear.\n"
                f"Indent each level by {_words(self._step)}, as the lines above do."
            )
        return depth


def _words(indent: str) -> str:
    tabs = indent.count("\t")
    counts = ((tabs, "tab"), (len(indent) - tabs, "space"))
    return " and ".join(f"{count} {word}{'s' * (count > 1)}" for count, word in counts if count)
