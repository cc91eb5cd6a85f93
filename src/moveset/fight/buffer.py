"""Remembering a press that came slightly early."""

from collections.abc import Mapping
from typing import Any

from moveset.fight import _fields


class InputBuffer:
    """Holds the latest press for `seconds` of game time."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.pending: str | None = None
        self._age = 0.0

    def press(self, button: str) -> None:
        self.pending = button
        self._age = 0.0

    def clear(self) -> None:
        self.pending, self._age = None, 0.0

    def update(self, dt: float) -> None:
        if self.pending is not None:
            self._age += dt
            if self._age > self.seconds + _fields.INSTANT:
                self.clear()

    def snapshot(self) -> dict[str, Any]:
        return {"pending": self.pending, "age": self._age}

    def restore(self, data: Mapping[str, Any]) -> None:
        saved = _fields.reader("buffer", data)
        self.pending = saved("pending", _fields.optional(_fields.text))
        self._age = saved("age", _fields.not_negative)
