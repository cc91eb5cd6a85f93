"""The agents' columns, which grow and shrink together."""

from collections.abc import Mapping

import numpy as np

from moveset.crowd.layout import Array, Column

# The kernel reads tips 64 at a time, and so past the last.
_OVERRUN = 64


class Store:
    """`buffers` have room to spare, so that adding an agent a frame does not copy them all."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns
        self.size = 0
        self.buffers = {name: _empty(column, 0) for name, column in columns.items()}

    def __getitem__(self, name: str) -> Array:
        return self.buffers[name][: self.size]

    def append(self, count: int, values: Mapping[str, Array]) -> None:
        size, room = self.size + count, len(self.buffers["tip"])
        if size + _OVERRUN > room:
            room = max(size + _OVERRUN, room + room // 2)
            # All are made before any is replaced, in case memory runs out.
            larger = {name: _empty(column, room) for name, column in self.columns.items()}
            for name, buffer in larger.items():
                buffer[: self.size] = self[name]
            self.buffers = larger
        for name, column in self.columns.items():
            self.buffers[name][self.size : size] = values.get(name, column.fill)
        self.size = size

    def keep(self, kept: Array) -> None:
        """Close the gaps, in order."""
        indices = np.flatnonzero(kept)
        for name, buffer in self.buffers.items():
            buffer[: len(indices)] = self[name].take(indices, axis=0)
        self.size = len(indices)


def _empty(column: Column, room: int) -> Array:
    return np.empty((room, *column.shape), column.dtype)
