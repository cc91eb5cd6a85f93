"""A crowd's snapshot: a flat mapping of names to arrays, which `numpy.savez` can store."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from moveset.crowd.herd import Herd
from moveset.crowd.layout import Array
from moveset.errors import SnapshotError, caller

VERSION = 1
_COUNTERS = ("seed", "calls", "born")


def snapshot(herd: Herd) -> dict[str, Array]:
    return {name: array.copy() for name, array in _contents(herd).items()}


def restore(herd: Herd, data: Mapping[str, Any]) -> None:
    saved = _checked(herd, data)
    store = herd.store
    columns = {name: saved[column.label] for name, column in store.columns.items()}
    size, store.size = store.size, 0
    try:
        store.append(len(saved["tip"]), columns)
    except MemoryError:
        store.size = size
        raise
    herd.fill_columns()
    herd.now = float(saved["now"])
    herd.seed, herd.calls, herd.born = (int(saved[name]) for name in _COUNTERS)
    herd.may_have_unstarted = herd.may_have_fresh = True
    for name in herd.shared:
        if f"shared {name}" in saved:
            herd.share(name, saved[f"shared {name}"].copy())


def _contents(herd: Herd) -> dict[str, Array]:
    chart, store = herd.chart, herd.store
    return {
        "version": np.array(VERSION),
        "states": np.array([chart.dotted(node.index) for node in chart.nodes]),
        "now": np.array(herd.now),
        **{name: np.array(getattr(herd, name), np.int64) for name in _COUNTERS},
        **{f"shared {name}": value for name, value in herd.shared.items() if not value.ndim},
        **{column.label: store[name] for name, column in store.columns.items()},
    }


def _refusal(problem: str) -> SnapshotError:
    return SnapshotError(f"This snapshot cannot be restored: {problem}", caller())


def _checked(herd: Herd, data: Mapping[str, Any]) -> dict[str, Array]:
    if not isinstance(data, Mapping) or "tip" not in data or "version" not in data:
        raise _refusal("it is not a crowd's.\nGive it what Crowd.snapshot returned.")
    try:
        saved = {name: np.asarray(value) for name, value in data.items()}
    except ValueError as error:
        raise _refusal(f"it holds something other than arrays ({error}).") from None
    if saved["version"].tolist() != VERSION:
        raise _refusal(f"it is version {saved['version']}, and this Moveset reads {VERSION}.")
    own = _contents(herd)
    mend = "\nRestore it into a crowd of the same machine, with the same fields."
    if not np.array_equal(saved.get("states", ()), own["states"]):
        raise _refusal(f"its states are not those of {herd.chart.name}.{mend}")
    if odd := sorted(saved.keys() ^ own.keys(), key=str):
        raise _refusal(f"it {'has' if odd[0] in saved else 'lacks'} {odd[0]!r}.{mend}")
    labels = {column.label for column in herd.store.columns.values()}
    agents = saved["tip"].shape[:1] or (-1,)
    for name, array in own.items():
        shape = (*agents, *array.shape[1:]) if name in labels else array.shape
        if saved[name].shape != shape or saved[name].dtype != array.dtype:
            raise _refusal(f"its {name!r} is not {array.dtype} of shape {shape}.{mend}")
    if not 0.0 <= saved["now"] < np.inf:
        raise _refusal("its clock is damaged.")
    _check_states(herd, saved)
    return saved


def _check_states(herd: Herd, saved: Mapping[str, Array]) -> None:
    """The kernel looks these up in its tables without a test."""
    chart = herd.chart
    allowed = {"tip": list(range(herd.unstarted + 1))}
    for node in chart.nodes:
        allowed[f"previous {chart.title(node.index)}"] = [0, *node.children]
    for name, array in saved.items():
        if name.startswith("attribute ") and array.dtype == np.int16:
            allowed[name] = list(range(-1, herd.unstarted))
        if name in allowed and not np.isin(array, allowed[name]).all():
            raise _refusal(f"its {name!r} names a state that cannot be there.")
