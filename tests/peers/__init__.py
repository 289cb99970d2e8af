"""Drivers for other engines, which answer test cases and are timed by the benchmark."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tests.harness.casefile import Row

PEERS = Path(os.environ.get("WEIR_PEERS", Path.home() / ".cache/weir-peers"))


class PeerError(Exception):
    """The peer refused the script or failed while running it."""


@dataclass
class Answer:
    columns: list[tuple[str, str]]  # name, type
    changes: list[tuple[str, Row]]  # +I, -U, +U or -D; values
    updating: bool = False
    seconds: float = 0.0


class Peer(Protocol):
    name: str

    def run(self, script: str, folder: Path) -> Answer:
        """The result of the script's last statement. Its files are in `folder`."""

    def close(self) -> None: ...


def installed(name: str) -> Path:
    if not (PEERS / name).exists():
        raise SystemExit(f"{PEERS / name} is missing: run tests/peers/install")
    return PEERS / name
