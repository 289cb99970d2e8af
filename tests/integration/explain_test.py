"""EXPLAIN CHANGELOG_MODE and ESTIMATED_COST."""

import re
import subprocess

from workspace import WEIR, Workspace, csv_table

TICKS = csv_table("t", "k BIGINT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts", "t.csv")
FEED = csv_table(
    "f", "v INT, k STRING PRIMARY KEY NOT ENFORCED", "f.json", {"format": "debezium-json"}
)
LINE = "1,2,2025-01-01 00:00:00\n"


def pattern(within=""):
    return (
        "SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.v AS v "
        f"PATTERN (A+ B) {within} DEFINE A AS v > 1, B AS v <= 1)"
    )


def ranked(columns, order, last):
    place = f"ROW_NUMBER() OVER (PARTITION BY k ORDER BY {order})"
    return f"SELECT {columns} FROM (SELECT *, {place} AS place FROM t) WHERE place <= {last}"


class Explain(Workspace):
    def explain(self, details, query):
        return self.run_sql(f"{TICKS}{FEED}EXPLAIN {details} {query}")[0]

    def last(self, pattern, text):
        return re.findall(pattern, text)[-1]

    def mode(self, query):
        return self.last("changelogMode=(.*)", self.explain("CHANGELOG_MODE", query))

    def estimated_rows(self, query):
        return int(self.last(r"estimate: (\d+) rows", self.explain("ESTIMATED_COST", query)))

    def test_kinds_and_keys(self):
        for query, mode in {
            "SELECT * FROM t": "[I]",
            "SELECT k AS name, v + 1 FROM f WHERE v > 0": "[I,UB,UA,D], by key name",
            "SELECT UPPER(k), v FROM f": "[I,UB,UA,D], with no key",
            "SELECT k FROM f UNION ALL SELECT 'a'": "[I,UB,UA,D], with no key",
            "SELECT COUNT(*), v, k FROM t GROUP BY k, v": "[I,UB,UA], by key k, v",
            "SELECT COUNT(*) FROM t GROUP BY k": "[I,UB,UA], with no key",
            "SELECT SUM(v) FROM f": "[I,UB,UA,D], as one row",
            ranked("k, v", "ts", 1): "[I]",
            ranked("k, v", "ts DESC", 1): "[I,UB,UA], by key k",
            ranked("k, v, place", "v", 3): "[I,UB,UA], by key k, place",
            ranked("k, v", "v", 3): "[I,D], with no key",
            "SELECT * FROM f ORDER BY v": "[I]",
        }.items():
            self.assertEqual(self.mode(query), mode, query)

    def test_rows_come_from_the_size_of_files(self):
        for lines in (10000, 40000):  # the first answer must not be cached
            self.write("t.csv", LINE * lines)
            self.assertAlmostEqual(self.estimated_rows("SELECT * FROM t"), lines, delta=lines / 500)
        self.write("t.csv", LINE * 1000)
        self.assertEqual(self.estimated_rows("SELECT * FROM t WHERE k = 1 AND v > 2"), 50)
        self.assertEqual(self.estimated_rows("SELECT v FROM t UNION ALL SELECT k FROM t"), 2000)
        self.assertEqual(self.estimated_rows("SELECT * FROM f"), 100000000)

    def test_state_and_what_bounds_it(self):
        text = self.explain("ESTIMATED_COST", pattern())
        self.assertIn("state: 20 bytes a row", text)
        self.assertIn("without WITHIN, nothing bounds", text)
        self.assertRegex(text, r"state: \d+ bytes a key")
        bounded = self.explain("ESTIMATED_COST", pattern("WITHIN INTERVAL '1' SECOND"))
        self.assertNotIn("nothing bounds", bounded)

    def test_the_size_of_state_follows_its_layout(self):
        texts = [self.explain("ESTIMATED_COST", ranked("k, v, ts", "v", n)) for n in (2, 12)]
        small, large = (int(self.last(r"(\d+) bytes a key", text)) for text in texts)
        self.assertGreaterEqual(small, 8 + 2 * (4 + 8))
        self.assertGreaterEqual(large, 8 + 12 * (4 + 8))
        self.assertLess(small, large)
        self.assertIn("holds: at most 12 rows", texts[1])

    def test_a_time_to_live_bounds_the_keys(self):
        query = "EXPLAIN ESTIMATED_COST SELECT k, COUNT(*) FROM t GROUP BY k"
        self.assertIn("keys: nothing bounds their number", self.run_sql(TICKS + query)[0])
        text, _ = self.run_sql(TICKS + query, "--set", "table.exec.state.ttl=2 min")
        self.assertIn("keys: they expire after 120 s", text)

    def test_flags_say_the_same(self):
        flags = ["--changelog-mode", "--estimated-cost"]
        command = [WEIR, "explain", *flags, "-e", TICKS + pattern()]
        text = subprocess.check_output(command, cwd=self.folder, text=True)
        self.assertEqual(text, self.explain("estimated_cost, changelog_mode", pattern()))

    def test_other_details_are_refused(self):
        self.assert_fails("EXPLAIN CHANGELOG_MOD SELECT 1", "CHANGELOG_MODE", code=2)
        self.assert_fails("EXPLAIN PLAN_ADVICE SELECT 1", "does not support PLAN_ADVICE", code=2)
