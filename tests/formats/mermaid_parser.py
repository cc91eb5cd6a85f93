"""Mermaid's own parser, run under Node."""

import json
import subprocess
from pathlib import Path

from tests import needs


def parse_with_mermaid(*texts):
    """For each text, its `nodes` (id, label, parent, shape) and `edges` (start, end, label)."""
    needs.node_package("mermaid")
    done = subprocess.run(
        [needs.program("node"), Path(__file__).with_suffix(".mjs")],
        input=json.dumps(texts),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    results = json.loads(done.stdout)
    for text, result in zip(texts, results, strict=True):
        assert "error" not in result, f"{result['error']}\n{text}"
    return results
