"""Updating results at the ends of a query. A change feed stands in for any updating operator."""

import json
import random
from collections import Counter

from workspace import Workspace, csv_table, json_rows

COLUMNS = "k STRING, v DOUBLE"


def feed(path="feed.json", name="feed", columns=COLUMNS):
    return csv_table(name, columns, path, {"format": "debezium-json"})


def change(before, after):
    op = "c" if before is None else "d" if after is None else "u"
    rows = [row and dict(zip("kv", row, strict=True)) for row in (before, after)]
    return json.dumps({"before": rows[0], "after": rows[1], "op": op}) + "\n"


SMALL = (
    change(None, ("a", 1))
    + change(None, ("b", 2))
    + change(None, ("c", 3))
    + change(("a", 1), ("a", 4))
    + change(("b", 2), None)
)
KINDS = ["+I", "+I", "+I", "-U", "+U", "-D"]


class Changes(Workspace):
    def setUp(self):
        super().setUp()
        self.write("feed.json", SMALL)

    def test_every_format_shows_the_kinds(self):
        sql = feed() + "SELECT * FROM feed"
        out, _ = self.run_sql(sql, "--changelog", "--format", "json")
        self.assertEqual([row[0] for row in json_rows(out)], KINDS)
        for format_, above in (("csv", 1), ("table", 2)):
            out, _ = self.run_sql(sql, "--changelog", "--format", format_)
            self.assertEqual([line[:2] for line in out.splitlines()[above:]], KINDS)

    def test_print_shows_the_kinds(self):
        out, _ = self.run_sql(
            feed() + "CREATE TABLE p (k STRING) WITH ('connector' = 'print');"
            "INSERT INTO p SELECT k FROM feed"
        )
        self.assertEqual(
            out.split(), [f"{kind}[{k}]" for kind, k in zip(KINDS, "abcaab", strict=True)]
        )

    def test_a_file_gives_its_final_table(self):
        self.assertEqual(self.rows(feed() + "SELECT * FROM feed"), [["c", 3], ["a", 4]])

    def test_a_pipe_gives_changes(self):
        rows = self.rows(feed("-") + "SELECT * FROM feed", stdin=SMALL)
        self.assertEqual([row[0] for row in rows], KINDS)

    def test_order_by_sorts_the_final_table(self):
        rows = self.rows(feed() + "SELECT k, 12 / CAST(v - 2 AS INT) FROM feed ORDER BY v DESC")
        self.assertEqual(rows, [["a", 6], ["c", 12]])  # b would divide by zero, but is gone

    def test_a_union_adds_inserts_to_changes(self):
        rows = self.rows(feed() + "VALUES ('z', 0) UNION ALL SELECT * FROM feed")
        self.assertEqual(rows, [["z", 0], ["c", 3], ["a", 4]])

    def test_a_retraction_of_no_row_is_reported(self):
        self.write("feed.json", change(("a", 1), None) + change(None, ("a", 1)))
        out, err = self.run_sql(feed() + "SELECT * FROM feed", "--format", "json")
        self.assertEqual(json_rows(out), [["a", 1]])
        self.assertIn("1 of the changes took back a row that was not in the table", err)

    def test_random_changes_leave_the_models_table(self):
        chance = random.Random(1)
        keys = [None, "", *(f"{i}{'-' * (i % 40)}" for i in range(300))]
        standing, text = [], []
        for _ in range(30000):
            if standing and chance.random() < 0.48:
                text.append(change(standing.pop(chance.randrange(len(standing))), None))
            else:
                standing.append((chance.choice(keys), chance.choice([None, "NaN", 0.5, 1.5])))
                text.append(change(None, standing[-1]))
        self.write("feed.json", "".join(text))
        sql = feed() + "SELECT * FROM feed"
        rows = self.rows(sql)
        self.assertEqual(Counter(map(tuple, rows)), Counter(standing))
        self.assertEqual(self.rows("SET 'weir.batch-size' = '7';" + sql), rows)
        by_key = self.rows(sql + " ORDER BY k")
        self.assertEqual(by_key, sorted(rows, key=lambda row: (row[0] is not None, row[0])))

    def test_memory_is_for_the_rows_that_stand(self):
        rows = [(f"{i:0500}", i) for i in range(20000)]  # 10 MB of text
        self.write("feed.json", "".join(map(change, [None, *rows], rows)))
        out, err = self.run_sql(feed() + "SELECT * FROM feed", "--stats", "--format", "json")
        self.assertEqual(json_rows(out), [list(rows[-1])])
        self.assertLess(float(err.split("peak memory ")[1].split()[0]), 5)

    def test_an_append_only_sink_refuses_changes(self):
        sql = feed() + csv_table("kept", COLUMNS, "out") + "INSERT INTO kept SELECT * FROM feed"
        phrases = ["<-e>:3:32", "table kept is append-only", "'print'", "'debezium-json'"]
        self.assert_fails(sql, *phrases, code=2)

    def test_a_change_feed_takes_changes(self):
        sql = feed() + feed("out", "copy") + "INSERT INTO copy SELECT * FROM feed;"
        self.assertEqual(self.rows(sql + "SELECT * FROM copy"), [["c", 3], ["a", 4]])

    def test_a_pattern_refuses_changes(self):
        sql = feed() + (
            "SELECT * FROM feed MATCH_RECOGNIZE (ORDER BY v MEASURES A.k AS k PATTERN (A) "
            "DEFINE A AS v > 0)"
        )
        self.assert_fails(sql, "MATCH_RECOGNIZE needs input that is append-only", code=2)
