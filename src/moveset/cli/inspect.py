"""`moveset inspect`"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def inspect(
    recording: Annotated[Path, typer.Argument(help="A file that the inspector saved.")],
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Show a saved recording in the inspector, until Ctrl+C."""
    import webbrowser

    from moveset.inspector.recording import read
    from moveset.inspector.server import Server

    machines = dict(enumerate(read(recording), 1))
    server = Server(lambda: machines, is_recording=True)
    with suppress(KeyboardInterrupt):
        typer.echo(f"Moveset inspector: {server.url}\nPress Ctrl+C to stop.")
        if browser:
            webbrowser.open(server.url)
        while True:
            # On Windows, Ctrl+C interrupts a sleep but not a wait for a thread.
            time.sleep(3600)
