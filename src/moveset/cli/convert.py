"""`moveset convert`"""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from moveset.cli.target import MachineArgument, machine_class
from moveset.errors import MovesetError, Place


class Form(StrEnum):
    STATES = "states"
    SCXML = "scxml"
    MERMAID = "mermaid"
    PYTHON = "python"


_FORMS = {".states": Form.STATES, ".scxml": Form.SCXML, ".mmd": Form.MERMAID, ".py": Form.PYTHON}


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
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
) -> None:
    """Write a machine in another form, and list what that form cannot hold."""
    from moveset.authoring.programs import chart_of
    from moveset.formats.report import Report

    form = to or (_FORMS.get(out.suffix.lower()) if out else None)
    if form is None:
        raise MovesetError(f"Say what to convert it to.\nAdd --to {'|'.join(Form)}.")
    write = import_module(f"moveset.formats.writers.{form}").write
    report = Report()
    content = write(chart_of(machine_class(machine)), report).encode()
    if out is None:
        # As bytes, so that redirected output is UTF-8 whatever the terminal's encoding.
        typer.echo(content, nl=False)
    else:
        _save(out, content, force)
    if lines := report.lines():
        typer.echo("\n- ".join([f"As {form}, this differs from the original:", *lines]), err=True)


def _save(out: Path, content: bytes, force: bool) -> None:
    place = Place(str(out))
    if out.exists() and not force:
        raise MovesetError("This file exists.\nGive another name, or --force to replace it.", place)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
    except OSError as error:
        raise MovesetError(f"This cannot be written: {error.strerror}.", place) from None
    typer.echo(f"Wrote {out}")
