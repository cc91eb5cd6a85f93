"""A page that shows what a running game's machines are doing, and why."""

from moveset.inspector.watching import Watch, save, watch

__all__ = ["Watch", "save", "watch"]
