"""The filesystem connector: files, pipes, folders and late rows."""

import os
import re
import resource
import unittest

from workspace import PATIENCE, Workspace, csv_table, json_rows


def numbers(path, name="t", options=None):
    return csv_table(name, "n INT", path, options)


ALL = "SELECT * FROM t;"
COPY = numbers("out", "sink") + "INSERT INTO sink SELECT * FROM t;"
IN_ORDER = """SELECT * FROM t MATCH_RECOGNIZE (
                ORDER BY ts MEASURES A.ts AS seen PATTERN (A) DEFINE A AS TRUE);"""


class Source(Workspace):
    def test_reads_a_file_url_and_standard_input(self):
        self.write("t.csv", "1\n2")
        self.assertEqual(self.rows(numbers(f"file://{self.folder}/t.csv") + ALL), [[1], [2]])
        self.assertEqual(self.rows(numbers("-") + ALL, stdin="3\n4"), [[3], [4]])

    def test_standard_input_is_read_only_once(self):
        self.assert_fails(numbers("-") + ALL + ALL, "standard input", code=2)

    def test_reads_a_folder_in_name_order(self):
        for name, text in {
            "b": "n\n2\n",
            "a": "1",
            "c": "",
            "d": "3\n",
            ".e": "9\n",
            "_f": "9\n",
        }.items():
            self.write(f"in/{name}", text)
        self.assertEqual(self.rows(numbers("in") + ALL), [[1], [2], [3]])

    def test_a_missing_file_is_named_and_nothing_is_made(self):
        self.assert_fails(numbers("absent.csv") + COPY, "absent.csv", "No such file")
        self.assertFalse((self.folder / "out").exists())

    def test_a_bad_row_is_located_after_the_rows_before_it(self):
        self.write("t.csv", "1\n" * 200_000 + "1x\n3\n")
        out, err = self.run_sql(numbers("t.csv") + ALL, "--format", "json", code=1)
        self.assertEqual(out.count("\n"), 200_000)
        self.assertRegex(err, r"^weir: t\.csv:200001: .*1x")

    def test_a_failed_expression_is_located(self):
        self.write("t.csv", "n\n" + "1\n" * 3000 + "0\n")
        self.assert_fails(numbers("t.csv") + "SELECT 1 / n FROM t", "weir: t.csv:3002: ", "zero")

    def test_skipped_rows_are_reported(self):
        self.write("t.csv", "a,b\n1,2\n,\nx,3\n4,5,6\n")
        table = csv_table("t", "a INT, b INT", "t.csv", {"csv.ignore-parse-errors": "true"})
        out, err = self.run_sql(table + ALL, "--format", "json")
        self.assertEqual(json_rows(out), [[1, 2], [None, 3]])
        for phrase in (
            "1 row holding only delimiters",
            "1 bad row",
            "1 bad field",
            "t.csv:4",
            "t.csv:5",
        ):
            self.assertIn(phrase, err)

    def test_results_come_while_a_pipe_is_open(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start(numbers("pipe") + ALL, "--format", "json")
        with open(self.folder / "pipe", "r+b", buffering=0) as pipe:
            for n in range(3):
                pipe.write(b"%d\n" % n)
                self.assertEqual(json_rows(self.next_line(process)), [[n]])
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_processing_time_moves_while_a_pipe_is_quiet(self):
        sql = (
            csv_table("t", "n INT, pt AS PROCTIME()", "-")
            + """
            SELECT * FROM t MATCH_RECOGNIZE (
              ORDER BY pt MEASURES A.n AS n
              PATTERN (A+) WITHIN INTERVAL '0.1' SECOND DEFINE A AS n = 1)"""
        )
        process = self.start(sql, "--format", "json")
        process.stdin.write(b"1\n")
        self.assertEqual(json_rows(self.next_line(process)), [[1]])


class Sink(Workspace):
    def test_parts_read_back_in_the_order_written(self):
        inserts = "".join(f"INSERT INTO t VALUES ({n});" for n in range(11))
        self.assertEqual(self.rows(numbers("a/b") + inserts + ALL), [[n] for n in range(11)])
        self.assertEqual(self.names_in("a/b"), [f"part-{n:010}.csv" for n in range(1, 12)])

    def test_an_insert_can_read_its_own_folder(self):
        self.write("out/part-0000000007.csv", "1\n")
        self.assertEqual(
            self.rows(numbers("out") + "INSERT INTO t SELECT n + 1 FROM t;" + ALL), [[1], [2]]
        )

    def test_no_rows_leave_an_empty_table(self):
        self.assertEqual(self.rows(numbers("-") + COPY + "SELECT * FROM sink"), [])
        self.assertEqual(self.names_in("out"), [])

    def test_awkward_rows_read_back(self):
        self.write("t.csv", 'a,b\nb,a\n"x\n""y"",",\n\\N,#\n')
        options = {"csv.null-literal": "\\N"}
        sql = csv_table("t", "a STRING, b STRING", "t.csv", options)
        sql += csv_table("sink", "a STRING, b STRING", "out", options)
        self.assertEqual(
            self.rows(sql + "INSERT INTO sink SELECT * FROM t; SELECT * FROM sink"),
            [["b", "a"], ['x\n"y",', ""], [None, "#"]],
        )

    def test_a_file_is_never_replaced(self):
        self.write("out", "precious")
        self.assert_fails(numbers("-") + COPY, "must be a folder", stdin="1\n")
        self.assertEqual(self.read("out"), "precious")

    def test_a_failed_run_leaves_no_file(self):
        self.assert_fails(
            numbers("-") + COPY, "standard input:100001", stdin="1\n" * 100_000 + "x\n"
        )
        self.assertEqual(self.names_in("out"), [])

    def test_running_out_of_room_is_an_error(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.write("t.csv", "1234567\n" * 200_000)
        self.assert_fails(
            numbers("t.csv") + COPY, "cannot write to out", preexec_fn=limit_file_size
        )
        self.assertEqual(self.names_in("out"), [])


class LateRows(Workspace):
    HEADER = "ts;note\n"
    ON_TIME = "2025-03-01 10:01:00;a\n"
    LATE = '2025-03-01 10:00:10;"b;c"\n2025-03-01 09:59:29.5;d\n'

    def setUp(self):
        super().setUp()
        self.write("in/t.csv", self.HEADER + self.ON_TIME + self.LATE)

    def query(self, delay="INTERVAL '5' SECOND", path="in/t.csv", late_path=None):
        columns = f"ts TIMESTAMP(3), note STRING, WATERMARK FOR ts AS ts - {delay}"
        return (
            csv_table("t", columns, path, late_path and {"scan.late-rows.path": late_path})
            + IN_ORDER
        )

    def test_the_report_gives_a_delay_that_keeps_them(self):
        out, err = self.run_sql(self.query(), "--format", "json")
        self.assertEqual(len(json_rows(out)), 1)
        for phrase in (
            "in/t.csv:3",
            "2 late rows",
            '10:00:10;"b;c"',
            "a row at 2025-03-01 10:01:00",
        ):
            self.assertIn(phrase, err)
        delay = re.search(r"INTERVAL '.*' \w+", err)[0]
        self.assertEqual(delay, "INTERVAL '90.500' SECOND")
        self.assertEqual(len(self.rows(self.query(delay))), 3)

    def test_they_are_added_to_a_file_under_one_header(self):
        for runs in (1, 2):
            self.run_sql(self.query(late_path="late.csv"))
            self.assertEqual(self.read("late.csv"), self.HEADER + self.LATE * runs)

    def test_the_file_cannot_be_the_input(self):
        os.symlink("in/t.csv", self.folder / "alias")
        self.assert_fails(self.query(late_path="alias"), "own input")
        self.assert_fails(self.query(path="in", late_path="in/late.csv"), "own input")
        self.assertEqual(self.names_in("in"), ["t.csv"])
        self.assertEqual(self.read("in/t.csv"), self.HEADER + self.ON_TIME + self.LATE)

    def test_other_data_is_left_alone(self):
        self.write("late.csv", "other,columns\n")
        self.assert_fails(self.query(late_path="late.csv"), "late.csv", "header")
        self.assertEqual(self.read("late.csv"), "other,columns\n")


if __name__ == "__main__":
    unittest.main()
