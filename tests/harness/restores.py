"""Compares a run that is restored from a snapshot before each batch with an undisturbed one, and then
runs whose keys all spill after each batch."""

import subprocess
from itertools import zip_longest
from pathlib import Path

MOST_BATCHES = 100
RESTORED, SPILLED = "--set=weir.test.restore=true", "--set=weir.test.spill=true"


def first_difference(got: list[str], wanted: list[str]) -> str | None:
    pairs = zip_longest(got, wanted)
    return next((f"{line}, and not {other}" for line, other in pairs if line != other), None)


def differs_if_restored(
    command: list[str], folder: Path, inputs: str, spills: bool = True
) -> str | None:
    """Names the first difference, if only of order. `inputs` is a glob for the files of rows.
    Spilling may change the order of keys, so its lines are sorted."""
    rows = sum(path.read_bytes().count(b"\n") for path in folder.glob(inputs))

    def lines(size: int, *settings: str) -> list[str]:
        flags = [f"--set=weir.batch-size={size}", *settings]
        run = subprocess.run(
            command + flags, cwd=folder, capture_output=True, text=True, check=False
        )
        return [f"exit {run.returncode}", *(run.stderr + run.stdout).splitlines()]

    size = rows // MOST_BATCHES + 1
    undisturbed = lines(size)
    if difference := first_difference(lines(size, RESTORED), undisturbed):
        return f"restored before each batch of {size}: {difference}"
    for settings in ([SPILLED], [SPILLED, RESTORED]) if spills else ():
        if difference := first_difference(sorted(lines(size, *settings)), sorted(undisturbed)):
            return f"batches of {size}, with {' '.join(settings)}: {difference}"
    return None
