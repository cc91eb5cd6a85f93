"""A kernel's source run as plain Python, so that a test need not wait for numba."""

import linecache

import numpy as np

from moveset.crowd.native import Native


class Cells:
    """Stricter than native code: it refuses a negative index, or a float in a column of ints."""

    def __init__(self, array):
        self.cells = memoryview(array.reshape(-1))

    def __getitem__(self, index):
        assert index >= 0
        return self.cells[index]

    def __setitem__(self, index, value):
        assert index >= 0
        self.cells[index] = value


class Context:
    def __setattr__(self, name, value):
        vars(self)[name] = Cells(value) if isinstance(value, np.ndarray) else value


def load(kernel):
    names, file = {}, f"<kernel of {kernel.unit.chart.name}>"
    linecache.cache[file] = (0, None, kernel.source.splitlines(keepends=True), file)
    exec(compile(kernel.source, file, "exec"), names)

    def run(c, *numbers):
        # Random numbers rely on products that wrap round.
        with np.errstate(over="ignore"):
            names["run"](c, *numbers)

    return Native(Context, run)
