"""Unity's Animator controllers (`*.controller`)."""

from moveset.formats.unity.reader import read

__all__ = ["read"]
