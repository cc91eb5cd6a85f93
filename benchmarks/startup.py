"""What a game pays before its first frame, each time in a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Table, Target, duration

BOSS = Path(__file__).parent.parent / "examples" / "boss.py"

NEEDED = """
import sys
before = set(sys.modules)
import moveset
print(*(name for name in sys.modules if name not in before and not name.startswith("moveset")))
"""

TIMED = """
import importlib, sys, time
code = compile(open(sys.argv[1], encoding="utf-8").read(), "boss.py", "exec")
times = [time.perf_counter()]
for name in sys.argv[2:]:
    importlib.import_module(name)
times.append(time.perf_counter())
import moveset
times.append(time.perf_counter())
boss = {"__name__": "builtins"}
exec(code, boss)
boss["Boss"](boss["Ogre"]()).update(1 / 60)
times.append(time.perf_counter())
print(*(after - before for before, after in zip(times, times[1:])))
"""


def run() -> list[Table]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}

        def python(*arguments):
            command = [sys.executable, "-c", *arguments]
            return subprocess.check_output(command, env=environment, text=True).split()

        needed = python(NEEDED)
        runs = [map(float, python(TIMED, str(BOSS), *needed)) for _ in range(60)]
    standard, library, boss = map(min, zip(*runs, strict=True))
    return [
        Table(
            "Starting up",
            "The best of 60 new processes, with bytecode cached. The boss is `examples/boss.py`.",
            ["", "Time"],
            [
                ["The standard modules that Moveset needs", duration(standard)],
                ["`import moveset`, after those", duration(library)],
                ["Defining the boss, and its first frame", duration(boss)],
            ],
            [
                Target("Milliseconds that `import moveset` adds", library * 1e3, at_most=30),
                Target("Milliseconds to define and start the boss", boss * 1e3, at_most=10),
            ],
        )
    ]
