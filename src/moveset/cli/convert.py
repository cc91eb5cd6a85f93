"""`moveset convert`"""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from moveset.cli.output import Force, save
from moveset.cli.target import MachineArgument, machine_class
from moveset.errors import MovesetError, Place


class Form(StrEnum):
    STATES = "states"
    SCXML = "scxml"
    MERMAID = "mermaid"
    PYTHON = "python"


_FORMS = {
    ".states": Form.STATES,
    ".scxml": Form.SCXML,
    ".mmd": Form.MERMAID,
    ".mermaid": Form.MERMAID,
    ".py": Form.PYTHON,
}


def convert(
    machine: MachineArgument,
    to: Annotated[
        Form | None,
        typer.Option(case_sensitive=False, help="The form to write, if --out does not show it."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", dir_okay=False, help="The file to write, in place of printing."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Write a machine in another form, and list what is lost."""
    from moveset.authoring.programs import chart_of
    from moveset.formats.report import Report

    form = _form_of(to, out)
    write = import_module(f"moveset.formats.writers.{form}").write
    report = Report()
    content = write(chart_of(machine_class(machine)), report).encode()
    if out is None:
        # As bytes, so that redirected output is UTF-8 whatever the terminal's encoding.
        typer.echo(content, nl=False)
    else:
        save(out, content, force)
    if lines := report.lines():
        typer.echo("\n- ".join([f"As {form}, this differs from the original:", *lines]), err=True)


def _form_of(to: Form | None, out: Path | None) -> Form:
    shown = _FORMS.get(out.suffix.lower()) if out else None
    if to and shown and to != shown:
        problem = f"Its extension means {shown}, but --to says {to}.\nChange one of them."
    elif form := to or shown:
        return form
    else:
        other_way = f", or end its name in one of {', '.join(_FORMS)}" if out else ""
        problem = f"Say what to convert it to.\nAdd --to {'|'.join(Form)}{other_way}."
    raise MovesetError(problem, Place(str(out)) if out else None)
