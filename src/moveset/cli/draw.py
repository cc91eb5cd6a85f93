"""`moveset draw`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from moveset.cli.target import MachineArgument, locate
from moveset.errors import MovesetError, Place

_MERMAID = (".mmd", ".mermaid")
_EXTENSIONS = (".svg", ".png", ".dot", ".gv", *_MERMAID)


def draw(
    machine: MachineArgument,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", dir_okay=False, help="A .svg, .png, .dot or .mmd file."),
    ] = None,
    depth: Annotated[int | None, typer.Option(min=1, help="Show only this many levels.")] = None,
) -> None:
    """Draw a machine to a file, or as a tree in the terminal."""
    from moveset.diagram import layout
    from moveset.diagram.arrows import survey_class
    from moveset.diagram.dot import to_dot
    from moveset.diagram.figure import figure_of, folded
    from moveset.diagram.mermaid import to_mermaid
    from moveset.diagram.terminal import to_text

    kind = _kind_of(out, machine, depth) if out else None
    survey = survey_class(*locate(machine))
    figure = folded(figure_of(survey), depth) if depth else figure_of(survey)
    if out is None:
        typer.echo(to_text(figure, sys.stdout.encoding))
    elif kind == ".png":
        _write(out, layout.png(to_dot(figure)))
    elif kind == ".svg":
        _write(out, layout.svg(to_dot(figure)).encode())
    else:
        _write(
            out, (to_mermaid(survey.chart, figure) if kind in _MERMAID else to_dot(figure)).encode()
        )


def _kind_of(out: Path, machine: str, depth: int | None) -> str:
    kind = out.suffix.lower()
    if kind not in _EXTENSIONS:
        problem = f"Its extension says what to write.\nUse one of {', '.join(_EXTENSIONS)}."
    elif depth and kind in _MERMAID:
        problem = "Mermaid text always holds every level.\nLeave out --depth."
    elif out.resolve() == Path(machine).resolve():
        problem = "This is the file that is being drawn.\nGive --out another name."
    else:
        return kind
    raise MovesetError(problem, Place(str(out)))


def _write(out: Path, content: bytes) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
    except OSError as error:
        raise MovesetError(f"This cannot be written: {error.strerror}.", Place(str(out))) from None
    typer.echo(f"Wrote {out}")
