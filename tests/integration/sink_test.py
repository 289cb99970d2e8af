"""The filesystem sink: partition folders, rolling, stopping and full disks."""

import os
import random
import resource
import signal
import subprocess
import time
import unittest
from collections import defaultdict

from compiling import Compiling
from workspace import PATIENCE, csv_table

ROLLING = "sink.rolling-policy."
SUCCESS = {"sink.partition-commit.policy.kind": "success-file"}
FIRST = "part-0000000001.csv"


def partitioned(columns, keys, options=None):
    return csv_table("sink", columns, "out", options).replace(
        " WITH", f" PARTITIONED BY ({keys}) WITH"
    )


def copy(path, options=None, by_key=False):
    columns = "k INT, n INT"
    sink = csv_table("sink", columns, "out", options)
    if by_key:
        sink = partitioned(columns, "k", options)
    return csv_table("t", columns, path) + sink + "INSERT INTO sink SELECT * FROM t;"


def lines(count, keys=1):
    return "".join(f"{n % keys},{n}\n" for n in range(count))


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


class Sinking(Compiling):
    def files(self):
        """The text of each file under out, but for drafts, in the order of their paths."""
        found = {}
        for folder, folders, names in os.walk(self.folder / "out"):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                path = os.path.join(folder, name)
                found[os.path.relpath(path, self.folder / "out")] = self.read(path)
        return dict(sorted(found.items()))

    def await_files(self, expected):
        deadline = time.monotonic() + PATIENCE
        while self.files() != expected and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(self.files(), expected)

    def start_echoing(self, sql, text, **options):
        """Starts an INSERT from a pipe, and returns once its first row has gone through."""
        sql = sql.replace("INSERT", "BEGIN STATEMENT SET; INSERT")
        sql = "CREATE TABLE p (k INT, n INT) WITH ('connector' = 'print');" + sql
        process = self.start(sql + "INSERT INTO p SELECT * FROM t; END", **options)
        process.stdin.write(text.encode())
        self.next_line(process)
        return process


class Partitions(Sinking):
    def test_folders_hold_the_other_columns(self):
        self.run_sql(
            partitioned("d DATE, n INT, k STRING, x STRING", "k, d")
            + """INSERT INTO sink VALUES (DATE '2025-03-01', 1, 'a', 'u'),
                   (DATE '2025-03-02', 2, 'a', 'y'), (DATE '2025-03-01', 3, 'a', 'z');
                 INSERT INTO sink PARTITION (d = '2025-03-01') VALUES (4, 'b', 'w');
                 INSERT INTO sink PARTITION (k = 'a', d = '2025-03-01') (x) VALUES ('v')"""
        )
        expected = {
            f"k=a/d=2025-03-01/{FIRST}": "1,u\n3,z\n",
            "k=a/d=2025-03-01/part-0000000002.csv": ",v\n",
            f"k=a/d=2025-03-02/{FIRST}": "2,y\n",
            f"k=b/d=2025-03-01/{FIRST}": "4,w\n",
        }
        self.assertEqual(self.files(), expected)

    def test_text_neither_leaves_the_folder_nor_hides_a_part(self):
        names = {
            "'../../x'": "..%2F..%2Fx",
            "'..'": "..",
            "'50%:a=b'": "50%25%3Aa%3Db",
            "CHR(0) || CHR(10)": "%00%0A",
            "'é 日'": "é 日",
            "CAST(NULL AS STRING)": "none%2F",
        }
        rows = ", ".join(f"({value}, 1)" for value in names)
        sql = partitioned("`_k/` STRING, n INT", "`_k/`", {"partition.default-name": "none/"})
        self.run_sql(sql + f"INSERT INTO sink VALUES {rows}")
        self.assertEqual(
            self.files(), {f"%5Fk%2F={name}/{FIRST}": "1\n" for name in names.values()}
        )

    def test_every_type_reads_back(self):
        values = """(TRUE, 1.50, -2e-7, TIME '10:00:01', TIMESTAMP '2025-03-01 10:00:00.25',
                     TO_TIMESTAMP_LTZ(1500, 3), '../%41', 1)"""
        columns = """a BOOLEAN, b DECIMAL(4, 2), c DOUBLE, d TIME, e TIMESTAMP(2), f TIMESTAMP_LTZ(3),
                     `.g` STRING, n INT"""
        sql = partitioned(columns, "a, b, c, d, e, f, `.g`")
        sql += f"INSERT INTO sink VALUES {values}; SELECT * FROM sink"
        self.assertEqual(self.rows(sql), self.rows(f"VALUES {values}"))

    def test_names_that_differ_only_in_case_read_back(self):
        sql = partitioned("k INT, K INT, n INT", "k, K") + "INSERT INTO sink VALUES (1, 2, 3);"
        self.assertEqual(self.rows(sql + "SELECT * FROM sink"), [[1, 2, 3]])

    def test_a_glob_is_not_made_a_folder(self):
        self.write("out/a.csv", "1\n")
        sql = csv_table("t", "n INT", "out/*.csv") + "INSERT INTO t VALUES (2)"
        self.assert_fails(sql, "out/*.csv", "glob")
        self.assertEqual(self.names_in("out"), ["a.csv"])

    def test_null_and_empty_text_share_the_default_partition(self):
        sql = partitioned("k STRING, n INT", "k")
        self.run_sql(sql + "INSERT INTO sink VALUES ('', 1), (CAST(NULL AS STRING), 2)")
        self.assertEqual(self.files(), {f"k=__DEFAULT_PARTITION__/{FIRST}": "1\n2\n"})

    def test_a_value_too_long_for_a_name_adds_nothing(self):
        sql = partitioned("k STRING, n INT", "k")
        sql += "INSERT INTO sink VALUES ('a', 1), (REPEAT('/', 85), 2)"
        self.assert_fails(sql, "column k", "255 bytes")
        self.assertEqual(self.names_in("out"), [])

    def test_thousands_of_mixed_partitions_need_few_descriptors(self):
        generator = random.Random(1)
        rows = [(generator.randrange(2000), n) for n in range(20_000)]
        self.write("t.csv", "".join(f"{k},{n}\n" for k, n in rows))
        sql = csv_table("t", "k INT, n INT", "t.csv") + partitioned("k INT, s STRING", "k")
        sql += "INSERT INTO sink SELECT k, LPAD(CAST(n AS STRING), 1000, 'x') FROM t"
        self.run_sql(sql, preexec_fn=limit(resource.RLIMIT_NOFILE, 24))
        expected = defaultdict(str)
        for k, n in rows:
            expected[f"k={k}/{FIRST}"] += f"{n:x>1000}\n"
        self.assertTrue(self.files() == expected)

    def test_changes_keep_their_kinds(self):
        sql = partitioned("k INT, n BIGINT", "k", {"format": "debezium-json"})
        self.run_sql(
            sql + "INSERT INTO sink SELECT k, COUNT(*) FROM (VALUES 1, 2, 1) t(k) GROUP BY k"
        )
        kinds = [text.count('"op":"d"') for text in self.files().values()]
        self.assertEqual(kinds, [1, 0])

    def test_like_brings_the_partitions_along(self):
        self.run_sql(
            partitioned("k INT, n INT", "k")
            + """CREATE TABLE a LIKE sink; CREATE TABLE b LIKE sink (EXCLUDING PARTITIONS);
                 INSERT INTO a VALUES (1, 2); INSERT INTO b VALUES (3, 4)"""
        )
        self.assertEqual(self.files(), {f"k=1/{FIRST}": "2\n", FIRST: "3,4\n"})

    def test_what_cannot_be_written_is_refused(self):
        insert = "INSERT INTO sink VALUES (1, 2)"
        table = partitioned("k INT, n INT", "k")
        for sql, phrase in (
            (partitioned("k INT, n INT", "k, n") + insert, "no partition's"),
            (partitioned("k INT, n INT", "k, k"), "named twice"),
            (partitioned("k ARRAY<INT>, n INT", "k"), "cannot name a partition"),
            (table + "INSERT INTO sink PARTITION (n = 1) VALUES (1)", "not PARTITIONED BY n"),
            (table + "INSERT INTO sink PARTITION (k = 1) VALUES (1, 2)", "fills 1 column"),
            (table + "INSERT OVERWRITE sink VALUES (1, 2)", "not support INSERT OVERWRITE"),
            (copy("-", {ROLLING + "file-size": "big"}), "must be a size"),
            (copy("-", {ROLLING + "check-interval": "soon"}), "must be a duration"),
            (copy("-", {"sink.partition-commit.trigger": "partition-time"}), "not support"),
            (copy("-", {"sink.partition-commit.success-file.name": "../x"}), "plain name"),
        ):
            self.assert_fails(sql, phrase, code=2)


class Rolling(Sinking):
    def test_a_part_ends_with_the_row_that_fills_it(self):
        self.write("t.csv", lines(5000))
        self.run_sql(copy("t.csv", {ROLLING + "file-size": "1 kb"}))
        *full, last = self.files().values()
        self.assertEqual("".join(full) + last, lines(5000))
        for text in full:
            self.assertIn(len(text), range(1024, 1024 + len("0,4999\n")))

    def test_rolled_partitions_of_each_format_merge_back_by_time(self):
        columns = "k INT, n INT, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS ts"
        self.write("t.csv", lines(60_000, 2))
        for form in ("csv", "json", "avro"):
            options = {"format": form, "path": form, ROLLING + "file-size": "20kb"}
            sql = csv_table("t", "k INT, n INT", "t.csv") + partitioned(columns, "k", options)
            sql += "INSERT INTO sink SELECT * FROM t; SELECT k, n FROM sink"
            out, _ = self.run_sql(sql, "--format", "csv")
            self.assertTrue(out == "k,n\n" + lines(60_000, 2), form)
            self.assertGreater(len(self.names_in(f"{form}/k=1")), 1, form)

    def test_each_part_has_its_header(self):
        self.write("t.csv", lines(2))
        self.run_sql(copy("t.csv", {ROLLING + "file-size": "1", "csv.header": "true"}))
        self.assertEqual(list(self.files().values()), ["k,n\n0,0\n", "k,n\n0,1\n"])

    def test_a_bounded_insert_that_fails_adds_no_part_that_rolled(self):
        self.write("t.csv", lines(50_000, 3) + "x,x\n")
        for by_key in (False, True):
            self.assert_fails(copy("t.csv", {ROLLING + "file-size": "4kb"}, by_key), "t.csv:50001")
            self.assertEqual(self.names_in("out"), [])

    def test_parts_appear_while_a_pipe_is_open(self):
        for by_key, option in enumerate(("rollover-interval", "inactivity-interval")):
            options = {ROLLING + option: "20 ms", ROLLING + "check-interval": "10 ms"}
            expected = self.files()
            process = self.start(copy("-", options, by_key))
            folder, key = ("k=7/", "") if by_key else ("", "7,")
            for n in (1, 2):
                process.stdin.write(b"7,%d\n" % n)
                expected[f"{folder}part-{n:010}.csv"] = f"{key}{n}\n"
                self.await_files(expected)

    def test_a_part_of_another_run_is_never_replaced(self):
        process = self.start(copy("-", {ROLLING + "file-size": "1", "csv.header": "false"}))
        process.stdin.write(b"1,1\n")
        self.await_files({FIRST: "1,1\n"})
        self.write("out/part-0000000002.csv", "2,2\n")
        process.communicate(b"3,3\n", PATIENCE)
        self.assertEqual(list(self.files().values()), ["1,1\n", "2,2\n", "3,3\n"])

    def test_a_success_file_follows_the_parts(self):
        options = {**SUCCESS, ROLLING + "rollover-interval": "0", ROLLING + "check-interval": "0"}
        self.start(copy("-", options, by_key=True)).stdin.write(b"1,2\n")
        self.await_files({"k=1/_SUCCESS": "", f"k=1/{FIRST}": "2\n"})

    def test_a_success_file_waits_for_its_delay_or_the_end_of_input(self):
        sql = copy("-", {**SUCCESS, "sink.partition-commit.delay": "1 h"}, by_key=True)
        process = self.start_echoing(sql, "1,2\n")
        process.terminate()
        process.wait(PATIENCE)
        self.assertEqual(list(self.files()), [f"k=1/{FIRST}"])
        self.run_sql(sql, stdin="1,3\n")
        self.assertIn("k=1/_SUCCESS", self.files())


class Stopping(Sinking):
    def test_a_signal_keeps_the_rows_of_a_pipe(self):
        for n, number in enumerate((signal.SIGINT, signal.SIGTERM, signal.SIGHUP)):
            process = self.start_echoing(
                copy("-", by_key=True),
                f"{n},5\n{n},half a row",
                preexec_fn=lambda number=number: signal.signal(number, signal.SIG_DFL),
            )
            process.send_signal(number)
            process.send_signal(number)  # as `timeout` does
            self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (-number, b""))
        self.assertEqual(self.files(), {f"k={n}/{FIRST}": "5\n" for n in range(3)})
        self.assertEqual(self.names_in("out"), ["k=0", "k=1", "k=2"])

    def test_a_signal_leaves_nothing_of_a_bounded_insert(self):
        self.write("t.csv", lines(100_000))
        process = self.start_echoing(copy("t.csv", {ROLLING + "file-size": "1kb"}), "")
        process.terminate()  # it is waiting for its output to be read
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(self.names_in("out"), [])

    def test_so_it_does_after_the_last_row_while_statistics_are_owed(self):
        self.write("t.csv", lines(100_000))
        sql = copy("t.csv").replace("INSERT", "BEGIN STATEMENT SET; INSERT")
        sql += "INSERT INTO p SELECT * FROM t ORDER BY n DESC; END"
        process = self.start(
            "CREATE TABLE p (k INT, n INT) WITH ('connector' = 'print');" + sql,
            "--stats",
            "--set",
            "execution.runtime-mode=batch",
        )
        self.next_line(process)
        process.terminate()
        process.communicate(timeout=PATIENCE)
        self.assertEqual((process.returncode, self.names_in("out")), (-signal.SIGTERM, []))

    def test_an_executable_does_the_same(self):
        options = {ROLLING + "inactivity-interval": "0", ROLLING + "check-interval": "0"}
        self.write("q.sql", copy("-", options, by_key=True))
        self.compile("q.sql", "-o", "q", "--emit=exe")
        with subprocess.Popen("./q", cwd=self.folder, stdin=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(b"1,2\n")
            self.await_files({f"k=1/{FIRST}": "2\n"})
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(self.names_in("out"), ["k=1"])


class FullDisk(Sinking):
    FULL = staticmethod(limit(resource.RLIMIT_FSIZE, 200_000))

    def test_no_partition_gains_a_part(self):
        self.write("t.csv", "1,1\n" + lines(100_000))
        self.assert_fails(copy("t.csv", by_key=True), "cannot write to out", preexec_fn=self.FULL)
        self.assertEqual(self.names_in("out"), [])

    def test_standard_output(self):
        self.write("t.csv", lines(100_000))
        with open(self.folder / "result", "wb") as result:
            sql = csv_table("t", "k INT, n INT", "t.csv") + "SELECT * FROM t"
            self.assert_fails(sql, "standard output", preexec_fn=self.FULL, stdout=result)

    def test_late_rows(self):
        self.write("t.csv", "".join(f"2025-03-01 10:0{minute}:00\n" for minute in (5, 0, 6, 7)))
        table = csv_table(
            "t",
            "ts TIMESTAMP(3), WATERMARK FOR ts AS ts",
            "t.csv",
            {"scan.late-rows.path": "/dev/full"},
        )
        for ending in ("", "LIMIT 2"):
            sql = f"{table} SELECT * FROM (SELECT COUNT(*) OVER (ORDER BY ts) FROM t) {ending}"
            self.assert_fails(sql, "cannot write to /dev/full")


if __name__ == "__main__":
    unittest.main()
