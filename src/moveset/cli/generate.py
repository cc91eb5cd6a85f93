"""`moveset generate`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from moveset.cli.target import MachineArgument, machine_class
from moveset.errors import MovesetError, Place


class Lang(StrEnum):
    PYTHON = "python"
    TYPESCRIPT = "typescript"
    CSHARP = "csharp"


_NOT_CURRENT = {
    "missing": "This file is missing.",
    "stale": "This file is out of date.",
    "foreign": "This file was not written by `moveset generate`.",
}


def generate(
    machine: MachineArgument,
    lang: Annotated[Lang, typer.Option(case_sensitive=False, help="The language to write.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", file_okay=False, help="The folder to write in.")
    ] = Path(),
    name: Annotated[
        str | None,
        typer.Option(help="Starts the names of files and types. By default, the chart's."),
    ] = None,
    namespace: Annotated[str, typer.Option(help="For C#: the namespace of the types.")] = "",
    stub: Annotated[
        bool, typer.Option("--stub", help="Also write a skeleton of the owner, if there is none.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if the output is out of date.")
    ] = False,
) -> None:
    """Write a machine as Python, TypeScript or C#."""
    from moveset.authoring.programs import chart_of
    from moveset.generate import files
    from moveset.generate.rendering import render

    output = render(chart_of(machine_class(machine)), lang.value, name, namespace)
    path = out / output.machine.name
    if check and (found := files.standing(output.machine, out)) != "current":
        problem = f"{_NOT_CURRENT[found]}\nRun the same command without --check."
        raise MovesetError(problem, Place(str(path)))
    is_new = not check and files.refresh(output.machine, out)
    typer.echo(f"Wrote {path}" if is_new else f"{path} is up to date")
    if stub and not check:
        path = out / output.stub.name
        typer.echo(f"Wrote {path}" if files.create(output.stub, out) else f"Kept your {path}")
