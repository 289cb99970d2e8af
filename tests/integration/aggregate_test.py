"""What cases cannot show of aggregates, ranks and LIMIT: order, time and values at the edges."""

import json
import math
import random
import time

from workspace import Workspace, csv_table, json_rows

PRICES = csv_table("t", "k STRING, v INT", "t.csv")
PIPE = csv_table("t", "k STRING, v INT", "-")
FEED = csv_table("t", "k STRING, v DOUBLE", "t.json", {"format": "debezium-json"})


def changes(*steps):
    """Each step is a sign and a row."""
    lines = []
    for sign, k, v in steps:
        side, op = ("after", "c") if sign == "+" else ("before", "d")
        lines.append(json.dumps({side: {"k": k, "v": v}, "op": op}) + "\n")
    return "".join(lines)


class FinalTables(Workspace):
    def setUp(self):
        super().setUp()
        self.write("t.csv", "a,5\nb,9\na,1\nc,7\nb,3\na,8\n")

    def test_order_by_with_limit_prints_in_order(self):
        rows = self.rows(PRICES + "SELECT k FROM t ORDER BY v DESC LIMIT 5")
        self.assertEqual(rows, [["b"], ["a"], ["c"], ["a"], ["b"]])

    def test_so_it_does_after_group_by(self):
        rows = self.rows(PRICES + "SELECT k, SUM(v) AS s FROM t GROUP BY 1 ORDER BY -s LIMIT 2")
        self.assertEqual(rows, [["a", 14], ["b", 12]])

    def test_a_filter_guards_its_operand(self):
        rows = self.rows(PRICES + "SELECT SUM(24 / (v - 1)) FILTER (WHERE v > 1) FROM t")
        self.assertEqual(rows, [[6 + 3 + 4 + 12 + 3]])

    def test_a_key_that_is_rolled_up_can_be_null(self):
        table = csv_table("t", "k STRING NOT NULL, v INT", "t.csv")
        sql = "SELECT COALESCE(k, 'all') AS name, COUNT(*) FROM t GROUP BY ROLLUP(k) ORDER BY 1"
        self.assertEqual(self.rows(table + sql), [["a", 3], ["all", 6], ["b", 2], ["c", 1]])

    def test_processing_time_breaks_ties_by_arrival(self):
        times = "arrived AS PROCTIME(), ts AS TO_TIMESTAMP_LTZ(0, 3), WATERMARK FOR ts AS "
        table = csv_table("t", f"k STRING, v INT, {times} ts - INTERVAL '1' SECOND", "t.csv")
        first, last = [["a", 5], ["b", 9], ["c", 7]], [["a", 8], ["b", 3], ["c", 7]]
        for order, rows in (
            ("v > 0, arrived, v", first),
            ("v > 0, arrived DESC, -v", last),
            ("ts DESC, arrived", first),
            ("ts, arrived DESC", last),
        ):
            rank = f"ROW_NUMBER() OVER (PARTITION BY k ORDER BY {order})"
            self.assertCountEqual(self.rows(f"{table} SELECT k, v FROM t QUALIFY {rank} = 1"), rows)
        rows = self.rows(table + "SELECT v FROM t ORDER BY k, arrived DESC LIMIT 4")
        self.assertEqual(rows, [[8], [1], [5], [3]])

    def test_a_top_n_may_stand_before_another_row_number(self):
        sql = """
            SELECT v, ROW_NUMBER() OVER (ORDER BY PROCTIME() DESC) AS from_end,
                   ROW_NUMBER() OVER (ORDER BY PROCTIME()) AS from_start
            FROM t QUALIFY from_end <= 2"""
        self.assertCountEqual(self.rows(PRICES + sql), [[8, 1, 6], [3, 2, 5]])

    def test_a_rank_that_is_refused_tells_of_top_n(self):
        for bound in ("ROW_NUMBER() OVER w IN (1, 2)", "RANK() OVER w <= 2"):
            sql = f"SELECT * FROM t WINDOW w AS (ORDER BY v) QUALIFY {bound}"
            self.assert_fails(FEED + sql, "bound one ROW_NUMBER", code=2)

    def test_array_agg_can_ignore_nulls(self):
        sql = """
            SELECT ARRAY_AGG(NULLIF(v, 1) RESPECT NULLS), ARRAY_AGG(NULLIF(v, 1) IGNORE NULLS),
                   ARRAY_AGG(NULLIF(v, 1) IGNORE NULLS) FILTER (WHERE v < 8 AND v > 0)
            FROM t WHERE k = 'a'"""
        self.assertEqual(self.rows(PRICES + sql), [[[5, None, 8], [5, 8], [5]]])
        sql = "SELECT FIRST_VALUE(v RESPECT NULLS) FROM t"
        self.assert_fails(PRICES + sql, "does not support", code=2)

    def test_a_multiset_counts_its_repeats(self):
        self.assertEqual(self.rows(PRICES + "SELECT CARDINALITY(COLLECT(k)) FROM t"), [[6]])

    def test_limit_ends_while_its_pipe_is_open(self):
        process = self.start(PIPE + "SELECT v FROM t LIMIT 2 OFFSET 1", "--format", "json")
        process.stdin.write(b"a,1\na,2\na,3\n")
        self.assertEqual(process.wait(60), 0)
        self.assertEqual(json_rows(process.stdout.read().decode()), [[2], [3]])


class Retractions(Workspace):
    def test_a_double_that_has_left_leaves_no_mark(self):
        passing = [1e300, "NaN", "Infinity", "-Infinity", 1e17]
        steps = [("+", "k", 0.1)]
        for value in passing:
            steps += [("+", "k", value), ("-", "k", value)]
        self.write("t.json", changes(*steps, ("+", "k", 0.3)))
        [[total, variance, most]] = self.rows(FEED + "SELECT SUM(v), VAR_POP(v), MAX(v) FROM t")
        self.assertEqual((total, most), (0.1 + 0.3, 0.3))
        self.assertTrue(math.isclose(variance, 0.01), variance)

    def test_lists_keep_their_order_and_lose_the_earliest_copy(self):
        added = [("+", k, 1) for k in "abcab"]
        self.write("t.json", changes(*added, ("-", "a", 1), ("+", None, 1)))
        sql = "SELECT LISTAGG(k), ARRAY_AGG(k), FIRST_VALUE(k), LAST_VALUE(k), COLLECT(k) FROM t"
        self.assertEqual(
            self.rows(FEED + sql),
            [["b,c,a,b", [*"bcab", None], "b", "b", {"a": 1, "b": 2, "c": 1}]],
        )


class TimeToLive(Workspace):
    def after_a_pause(self, table, query, before, after):
        """The changes that follow a pause of more than the time to live."""
        sql = f"SET 'table.exec.state.ttl' = '100 ms'; {table} {query}"
        process = self.start(sql, "--format", "json", "--changelog")
        process.stdin.write(before.encode())
        self.next_line(process)
        time.sleep(0.3)
        out, err = process.communicate(after.encode(), 60)
        self.assertEqual((process.returncode, err), (0, b""))
        return json_rows(out.decode())

    def test_each_operator_forgets(self):
        ranked = "SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY {}) = 1"
        for query in (
            "SELECT k, MAX(v) FROM t GROUP BY k",
            "SELECT k, SUM(DISTINCT v) FROM t GROUP BY k",
            "SELECT DISTINCT * FROM t",
            ranked.format("v"),
            ranked.format("PROCTIME()"),
        ):
            with self.subTest(query):
                rows = self.after_a_pause(PIPE, query, "a,1\n", "a,1\n")
                self.assertEqual(rows, [["+I", "a", 1]])

    def test_taking_back_an_expired_row_does_nothing(self):
        later = changes(("-", "a", 1), ("+", "a", 2))
        for query in (
            "SELECT k, SUM(v) FROM t GROUP BY k",
            "SELECT k, MIN(v) FROM t GROUP BY k",
            "SELECT DISTINCT * FROM t",
            "SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) <= 2",
        ):
            with self.subTest(query):
                table = FEED.replace("t.json", "-")
                rows = self.after_a_pause(table, query, changes(("+", "a", 1)), later)
                self.assertEqual(rows, [["+I", "a", 2]])


class ManyKeys(Workspace):
    def test_long_keys_and_growing_lists_in_a_large_table(self):
        rng = random.Random(1)
        keys = [f"{i}{'-' * (i % 30)}" for i in range(20000)]
        rows = [(key, rng.randrange(10**9)) for key in rng.choices(keys, k=300000)]
        self.write("t.csv", "".join(f"{k},{v}\n" for k, v in rows))
        lists = {}
        for k, v in rows:
            lists.setdefault(k, []).append(str(v))
        got = self.rows(PRICES + "SELECT k, LISTAGG(CAST(v AS STRING)) FROM t GROUP BY k")
        self.assertEqual(got, [[k, ",".join(values)] for k, values in lists.items()])
