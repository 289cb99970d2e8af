"""Real servers for tests, the example and the benchmark, each in a temporary folder on loopback.

Use one in `with`, or call `start` and `close`. Neither it nor its folder outlives this process,
however that ends. Start it from the main thread, since Linux ends it with the thread.
"""

import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path
from signal import Signals
from typing import TypeVar

HOST = "127.0.0.1"
PATIENCE = 120  # seconds

Command = Sequence[str | Path]
Result = TypeVar("Result")
Self = TypeVar("Self", bound="Server")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def wait_for(what: str, attempt: Callable[[], Result | None], seconds: float = PATIENCE) -> Result:
    """The first true result of `attempt`."""
    deadline = time.monotonic() + seconds
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return result


def output_of(command: Command, text: str = "") -> str:
    run = subprocess.run(command, input=text.encode(), capture_output=True, cwd="/", check=False)
    if run.returncode:
        raise RuntimeError((run.stderr or run.stdout).decode(errors="replace"))
    return run.stdout.decode(errors="surrogateescape")


def mortal(command: Command, signal: Signals = Signals.SIGKILL) -> list[str | Path]:
    """The command, made to get `signal` when the thread that starts it ends."""
    return ["setpriv", "--pdeathsig", signal.name.removeprefix("SIG"), *command]


class Server:
    """`stop` and `kill` keep the port and the data for the next `start`."""

    stop_signal = Signals.SIGTERM
    kill_signal = Signals.SIGKILL

    def __init__(self) -> None:
        self.name = type(self).__name__
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"weir-{self.name.lower()}-"))
        self.log = self.folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None
        # Its input ends when we do. The second try is for a server that was still writing.
        sweep = 'read -r _; rm -rf "$0" 2>/dev/null || { sleep 2; rm -rf "$0"; }'
        self.sweeper = subprocess.Popen(
            ["sh", "-c", sweep, self.folder], stdin=subprocess.PIPE, start_new_session=True
        )

    def command(self) -> Command:
        """Prepares the folder, and says how to run the server."""
        raise NotImplementedError

    def ready(self) -> bool:
        raise NotImplementedError

    def as_owner(self, command: Command) -> Command:
        return command

    def start(self) -> None:
        command = self.as_owner(mortal(self.command(), self.kill_signal))
        with self.log.open("wb") as log:
            process = self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                start_new_session=True,  # so that Ctrl-C reaches its clients first
            )
        wait_for(f"{self.name} to start", lambda: process.poll() is not None or self.ready())
        if process.returncode is not None:
            raise RuntimeError(f"{self.name} ended:\n{self.log.read_text()[-4000:]}")

    def stop(self) -> None:
        """Shuts it down in good order."""
        self.end(self.stop_signal)

    def kill(self) -> None:
        """Ends it as a crash would."""
        self.end(self.kill_signal)

    def end(self, signal: Signals) -> None:
        if self.process:
            self.process.send_signal(signal)
            self.process.wait(PATIENCE)

    def close(self) -> None:
        self.kill()
        self.sweeper.communicate()

    def for_module(self: Self) -> Self:
        """Starts it for the rest of a test module. Call it in `setUpModule` or `setUpClass`."""
        unittest.addModuleCleanup(self.close)
        self.start()
        return self

    def __enter__(self: Self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
