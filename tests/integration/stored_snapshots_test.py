"""Every savepoint in tests/snapshots still opens, and gives its case's answer."""

import unittest
from pathlib import Path

from workspace import WEIR

from tests.harness.record_snapshots import STORE, restored_failure


class StoredSnapshots(unittest.TestCase):
    def test_each_is_restored(self):
        folders = sorted(STORE.glob("*/"))
        self.assertTrue(folders)
        for folder in folders:
            has_pattern = "MATCH_RECOGNIZE" in (folder / "case.txtar").read_text()
            for engine in ("auto", "nfa") if has_pattern else ("auto",):
                with self.subTest(folder.name, engine=engine):
                    flags = f"--from={folder}", f"--set=weir.match.engine={engine}"
                    self.assertIsNone(restored_failure(Path(WEIR), folder, *flags))
