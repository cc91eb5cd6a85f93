"""Writing a file for a user, who never loses what it held to a write that fails."""

import shutil
from os import PathLike, fspath
from pathlib import Path

from moveset.errors import MovesetError, Place


def write_file(path: str | PathLike[str], content: bytes) -> None:
    """All or nothing, so an editor that watches it never sees half. Missing folders are made."""
    given = Path(path)
    try:
        if given.exists() and not given.is_file():
            # A pipe or a device must be written to, and not replaced.
            given.write_bytes(content)
        else:
            _replace(given.resolve(), content)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        if isinstance(error, FileExistsError | NotADirectoryError):
            reason = "a part of its path is a file, and not a folder"
        problem = f"This cannot be written: {reason}.\nChoose another place."
        raise MovesetError(problem, Place(fspath(path))) from None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.moveset-draft")
    try:
        draft.write_bytes(content)
        if path.exists():
            # Renaming over it would get round its being read-only.
            path.open("ab").close()
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
