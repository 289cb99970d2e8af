"""UNION ALL, statement sets, and how a statement reads several inputs."""

import json
import os
import random

from workspace import PATIENCE, Workspace, csv_table, json_rows

SIZES = (1, 3, 64, 1024)
PRINT = "CREATE TABLE p (v INT) WITH ('connector' = 'print');"


def timed(name, delay=0, precision=3):
    watermark = f"WATERMARK FOR ts AS ts - INTERVAL '{delay}' SECOND"
    return csv_table(name, f"v INT, ts TIMESTAMP({precision}), {watermark}", f"{name}.csv")


def plain(name, path=None):
    return csv_table(name, "v INT", path or f"{name}.csv")


def lines(rows):
    return "".join(
        f"{v},2025-01-01 {s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}\n" for v, s in rows
    )


def rising(chance, first, count, jitter=0):
    return [(first + i, i // 3 + chance.randint(0, jitter)) for i in range(count)]


def by_time(rows):
    return [v for v, _ in sorted(rows, key=lambda row: row[1])]


class Unions(Workspace):
    def values(self, sql, size=1024):
        return [row[0] for row in self.rows(f"SET 'weir.batch-size' = '{size}';" + sql)]

    def assert_at_every_size(self, sql, expected):
        for size in SIZES:
            self.assertEqual(self.values(sql, size), expected, f"in batches of {size}")

    def plan(self, tables, query):
        return self.run_sql(f"{tables} EXPLAIN {query}")[0]

    def test_types_widen_and_a_bare_null_fits_any(self):
        rows = self.rows(
            "SELECT NULL, 'a' UNION ALL (SELECT 1, NULL UNION ALL SELECT 2, 'bc') "
            "UNION ALL SELECT 2.5, 'def'"
        )
        self.assertEqual(rows, [[None, "a"], [1, None], [2, "bc"], [2.5, "def"]])
        self.assert_fails("SELECT 1 AS n UNION ALL SELECT TRUE", "column n mixes INT", code=2)

    def test_a_long_chain_is_flat_up_to_its_limit(self):
        chain = [f"SELECT {i}" for i in range(1001)]
        self.assertEqual(self.values(" UNION ALL ".join(chain[:250])), list(range(250)))
        self.assert_fails(" UNION ALL ".join(chain), "at most 1000", code=2)

    def test_views_that_double_are_refused_quickly(self):
        views = "CREATE VIEW v0 AS SELECT 1 AS n;" + "".join(
            f"CREATE VIEW v{i + 1} AS SELECT * FROM v{i} UNION ALL SELECT * FROM v{i};"
            for i in range(40)
        )
        self.assert_fails(views, "more than 10000 operators", code=2)

    def test_each_row_takes_the_branches_in_turn(self):
        self.write("a.csv", "".join(f"{v}\n" for v in range(3000)))
        query = (
            "WITH w AS (SELECT v + 1 AS v FROM a WHERE v <> 7) SELECT 6000 / v FROM w "
            "UNION ALL SELECT -v FROM w WHERE MOD(v, 3) = 0 UNION ALL SELECT * FROM a"
        )
        expected = []
        for v in range(3000):
            if v != 7:
                expected += [6000 // (v + 1)] + [-v - 1] * (v % 3 == 2)
            expected.append(v)
        self.assert_at_every_size(plain("a") + query, expected)
        self.assertNotIn("Union", self.plan(plain("a"), query))

    def test_files_without_event_time_are_read_as_listed(self):
        self.write("a.csv", "1\n" * 40000)
        self.write("b.csv", "2\n" * 40000)
        sql = plain("a") + plain("b") + "SELECT * FROM b UNION ALL SELECT * FROM a"
        self.assertEqual(self.values(sql), [2] * 40000 + [1] * 40000)

    def test_ties_go_to_the_table_listed_first(self):
        chance = random.Random(2)
        a, b = rising(chance, 0, 3000, 4), rising(chance, 10000, 2000)
        self.write("a.csv", lines(a))
        self.write("b.csv", lines(b))
        tables = timed("a", 5) + timed("b")
        query = (
            "SELECT v FROM (SELECT * FROM b UNION ALL SELECT * FROM a WHERE v > 9 "
            "UNION ALL SELECT -v, ts FROM b) WHERE v <> 50 ORDER BY ts"
        )
        both = [row for v, s in b for row in ((v, s), (-v, s))]
        self.assert_at_every_size(tables + query, by_time(both + a[10:50] + a[51:]))
        self.assertNotIn("one at a time", self.plan(tables, query))

    def test_paths_that_meet_again_take_turns_only_if_that_matters(self):
        rows = rising(random.Random(3), 1, 2000)
        self.write("a.csv", lines(rows))
        both = (
            "SELECT * FROM a UNION ALL SELECT * FROM a MATCH_RECOGNIZE (ORDER BY ts "
            "MEASURES -A.v AS v, MATCH_ROWTIME() AS at PATTERN (A) DEFINE A AS MOD(v, 2) = 0)"
        )
        ordered = f"SELECT v FROM ({both}) ORDER BY ts"
        found = self.values(timed("a") + ordered)
        self.assertCountEqual(found, [*range(1, 2001), *range(-2, -2001, -2)])
        self.assert_at_every_size(timed("a") + ordered, found)
        self.assertIn("one at a time", self.plan(timed("a"), ordered))
        self.assertNotIn("one at a time", self.plan(timed("a"), both))

    def test_a_time_attribute_must_be_one_in_every_input(self):
        query = "SELECT * FROM a UNION ALL SELECT * FROM b ORDER BY ts"
        sql = timed("a") + timed("b", precision=6) + query
        self.assert_fails(sql, "must start with a time attribute", code=2)

    def test_merging_by_event_time_keeps_few_rows_waiting(self):
        self.write("a.csv", lines((1, i // 10) for i in range(300000)))
        self.write("b.csv", lines((2, i // 5) for i in range(300000)))
        _, err = self.run_sql(
            timed("a") + timed("b") + "CREATE TABLE o (v INT) WITH ('connector' = 'blackhole');"
            "INSERT INTO o SELECT v FROM (SELECT * FROM a UNION ALL SELECT * FROM b) ORDER BY ts",
            "--stats",
        )
        self.assertLess(float(err.split("peak memory ")[1].split()[0]), 4)  # one file is 8 MiB

    def test_a_row_is_late_by_its_own_table(self):
        self.write("a.csv", lines([(1, 50), (2, 60), (3, 55), (4, 70)]))
        self.write("b.csv", lines([(5, 10), (6, 20), (7, 30), (8, 25), (9, 26)]))
        query = "SELECT v FROM (SELECT * FROM a UNION ALL SELECT * FROM b) ORDER BY ts"
        for size in (1, 1024):
            flags = ("--format", "json", "--set", f"weir.batch-size={size}")
            out, err = self.run_sql(timed("a") + timed("b") + query, *flags)
            self.assertEqual(json_rows(out), [[5], [6], [7], [1], [2], [4]])
            self.assertIn("a.csv:3: warning: dropped 1 late row", err)
            self.assertIn("b.csv:4: warning: dropped 2 late rows", err)

    def test_a_quiet_pipe_does_not_starve_the_others(self):
        os.mkfifo(self.folder / "unopened")
        self.write("c.csv", "3\n")
        process = self.start(
            plain("a", "unopened") + plain("b", "-") + plain("c") + "SELECT * FROM a "
            "UNION ALL SELECT * FROM b UNION ALL SELECT * FROM c",
            "--format=json",
        )
        self.assertEqual(json.loads(self.next_line(process)), {"v": 3})
        process.stdin.write(b"2\n")
        self.assertEqual(json.loads(self.next_line(process)), {"v": 2})
        self.write("unopened", "1\n")
        self.assertEqual(json_rows(process.communicate(b"", PATIENCE)[0].decode()), [[1]])

    def test_a_file_keeps_pace_with_a_pipe(self):
        self.write("a.csv", lines([(1, 10), (3, 30)]))
        tables = timed("a") + timed("b").replace("b.csv", "-")
        query = "SELECT v FROM (SELECT * FROM a UNION ALL SELECT * FROM b) ORDER BY ts"
        process = self.start(tables + query, "--format=json")
        process.stdin.write(lines([(2, 20)]).encode())
        self.assertEqual(json.loads(self.next_line(process)), {"v": 1})
        self.assertEqual(json_rows(process.communicate(b"", PATIENCE)[0].decode()), [[2], [3]])


class StatementSets(Workspace):
    TABLES = plain("a") + plain("low", "low") + plain("high", "high") + PRINT

    def together(self, *inserts):
        body = "".join(f"INSERT INTO {insert};" for insert in inserts)
        return f"{self.TABLES} EXECUTE STATEMENT SET BEGIN {body} END;"

    def test_a_shared_source_is_read_once(self):
        sql = (
            self.TABLES.replace("a.csv", "-") + "BEGIN STATEMENT SET;"
            "INSERT INTO low SELECT * FROM a WHERE v < 2;"
            "INSERT INTO high SELECT * FROM a WHERE v > 2;"
            "INSERT INTO low SELECT -v FROM a; END;"
            "SELECT * FROM low; SELECT * FROM high"
        )
        self.assertEqual(self.rows(sql, stdin="1\n2\n3\n"), [[1], [-1], [-2], [-3], [3]])

    def test_no_file_is_added_if_any_insert_fails(self):
        self.write("a.csv", "1\n0\n")
        sql = self.together("low SELECT * FROM a", "high SELECT 1 / v FROM a")
        self.assert_fails(sql, "a.csv:2")
        self.assertEqual(self.names_in("low") + self.names_in("high"), [])

    def test_a_file_is_taken_back_if_another_cannot_be_added(self):
        sql = self.together("low SELECT * FROM a", "high SELECT * FROM a", "p SELECT * FROM a")
        process = self.start(sql.replace("a.csv", "-"))
        process.stdin.write(b"1\n")
        self.next_line(process)
        (self.folder / "high").rename(self.folder / "moved")
        process.communicate(b"", PATIENCE)
        self.assertEqual(process.returncode, 1)
        self.assertEqual(self.names_in("low"), [])

    def test_a_reader_that_leaves_fails_the_other_inserts(self):
        self.write("a.csv", "1\n")
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        sql = self.together("low SELECT * FROM a", "p SELECT * FROM a")
        self.assert_fails(sql, "INSERT did not", stdout=writing)
        self.assertEqual(self.names_in("low"), [])
