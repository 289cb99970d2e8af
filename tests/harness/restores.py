"""Compares a run that is restored from a snapshot before each batch with an undisturbed one."""

import subprocess
from itertools import zip_longest
from pathlib import Path

MOST_BATCHES = 400


def differs_if_restored(command: list[str], folder: Path, inputs: str) -> str | None:
    """Names the first difference, if only of order. `inputs` is a glob for the files of rows."""
    rows = sum(path.read_bytes().count(b"\n") for path in folder.glob(inputs))
    size = rows // MOST_BATCHES + 1
    outputs = []
    for restores in ("false", "true"):
        settings = [f"--set=weir.batch-size={size}", f"--set=weir.test.restore={restores}"]
        run = subprocess.run(
            command + settings, cwd=folder, capture_output=True, text=True, check=False
        )
        outputs.append([f"exit {run.returncode}", *(run.stderr + run.stdout).splitlines()])
    for undisturbed, restored in zip_longest(*outputs):
        if restored != undisturbed:
            return f"restored before each batch of {size}: {restored}, and not {undisturbed}"
    return None
