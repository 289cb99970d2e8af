"""The note on no match, --stats, --trace and EXPLAIN ANALYZE. match_stats.py checks the counts."""

import re
import signal
import subprocess

from workspace import PATIENCE, WEIR, Workspace, csv_table

ENGINES = ("auto", "dfa-single", "nfa", "nfa-list")
COLUMNS = "k STRING, id INT, v INT, ts AS TO_TIMESTAMP_LTZ(id, 0), WATERMARK FOR ts AS ts"
LETTERS = "DEFINE A AS v = 1, B AS v = 2, C AS v = 3"
GREEDY = "PATTERN (A+ B) DEFINE A AS v < 10, B AS v < 5"
FIVE_SECONDS = "WITHIN INTERVAL '5' SECOND"


def query(clauses, source="t", keys="k"):
    return f"""SELECT * FROM {source} MATCH_RECOGNIZE (PARTITION BY {keys} ORDER BY ts
               MEASURES COUNT(*) AS n {clauses})"""


class WhyNoMatch(Workspace):
    def table(self, values, key="x", options=None):
        """A value may be a pair, with its time in seconds first."""
        rows = [v if isinstance(v, tuple) else (i, v) for i, v in enumerate(values)]
        self.write("t.csv", "".join(f"{key},{i},{v}\n" for i, v in rows))
        return csv_table("t", COLUMNS, "t.csv", options)

    def errors(self, values, clauses, *flags):
        return self.run_sql(self.table(values) + query(clauses), *flags)[1]

    def test_every_engine_says_where_it_stopped(self):
        for values, pattern, phrase in [
            ([], "(A B C)", "no row reached it, as the input is empty"),
            ([2, 3], "(A B C)", "no row fitted A\n"),
            ([3], "((A | B) C)", "no row fitted A or B\n"),
            ([2, 1, 2, 3], "(^ A B C)", "no row fitted A where ^ allows it"),
            ([3, 1, 3], "(A B C)", "A was the furthest variable to take a row; B and C never did"),
            ([1, 2, 2], "(A B+ C)", "B was the furthest variable to take a row; C never did"),
            ([1, 3], "(PERMUTE(A, B, C))", "; B never did"),
        ]:
            for engine in ENGINES:
                err = self.errors(
                    values, f"PATTERN {pattern} {LETTERS}", f"--set=weir.match.engine={engine}"
                )
                self.assertIn(phrase, err, engine)
                self.assertRegex(err, r"\A.*no match.*\n.*--stats.*--trace.*\n\Z")

    def test_rows_that_never_came_or_came_too_late(self):
        view = "CREATE VIEW few AS SELECT * FROM t WHERE v > 5;"
        sql = self.table([1]) + view + query(GREEDY, "few")
        self.assertIn("all were filtered out\n", self.run_sql(sql)[1])
        sql = self.table([(9, 1), (1, 7)]) + view + query(GREEDY, "few")
        self.assertIn("filtered out or late", self.run_sql(sql)[1])
        clauses = f"PATTERN (A B C) {FIVE_SECONDS} {LETTERS}"
        self.assertIn("in the time of WITHIN", self.errors([1, 2, (9, 3)], clauses))

    def test_a_match_or_a_timeout_needs_no_note(self):
        self.assertEqual(self.errors([1, 2, 3], f"PATTERN (A B C) {LETTERS}"), "")
        clauses = f"ONE ROW PER MATCH SHOW TIMEOUT MATCHES PATTERN (A B C) {FIVE_SECONDS} {LETTERS}"
        self.assertEqual(self.errors([1, (9, 0)], clauses), "")
        err = self.errors([1, (9, 1)], clauses, "--stats")
        self.assertIn("0 matches, 1 timeout, 1 undecided", err)
        self.assertIn("2 began, 0 died, 1 expired, 0 skipped, 0 merged, 1 open, 0 waiting", err)

    def test_greed_is_named(self):
        err = self.errors([8, 3, 12, 7, 12], GREEDY, "--stats")
        self.assertIn("1 attempt found no match after greedy A kept a row that B could", err)
        self.assertIn("SET 'match.semantics' = 'standard'", err)
        err = self.errors([8, 3, 12], GREEDY, "--stats", "--set=match.semantics=standard")
        self.assertIn("1 match,", err)
        self.assertNotIn("greedy", err)
        overflows = "PATTERN (A+ B) DEFINE A AS v < 10, B AS 1 / (v - 3) < 0"
        self.assertNotIn("greedy", self.errors([8, 3, 12], overflows, "--stats"))

    def test_counting_keeps_a_long_run_under_the_limit(self):
        clauses = "PATTERN (A B C+ D) DEFINE B AS v > A.v, C AS v >= 0, D AS v < 0"
        err = self.errors(range(105_000), clauses, "--stats")
        counts = {name: int(n) for n, name in re.findall(r"(\d+) (began|merged|open)", err)}
        self.assertEqual(counts["began"], 105_000)
        self.assertEqual(counts["merged"] + counts["open"], 105_000)
        self.assertRegex(err, r" 104998 +104998 .* C\n")

    def test_keys_that_are_swept_out_stay_counted(self):
        self.write("t.csv", "".join(f"k{i % 10_000},{i},1\n" for i in range(20_000)))
        sql = csv_table("t", COLUMNS, "t.csv") + query(f"PATTERN (A B C) {FIVE_SECONDS} {LETTERS}")
        err = self.run_sql(sql, "--stats", "--trace=k7")[1]
        self.assertIn("20000 began, 0 died, 19995 expired, 0 skipped, 0 merged, 5 open", err)
        self.assertRegex(err, r"(?s)attempt 1: expired after A.*row 2:.*attempt 2: expired after A")

    def test_a_trace(self):
        clauses = """AFTER MATCH SKIP PAST LAST ROW PATTERN (A B* C)
                     DEFINE B AS v > A.v + 1, C AS v = A.v + 1"""
        lines = self.errors([1, 5, 6, 2, 0], clauses, "--trace", "x").splitlines()
        self.assertIn("trace of the pattern A B* C", lines[0])
        self.assertIn("v = 1", lines[1])
        self.assertEqual(
            [line.split(":")[0] if line[0] != " " else line.strip() for line in lines[1:]],
            [
                "row 1",
                "attempt 1: began in A",
                "row 1 was offered to A; it fitted A",
                "row 2",
                "attempt 1: moved to B",
                "attempt 2: began in A",
                "row 2 was offered to A and B; it fitted A and B",
                "row 3",
                "attempt 1: moved to B",
                "attempt 2: moved to C; a match, which waits for attempt 1",
                "attempt 3: began in A",
                "row 3 was offered to A, B and C; it fitted A, B and C",
                "row 4",
                "attempt 1: moved to C",
                "attempt 3: died after A",
                "attempt 4: began in A",
                "row 4 was offered to A, B and C; it fitted A and C",
                "attempt 1: matched",
                "attempt 2: skipped by that match",
                "attempt 4: skipped by that match",
                "row 5",
                "attempt 5: began in A",
                "row 5 was offered to A; it fitted A",
                "attempt 5: open at the end of input, after A",
            ],
        )

    def test_keys_to_trace(self):
        sql = self.table([1, ""], key='"a,\x1b[2J"') + query(GREEDY, keys="k, v")
        for key in ("a,\x1b[2J,1", "a,\x1b[2J,null"):
            err = self.run_sql(sql, "--trace", key)[1]
            self.assertEqual(len(re.findall(r"^row \d: k = 'a,\\x1B\[2J'", err, re.M)), 1, err)
            self.assertNotIn("\x1b", err)
        for key in ("a", "a,\x1b[2J,", "a,\x1b[2J,11", ""):
            err = self.run_sql(sql, "--trace", key)[1]
            self.assertIn("no partition had the key", err)
            self.assertNotIn("\x1b", err)
        self.assertIn("no pattern", self.run_sql("SELECT 1", "--trace=x")[1])

    def test_explain_analyze_writes_nothing(self):
        sql = self.table([8, 3, 12, (0, 1)], options={"scan.late-rows.path": "late.csv"})
        sql += csv_table("found", "k STRING, n BIGINT", "found")
        out, _ = self.run_sql(f"{sql} EXPLAIN ANALYZE INSERT INTO found {query(GREEDY)}")
        self.assertRegex(
            out,
            r"(?s)rows: 4 in, 3 out, 1 late\nMatch .*rows: 3 in, 0 out\n.* 2 died.*greedy A.*Insert",
        )
        self.assertEqual(set(self.names_in(".")) - {".cache"}, {"t.csv"})
        out, _ = self.run_sql("EXPLAIN ANALYZE SELECT 6 * 7")
        self.assertIn("rows: 1 in", out)

    def test_an_interrupted_run_gives_its_counts(self):
        sql = csv_table("t", COLUMNS, "-", {"csv.header": "false"})
        process = self.start(sql + query(f"PATTERN (A B C) {LETTERS}"), "--stats", "--format=json")
        process.stdin.write(b"x,1,1\ny,2,1\ny,3,2\ny,4,3\ny,5,0\n")
        self.next_line(process)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.assertIn("0 merged, 1 open", process.stderr.read().decode())

    def test_an_executable_counts_if_it_was_compiled_to(self):
        self.write("q.sql", self.table([8, 3, 12]) + query(GREEDY))
        for setting, phrases in [
            ("true", ["2 began", "attempt 1: began"]),
            ("false", ["cannot be traced", "weir.match.stats=true", "B never did"]),
        ]:
            build = [WEIR, "compile", "q.sql", "--emit=exe", "-o", "q"]
            subprocess.check_call([*build, f"--set=weir.match.stats={setting}"], cwd=self.folder)
            command = ["./q", "--stats", "--trace=x"]
            run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            for phrase in phrases:
                self.assertIn(phrase, run.stderr)

    def test_the_limit_names_the_key(self):
        clauses = "PATTERN (S A*? B*? C*? D*? Z) DEFINE Z AS SUM(A.v) + SUM(B.v) + SUM(C.v) < 0"
        sql = self.table(range(1, 200), key="busy") + query(clauses)
        self.assert_fails(sql, "S A*? B*? C*? D*? Z", "the key k = 'busy'", "100,000", "WITHIN")
