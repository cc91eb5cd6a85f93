"""The outline (`*.states`): a list of states, nested by indentation, with their rules."""

from moveset.formats.outline.reader import outline, read
from moveset.formats.outline.rules import parse_rule, quote

__all__ = ["outline", "parse_rule", "quote", "read"]
