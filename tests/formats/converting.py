"""Converting a machine, loading the result, and running both on the same random input."""

import random
import runpy
from contextlib import suppress
from types import SimpleNamespace

from moveset import LoopError, Machine, load
from moveset.authoring.programs import chart_of
from moveset.formats.report import Report
from moveset.formats.writers import mermaid, python, scxml, states

FORMS = {
    "states": (states, ".states"),
    "scxml": (scxml, ".scxml"),
    "mermaid": (mermaid, ".mmd"),
    "python": (python, ".py"),
}


def converted(machine, form):
    """The text, and the lines of the report."""
    report = Report()
    return FORMS[form][0].write(chart_of(machine), report), report.lines()


def round_trip(machine, form, folder):
    """The machine that its text in that form loads as, and the lines of the report."""
    text, lines = converted(machine, form)
    path = folder / f"copy{FORMS[form][1]}"
    path.write_text(text, encoding="utf-8")
    if form != "python":
        return load(path), lines
    found = runpy.run_path(str(path)).values()
    return next(c for c in found if isinstance(c, type) and Machine in c.__bases__), lines


def random_input(machine, seed, frames, *, finishes=True):
    """For each frame: values to set, an event or None, whether a leaf finishes, and dt."""
    chart, rng = chart_of(machine), random.Random(seed)
    events = sorted({str(event) for rule in chart.rules for event in rule.events})
    names = sorted((chart.names_read | chart.variables.keys()) - {"elapsed"})

    def value(name):
        if isinstance(chart.variables.get(name), bool):
            return rng.random() < 0.5
        return rng.choice([-1, 0, 0, 1, 2, 3, 4, 18])

    for _ in range(frames):
        values = {name: value(name) for name in names if rng.random() < 0.2}
        event = rng.choice(events) if events and rng.random() < 0.4 else None
        yield values, event, finishes and rng.random() < 0.1, rng.choice([1 / 64, 1 / 64, 0.25])


def trace(cls, inputs, names, *, sets=True):
    """After each frame, each active leaf's position among the leaves, and its `elapsed`."""
    chart = chart_of(cls)
    given = {name: value for name, value in chart.variables.items() if value is not None}
    machine = cls(SimpleNamespace(**dict.fromkeys(names, 0) | given))
    leaves = [n.cls for n in chart.nodes if not n.children and "_again" not in n.name]
    frames = []
    with suppress(LoopError):
        for values, event, finishes, dt in inputs:
            vars(machine.owner).update(values if sets else {})
            if event is not None:
                machine.send(event)
            if finishes and machine.leaves:
                machine[machine.leaves[0]].finish()
            machine.update(dt)
            frames.append([(leaves.index(c), machine[c].elapsed) for c in machine.leaves])
    return frames
