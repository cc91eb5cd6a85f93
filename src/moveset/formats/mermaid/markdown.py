"""The Mermaid blocks of a Markdown page."""

import re
from collections.abc import Iterator

from moveset.formats.text import lines_of

# A fence may stand in a list or a quotation. Azure DevOps fences with colons.
_OPENING = re.compile(r"([ \t>]*+)(?:[-*+] +|\d+[.)] +)?(`{3,}+|~{3,}+|:{3,}+(?= *mermaid))(.*)")
_MERMAID = re.compile(r"\s*\{?\.?mermaid\b", re.IGNORECASE)


def mermaid_blocks(text: str) -> Iterator[tuple[int, str]]:
    """The number of each block's first line, and its text."""
    lines = enumerate(lines_of(text), 1)
    for number, line in lines:
        opening = _OPENING.fullmatch(line)
        if opening is None or "`" in opening[3]:
            continue
        margin, fence, language = opening.groups()
        block = []
        for _, inner in lines:
            bare = inner.lstrip(" \t>" if ">" in margin else " \t").rstrip()
            if bare.startswith(fence) and not bare.strip(fence[0]):
                break
            block.append(bare)
        if _MERMAID.match(language):
            yield number + 1, "\n".join(block)
