"""What several forms lack alike."""

from collections.abc import Sequence

from moveset.chart.model import Chart
from moveset.formats.report import Report
from moveset.formats.writers.portable import rule_name, state_name


def lose_data(chart: Chart, report: Report) -> None:
    for name in chart.variables:
        report.add("Variables and their first values are left out, so the owner needs", name)
    for node in chart.nodes:
        if node.on_enter or node.on_exit:
            remark = "What a state sets or sends, on entry or exit, is left out"
            report.add(remark, state_name(chart, node.index))
    for rule in chart.rules:
        if rule.action:
            remark = "What a rule sets or sends, such as the clearing of a trigger, is left out"
            report.add(remark, rule_name(chart, rule))
        elif rule.verb is None:
            report.add("A rule that only takes an event is left out", rule_name(chart, rule))


def lose_details(chart: Chart, report: Report) -> None:
    for node in chart.nodes:
        name = state_name(chart, node.index)
        if node.signature and node.signature.parameters.keys() - {"args", "kwargs"}:
            report.add("A state's parameters are left out", name)
        for option in ("transparent", "restartable"):
            if getattr(node.options, option):
                report.add(f"The option {option} is left out", name)


def note_renamed(chart: Chart, names: Sequence[str], report: Report) -> None:
    for node in chart.nodes[1:]:
        if names[node.index] != node.name:
            report.add("A state is renamed", f"{chart.dotted(node.index)} is {names[node.index]}")


def note_wrapped(name: str, report: Report) -> None:
    report.add("The machine's regions are put in a new state", name)
