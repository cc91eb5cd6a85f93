"""W3C SCXML (`*.scxml`): its states and transitions, and simple data."""

from moveset.formats.scxml.reader import read

__all__ = ["read"]
