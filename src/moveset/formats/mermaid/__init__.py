"""Mermaid state diagrams, in a file of their own or in Markdown."""

from moveset.formats.mermaid.reader import read

__all__ = ["read"]
