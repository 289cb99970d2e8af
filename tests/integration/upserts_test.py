"""What is planned for tables of upserts, and for tables that are asked for their rows."""

import json
import sqlite3
import time
from contextlib import closing

from tests.integration.workspace import Workspace, csv_table, json_rows

UPSERTS = "WITH ('changelog.mode' = 'upsert');"
TABLES = f"""
CREATE TABLE log (k STRING, n INT, x DOUBLE, pt AS PROCTIME());
CREATE TABLE by_k (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) {UPSERTS}
CREATE TABLE by_n (k STRING, n BIGINT, PRIMARY KEY (n) NOT ENFORCED) {UPSERTS}
CREATE TABLE asked (k STRING, n INT, x DOUBLE, m AS n + 1) WITH ('lookup.cache' = 'NONE');
"""
COUNTS = "SELECT k, COUNT(*) FROM log GROUP BY k"
ASKING = "SELECT * FROM log JOIN asked {} FOR SYSTEM_TIME AS OF log.pt AS a ON {}"


def sqlite_table(name, columns):
    return (
        f"CREATE TABLE {name} ({columns}) WITH ('connector' = 'jdbc', "
        f"'url' = 'jdbc:sqlite:test.db', 'table-name' = '{name}');"
    )


class Plans(Workspace):
    def plan(self, sql, before=""):
        return self.run_sql(f"{TABLES}{before} EXPLAIN CHANGELOG_MODE {sql}")[0]

    def test_changes_are_materialized_only_where_rows_may_share_the_key(self):
        setting = "SET 'table.exec.sink.upsert-materialize' = '{}';".format
        for sql, before, materializes in [
            (f"INSERT INTO by_k {COUNTS} HAVING COUNT(*) > 1", "", False),
            ("INSERT INTO by_n SELECT MAX(k), n FROM log GROUP BY n", "", False),
            (f"INSERT INTO by_n {COUNTS}", "", True),
            (f"INSERT INTO by_k {COUNTS}, n", "", True),
            (f"INSERT INTO by_k {COUNTS}", setting("FORCE"), True),
            (f"INSERT INTO by_n {COUNTS}", setting("none"), False),
        ]:
            with self.subTest(before + sql):
                plan = self.plan(sql, before)
                self.assertEqual("Materialize by" in plan, materializes)
                self.assertRegex(plan, r"Upserts by \w\n    \| changelogMode=\[I,UA,D\]")

    def test_inserts_are_upserts_already(self):
        self.assertNotIn("Upserts", self.plan("INSERT INTO by_k SELECT k, n FROM log"))

    def test_a_source_that_is_read_twice_is_normalized_once(self):
        plan = self.plan("SELECT * FROM by_k a JOIN by_k b ON a.n = b.n")
        self.assertEqual(plan.count("Normalize by k"), 1)

    def test_upserts_need_a_key(self):
        sql = f"CREATE TABLE t (n INT) {UPSERTS} EXPLAIN SELECT * FROM t"
        self.assert_fails(sql, "needs a PRIMARY KEY", code=2)

    def test_a_filter_on_the_left_goes_before_the_asking(self):
        plan = self.plan(ASKING.format("", "log.k = a.k AND a.n = 3 WHERE log.n > 0"))
        self.assertRegex(plan, r"(?s)Filter n > 0.*Inner lookup join: asks asked for .*k = k")

    def test_asking_needs_a_key(self):
        for condition in ("log.n < a.n", "log.n = a.m", "log.x = a.x"):
            sql = TABLES + "EXPLAIN " + ASKING.format("", condition)
            self.assert_fails(sql, "ON has no equality", "'FULL'", code=2)

    def test_bad_caches_are_refused(self):
        for options, phrase in [
            ("'lookup.cache' = 'PARTIAL'", "nothing bounds this cache"),
            ("'lookup.cache' = 'some'", "PARTIAL"),
            ("'lookup.cache.ttl' = 'long'", "lookup.cache.ttl"),
            ("'lookup.partial-cache.max-row' = '1'", "'lookup.partial-cache.max-rows'?"),
            ("'lookup.full-cache.reload-strategy' = 'TIMED'", "does not support"),
        ]:
            sql = ASKING.format(f"/*+ OPTIONS({options}) */", "log.k = a.k")
            self.assert_fails(f"{TABLES} EXPLAIN {sql}", phrase, code=2)


class Runs(Workspace):
    def execute(self, sql):
        with closing(sqlite3.connect(self.folder / "test.db", isolation_level=None)) as database:
            return database.execute(sql).fetchall()

    def test_a_join_sees_its_table_change(self):
        self.execute("CREATE TABLE owners AS SELECT 1 AS id, 'ash' AS name")
        process = self.start(
            csv_table("ids", "id INT, pt AS PROCTIME()", "-")
            + sqlite_table("owners", "id INT, name STRING")
            + "SELECT name FROM ids LEFT JOIN owners FOR SYSTEM_TIME AS OF pt AS o USING (id)",
            "--format=json",
        )
        for name, then in [
            ("ash", "UPDATE owners SET name = 'elm'"),
            ("elm", "DELETE FROM owners"),
            (None, "DROP TABLE owners"),
        ]:
            process.stdin.write(b"1\n")
            self.assertEqual(json_rows(self.next_line(process)), [[name]])
            self.execute(then)
        _, err = process.communicate(b"1\n")
        self.assertEqual(process.returncode, 1)
        self.assertIn(b"no such table", err)

    def test_a_column_from_the_clock_does_not_keep_a_row_in_a_sink(self):
        self.execute("CREATE TABLE by_count (n INT PRIMARY KEY, k TEXT, since TEXT)")
        process = self.start(
            csv_table("log", "k STRING", "-")
            + sqlite_table("by_count", "n BIGINT PRIMARY KEY NOT ENFORCED, k STRING, since STRING")
            + "INSERT INTO by_count SELECT COUNT(*), k, CAST(NOW() AS STRING) FROM log GROUP BY k"
        )
        for _ in range(5):
            process.stdin.write(b"ash\n")
            time.sleep(0.1)
        self.assertEqual(process.communicate()[1], b"")
        self.assertEqual(self.execute("SELECT n, k FROM by_count"), [(5, "ash")])

    def test_a_late_change_that_was_made_from_others_names_its_table(self):
        rows = [{"id": hour % 2, "ts": f"2025-01-01 0{hour}:00:00"} for hour in (1, 2, 3)]
        events = (json.dumps({"op": "c", "after": row}) + "\n" for row in rows)
        self.write("feed.json", "".join(events))
        out, err = self.run_sql(
            "SET 'table.exec.source.cdc-events-duplicate' = 'true';"
            + csv_table(
                "feed",
                "id INT PRIMARY KEY NOT ENFORCED, ts TIMESTAMP(3), WATERMARK FOR ts AS ts",
                "feed.json",
                {"format": "debezium-json"},
            )
            + "SELECT COUNT(*) FROM TUMBLE(TABLE feed, DESCRIPTOR(ts), INTERVAL '1' HOUR) "
            "GROUP BY window_start, window_end",
            "--format=json",
        )
        self.assertEqual(json_rows(out), [[1]] * 3)
        self.assertIn("feed: warning: dropped 1 late row", err)
