"""Rows, arrays, maps and UNNEST: many rows against a model, output, and refusals."""

import json
import random

from workspace import Workspace, csv_table


def json_table(name, columns, **options):
    return csv_table(name, columns, f"{name}.json", {"format": "json", **options})


class Nested(Workspace):
    def write_json(self, name, rows):
        self.write(f"{name}.json", "".join(json.dumps(row) + "\n" for row in rows))

    def test_unnest_keeps_order_across_many_batches(self):
        rng = random.Random(1)
        words = [None, "", "a", "twelve bytes", "thirteen byte", "é" * 200]
        sizes = [0, 1, 2, 5] * 50 + [1500]
        lists = [rng.choices(words, k=rng.choice(sizes)) for _ in range(2500)]
        self.write_json("t", [{"id": i, "tags": tags} for i, tags in enumerate(lists)])
        sql = json_table("t", "id INT, tags ARRAY<STRING>") + (
            "SELECT id, tag || '!', n FROM t LEFT JOIN UNNEST(ARRAY_REVERSE(tags)) "
            "WITH ORDINALITY AS u (tag, n) ON TRUE WHERE n IS DISTINCT FROM 2"
        )
        expected = [
            [i, None if tag is None else tag + "!", n]
            for i, tags in enumerate(lists)
            for n, tag in list(enumerate(reversed(tags), 1)) or [(None, None)]
            if n != 2
        ]
        self.assertEqual(self.rows(sql), expected)

    def test_unnest_keeps_kinds_of_change(self):
        old, new = {"tags": ["a", "b"]}, {"tags": ["c"]}
        self.write_json("t", [{"op": "c", "after": old}, {"op": "u", "before": old, "after": new}])
        sql = json_table("t", "tags ARRAY<STRING>", format="debezium-json")
        out, _ = self.run_sql(
            sql + "SELECT x FROM t, UNNEST(tags) x", "--format=csv", "--changelog"
        )
        self.assertEqual(out.split(), ["_op,x", "+I,a", "+I,b", "-U,a", "-U,b", "+U,c"])

    def test_unnest_of_a_multiset_repeats_elements(self):
        self.write_json("t", [{"bag": {"b": 1, "a": 2}}, {"bag": {}}])
        sql = json_table("t", "bag MULTISET<STRING>") + (
            "SELECT u.*, bag['a'] FROM t LEFT JOIN UNNEST(bag) WITH ORDINALITY AS u ON TRUE"
        )
        self.assertEqual(self.rows(sql), [["a", 1, 2], ["a", 2, 2], ["b", 3, 2], [None] * 3])

    def test_a_comma_and_a_join_can_be_mixed(self):
        sql = (
            "SELECT * FROM (VALUES (1)) t (id), UNNEST(ARRAY[2, 3]) a (x) "
            "JOIN UNNEST(MAP[3, id, 4, x]) b ON b.`KEY` = a.x"
        )
        self.assertEqual(self.rows(sql), [[1, 3, 3, 1]])

    def test_nested_values_are_keys_and_are_kept_as_state(self):
        rng = random.Random(2)
        rows = [
            {
                "ts": i,
                "k": dict(rng.sample([("a long key of a map", rng.randrange(20)), ("b", 1)], 2)),
                "v": [rng.randrange(9) for _ in range(rng.randrange(6))],
            }
            for i in range(3000)
        ]
        self.write_json("t", rng.sample(rows, len(rows)))
        sql = json_table("t", "ts INT, k MAP<STRING, INT>, v ARRAY<INT>") + (
            "SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts "
            "MEASURES A.v AS was, B.v AS now_ AFTER MATCH SKIP TO NEXT ROW "
            "PATTERN (A B) DEFINE B AS B.v[1] > A.v[1])"
        )
        last, expected = {}, []
        for row in rows:
            key = row["k"]["a long key of a map"]
            if last.get(key) and row["v"] and row["v"][0] > last[key][0]:
                expected.append([row["k"], last[key], row["v"]])
            last[key] = row["v"]
        self.assertEqual(self.rows(sql), expected)

    def test_untyped_nulls_take_their_type_from_where_they_go(self):
        sql = (
            "SELECT ARRAY[NULL][1], CAST(ROW(NULL, ARRAY[NULL]) AS ROW<a INT, b ARRAY<DATE>>), "
            "ARRAY_APPEND(ARRAY[NULL], 1.5), CARDINALITY(NULL), ARRAY[1] = ARRAY[1.0], "
            "ARRAY[1, NULL] = ARRAY[1, NULL], (1, NULL) IS DISTINCT FROM (1, NULL)"
        )
        self.assertEqual(
            self.rows(sql), [[None, {"a": None, "b": [None]}, [None, 1.5], None, True, True, False]]
        )

    def test_people_are_shown_the_spelling_of_a_cast(self):
        query = "SELECT MAP['a\tb', ARRAY[TRUE, NULL]] AS m, (1, 'x') AS r"
        self.assertIn(r"{a\tb=[true, null]}", self.run_sql(query, "--format=table")[0])
        self.assertEqual(
            self.run_sql(query, "--format=csv")[0], 'm,r\n"{a\tb=[true, null]}","(1, x)"\n'
        )
        explained = self.run_sql(
            "EXPLAIN SELECT x[1], ARRAY[x[2], 1] FROM UNNEST(ARRAY[ARRAY[7]]) x"
        )
        self.assertIn("Unnest ARRAY[ARRAY[7]] AS (x)", explained[0])
        self.assertIn("ARRAY[x[2], 1]", explained[0])

    def test_csv_fields(self):
        table = csv_table("t", "a ARRAY<INT>, r ROW<n INT, s STRING>", "t.csv")
        self.write("t.csv", '1;;3,"2;x,y"\n,;\n4,\n')
        self.assertEqual(
            self.rows(table + "SELECT * FROM t"),
            [[[1, None, 3], {"n": 2, "s": "x,y"}], [[], {"n": None, "s": ""}], [[4], None]],
        )
        self.write("t.csv", "1,2;x\n1,2;x;y\n")
        self.assert_fails(table + "SELECT * FROM t", "t.csv:2", "'2;x;y' as ROW<n INT, s STRING>")
        sink = csv_table("s", "a ARRAY<STRING>", "out")
        self.assert_fails(sink + "INSERT INTO s VALUES (ARRAY['a;b'])", "array-element-delimiter")

    def test_failures_at_run_time_show_the_row(self):
        self.write_json("t", [{"a": ["1", None]}, {"a": ["x"]}])
        for value, phrase in [
            ("ELEMENT(a)", "a = [1, NULL]"),
            ("CAST(a AS ARRAY<INT>)", "a = [x]"),
            ("CAST(a AS ARRAY<STRING NOT NULL>)", "NOT NULL"),
            ("MAP_FROM_ARRAYS(a, ARRAY[1])", "not allowed"),
        ]:
            with self.subTest(value):
                sql = json_table("t", "a ARRAY<STRING>") + f"SELECT {value} FROM t"
                self.assert_fails(sql, phrase)

    def test_refusals(self):
        table = json_table("t", "n INT, a ARRAY<INT>, m MAP<STRING, INT>")
        doubling = "SELECT 1 AS x"
        for _ in range(30):
            doubling = f"SELECT ROW(x, x) AS x FROM ({doubling})"
        for query, phrase in [
            ("SELECT a FROM t ORDER BY a", "no order"),
            ("SELECT a FROM t ORDER BY m LIMIT 1", "no order"),
            ("SELECT a < a FROM t", "no order"),
            ("SELECT GREATEST(a, a) FROM t", "no order"),
            ("SELECT ARRAY_SORT(ARRAY[a]) FROM t", "no order"),
            ("SELECT a = m FROM t", "cannot compare ARRAY<INT> with MAP<STRING, INT>"),
            ("SELECT a[0] FROM t", "counted from 1"),
            ("SELECT m[1] FROM t", "the keys are STRING"),
            ("SELECT n[1] FROM t", "needs an array"),
            ("SELECT t.m.cpu FROM t", "['cpu']"),
            ("SELECT MAP[1]", "a value after each key"),
            ("SELECT ARRAY[1, 'a']", "mixes"),
            ("SELECT ARRAY_JOIN(a, ',') FROM t", "CAST(a AS ARRAY<STRING>)"),
            ("SELECT STR_TO_MAP('a', '[,;]', '=')", "regular expression"),
            ("SELECT CAST('[1]' AS ARRAY<INT>)", "cannot cast"),
            ("SELECT CAST(NULL AS MAP<INT>)", "not the members"),
            ("SELECT CAST(NULL AS ROW<a INT, a INT>)", "named twice"),
            ("SELECT CAST(NULL AS INT" + " ARRAY" * 5000 + ")", "32 deep"),
            ("SELECT " + "ARRAY[" * 33 + "1" + "]" * 33, "32 deep"),
            (doubling, "10000 members"),
            ("SELECT * FROM t, UNNEST(n)", "but this is INT"),
            ("SELECT * FROM t, UNNEST(m) u (k)", "names 1 columns, but there are 2"),
            ("SELECT n FROM t, UNNEST(a) u (n)", "ambiguous"),
            ("SELECT * FROM t, UNNEST(a) t", "two tables"),
            ("SELECT * FROM t LEFT JOIN UNNEST(a) u ON u > 1", "does not support"),
            ("SELECT * FROM t FULL JOIN UNNEST(a) u ON TRUE", "cannot be joined"),
            (csv_table("c", "m MAP<INT, INT>", "c.csv") + "SELECT * FROM c", "CSV cannot hold"),
        ]:
            with self.subTest(query[:60]):
                self.assert_fails(table + query, phrase, code=2)
