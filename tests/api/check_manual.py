"""docs/c-api.md shows its example as it is, and what it prints. The argument is that program."""

import subprocess
import sys
from pathlib import Path

docs = Path(__file__).parents[2] / "docs"
manual = (docs / "c-api.md").read_text()
for name in ("alerts.sql", "main.c"):
    assert (docs / "examples/c-api" / name).read_text() in manual, f"{name} differs in the manual"
printed = subprocess.check_output(sys.argv[1], text=True)
assert printed, "the example found nothing"
assert f"```\n{printed}```" in manual, printed
