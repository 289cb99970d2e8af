"""A test case that uses weir as another project would, in a folder outside the checkout."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["WEIR"]).resolve().parents[1]

# In the example's ticks ACME falls by 3, and BOLT by 1 and later by 6; their limits are 0.5 and 5.
SMALL_DIP = "1: buy BOLT at 49.50, after a fall from 50.00 to 49.00\n"
ACME_DIP = "1: buy ACME at 98.00, after a fall from 100.00 to 97.00\n"
BOLT_DIP = "2: buy BOLT at 47.00, after a fall from 52.00 to 46.00\n"
ORDERS = ACME_DIP + BOLT_DIP


def run(*command, code=0, cwd=None, **environment):
    """Returns all that the command printed."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode != code:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout


def edit(path, old, new):
    text = path.read_text()
    assert old in text, f"{path} has no {old!r}"
    path.write_text(text.replace(old, new))


def needed_libraries(binary):
    lines = (line.split() for line in run("objdump", "-p", binary).splitlines())
    return {words[1] for words in lines if words[:1] == ["NEEDED"]}


class Consumer(unittest.TestCase):
    """Has a copy of docs/examples/embed in `project`."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.project = shutil.copytree(SOURCE / "docs/examples/embed", self.folder / "my project")
        self.build = self.folder / "my build"

    def configure(self, *options, code=0):
        return run("cmake", "-S", self.project, "-B", self.build, *options, code=code)

    def rebuild(self):
        return run("cmake", "--build", self.build, "--parallel", str(os.cpu_count()))

    def assert_follows_the_rule(self, rebuild, trader):
        """The program is right, is left alone while nothing changes, and follows an edit."""
        rebuild()
        self.assertEqual(run(trader), ORDERS)
        built = trader.stat().st_mtime_ns
        rebuild()
        self.assertEqual(trader.stat().st_mtime_ns, built)
        edit(self.project / "rule.sql", "WHERE high - low >=", "WHERE high - low <")
        rebuild()
        self.assertEqual(run(trader), SMALL_DIP)
