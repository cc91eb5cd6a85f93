"""A machine as Mermaid text, with the arrows that its hooks add."""

from dataclasses import replace

from moveset.chart.model import Chart
from moveset.diagram.arrows import spelt_out
from moveset.diagram.figure import Figure
from moveset.formats.writers.mermaid import Edge, diagram


def to_mermaid(chart: Chart, figure: Figure) -> str:
    found = (link for link in figure.links if link.kind != "rule")
    chart = replace(chart, rules=tuple(map(spelt_out, chart.rules)))
    return diagram(chart, [Edge(link.source, link.target, link.label) for link in found])
