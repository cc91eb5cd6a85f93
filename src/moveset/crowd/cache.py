"""Where compiled kernels are kept between runs: a folder each, named for all that went into it."""

import contextlib
import hashlib
import marshal
import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import numba
import platformdirs

_MOST_KEPT = 100
_PREFIX = "crowd_"


def name_for(source: str, *builders: ModuleType) -> str:
    """A name that changes with the source, and with the modules and tools that compile it."""
    digest = hashlib.sha256(ascii((source, numba.__version__, sys.version)).encode())
    for module in builders:
        loader = module.__loader__
        assert loader is not None
        # Later versions of the format depend on reference counts.
        digest.update(marshal.dumps(loader.get_code(module.__name__), 2))  # type: ignore[attr-defined]
    return _PREFIX + digest.hexdigest()[:32]


def file_for(name: str, source: str) -> Path | None:
    """The kernel's file, beside which numba keeps its code, or None if there can be none.

    The file is there for numba and for people to read. What runs is the source in memory.
    """
    root = Path(os.environ.get("MOVESET_CACHE") or platformdirs.user_cache_dir("moveset", False))
    file = root.absolute() / name / "kernel.py"
    try:
        if not file.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, draft = tempfile.mkstemp(dir=file.parent)
            with os.fdopen(handle, "w", encoding="utf-8") as stream:
                stream.write(source)
            Path(draft).replace(file)
            _prune(root)
        os.utime(file.parent)
    except OSError:
        return None
    return file


def discard(file: Path) -> None:
    shutil.rmtree(file.parent, ignore_errors=True)


def _prune(root: Path) -> None:
    """Every edit of a hook leaves a kernel behind, so those used longest ago are dropped."""
    with contextlib.suppress(OSError):
        kept = root.glob(f"{_PREFIX}{'[0-9a-f]' * 32}/kernel.py")
        for file in sorted(kept, key=lambda file: file.parent.stat().st_mtime)[:-_MOST_KEPT]:
            discard(file)
