"""The cache of compiled objects never changes a result."""

import os
import shutil
from unittest import mock

from workspace import Workspace


class Cache(Workspace):
    def entries(self):
        return sorted((self.folder / ".cache/weir").glob("*"))

    def test_a_script_is_compiled_once(self):
        self.assertEqual(self.rows("SELECT 1"), [[1]])
        [entry] = self.entries()
        inode = entry.stat().st_ino
        self.assertEqual(self.rows("SELECT 1"), [[1]])
        self.assertEqual([e.stat().st_ino for e in self.entries()], [inode])

    def test_the_text_and_the_settings_pick_the_entry(self):
        self.assertEqual(self.rows("SELECT 1"), [[1]])
        self.assertEqual(self.rows("SELECT 2"), [[2]])
        self.run_sql("SELECT 2", "--set", "execution.runtime-mode=batch")
        self.assertEqual(len(self.entries()), 3)

    def test_new_rules_of_a_time_zone_are_seen(self):
        sql = "SELECT CONVERT_TZ('2025-01-01 00:00:00', 'UTC', 'Here')"
        for rules, time in (("Asia/Tokyo", "09:00:00"), ("Asia/Kolkata", "05:30:00")):
            shutil.copy(f"/usr/share/zoneinfo/{rules}", self.folder / "Here")
            with mock.patch.dict(os.environ, TZDIR=str(self.folder)):
                self.assertEqual(self.rows(sql), [[f"2025-01-01 {time}"]])

    def test_a_damaged_entry_is_replaced(self):
        self.rows("SELECT 1")
        [entry] = self.entries()
        whole = entry.read_bytes()
        for damaged in (b"", whole[:100], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
            entry.write_bytes(damaged)
            self.assertEqual(self.rows("SELECT 1"), [[1]])
            self.assertEqual(entry.read_bytes(), whole)

    def test_a_folder_that_others_can_write_is_not_used(self):
        (self.folder / ".cache/weir").mkdir(parents=True)
        (self.folder / ".cache/weir").chmod(0o777)
        self.assertEqual(self.rows("SELECT 1"), [[1]])
        self.assertEqual(self.entries(), [])

    def test_no_cache_stores_nothing(self):
        self.run_sql("SELECT 1", "--no-cache")
        self.assertEqual(self.entries(), [])
