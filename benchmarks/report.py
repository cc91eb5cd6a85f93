"""python -m benchmarks.report FILE ...: write docs/performance.md from saved runs.

Each file comes from `python -m benchmarks --json FILE`. The first gives the tables and the chart.
"""

import json
import os
import platform
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.measure import Table, Target, figure

DOCS = Path(__file__).parent.parent / "docs"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6}

METHOD = """\
Contenders take short turns in one process, and each turn is compared with the others of its round.
The machine is shared, so the ratios mean more than the times, and a ratio near its target may fall
on either side from run to run. The benchmarks assert that contenders ran the same hooks. To
measure again, and to rewrite this page:

```sh
pip install -e ".[bench]"
python -m benchmarks --json run.json
python -m benchmarks.report run.json
```
"""


def targets(runs) -> str:
    found: dict[str, list[Target]] = {}
    for run in runs:
        for table in run["tables"]:
            for target in table["targets"]:
                found.setdefault(target["what"], []).append(Target(**target))
    rows = [
        [
            what,
            each[0].bound,
            *(figure(t.measured) + ("" if t.is_met else " **missed**") for t in each),
        ]
        for what, each in found.items()
    ]
    return Table("", "", ["", "Target", *(f"Python {r['python']}" for r in runs)], rows).grid


def draw(table) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "moveset"})
    picture = Figure(figsize=(9.5, 3.3), layout="constrained")
    for column, axes in enumerate(picture.subplots(1, 2), start=1):
        rows = [row for row in table["rows"] if row[column]][::-1]
        names = [row[0].replace("`", "") for row in rows]
        labels = [row[column].partition(" (")[0] for row in rows]
        times = [float(label.split()[0]) * UNITS[label.split()[1]] for label in labels]
        colours = ["#d9622b" if name.startswith("Moveset") else "#9aa5b1" for name in names]
        axes.bar_label(axes.barh(names, times, color=colours, log=True), labels, padding=3)
        axes.set(title=table["header"][column], xlim=(50, max(times) * 8), xlabel="ns, log scale")
        axes.spines[["top", "right"]].set_visible(False)
    picture.savefig(DOCS / "media" / "speed.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    runs = [json.loads(Path(name).read_text(encoding="utf-8")) for name in sys.argv[1:]]
    draw(runs[0]["tables"][0])
    machine = f"{platform.system()} {platform.machine()}, with {os.cpu_count()} cores"
    parts = [
        "# Performance\n",
        "![The time of a frame and of a change on the nested chart](media/speed.svg)\n",
        f"Measured on {machine}. {METHOD}",
        "## Targets\n",
        targets(runs) + "\n",
        f"## Figures on Python {runs[0]['python']}\n",
        *(str(Table(**table)) for table in runs[0]["tables"]),
    ]
    (DOCS / "performance.md").write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
