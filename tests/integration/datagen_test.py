"""The datagen connector."""

import datetime
import time
import unittest

from workspace import Workspace, json_rows


def table(columns, **options):
    given = {"connector": "datagen"}
    for key, value in options.items():
        is_general = key.startswith(("number_", "rows_"))
        given[key.replace("_", "-") if is_general else field_key(key)] = value
    pairs = ", ".join(f"'{key}' = '{value}'" for key, value in given.items())
    return f"CREATE TABLE t ({columns}) WITH ({pairs});\n"


def field_key(key):
    """a__null_rate is fields.a.null-rate."""
    return "fields." + key.replace("__", ".").replace("_", "-")


def sequence(name, start, end):
    return {f"{name}__kind": "sequence", f"{name}__start": start, f"{name}__end": end}


ALL = "SELECT * FROM t;"


class Datagen(Workspace):
    def columns(self, sql):
        return list(zip(*self.rows(sql + ALL), strict=True))

    def test_the_shortest_sequence_ends_the_table(self):
        options = sequence("a", -1, 100) | sequence("s", 9, 11)
        options |= sequence("d", 7, 99) | sequence("f", 1, 9)
        sql = table("a TINYINT, s STRING, d DECIMAL(4, 2), f FLOAT", **options)
        self.assertEqual(
            self.rows(sql + "SELECT * FROM t ORDER BY a DESC"),
            [[1, "11", 9, 3], [0, "10", 8, 2], [-1, "9", 7, 1]],
        )

    def test_the_number_of_rows_ends_it(self):
        sql = table("n BIGINT", number_of_rows=5000, **sequence("n", 1, 2**63 - 1))
        self.assertEqual(self.rows(sql + "SELECT COUNT(*), SUM(n) FROM t"), [[5000, 2500 * 5001]])
        self.assertEqual(self.rows(table("n INT", number_of_rows=0) + ALL), [])

    def test_numbers_fill_their_range(self):
        n, d, x, tiny, flag, wide = self.columns(
            table(
                "n INT, d DECIMAL(30, 1), x DOUBLE, tiny TINYINT, flag BOOLEAN, wide BIGINT",
                number_of_rows=9000,
                **{"n__min": -2, "n__max": 2, "n__null_rate": 0.5},
                **{"d__min": 1, "d__max": 1.2, "x__min": -1.5, "x__max": 2},
            )
        )
        self.assertEqual(set(n), {-2, -1, 0, 1, 2, None})
        self.assertAlmostEqual(n.count(None), 4500, delta=500)
        self.assertEqual((set(d), set(flag)), ({1, 1.1, 1.2}, {False, True}))
        self.assertTrue(-1.5 <= min(x) < -1.4 and 1.9 < max(x) <= 2)
        self.assertEqual(set(tiny), set(range(-128, 128)))
        self.assertTrue(min(wide) < -(2**62) and max(wide) > 2**62)

    def test_lengths(self):
        sql = table(
            "s STRING, c CHAR(4), v VARCHAR(3), l STRING, b BYTES",
            **{"number_of_rows": 200, "v__var_len": "true", "l__length": 20, "b__length": 3},
        )
        lengths = [set(map(len, column)) for column in self.columns(sql)]
        self.assertEqual(lengths, [{100}, {4}, {1, 2, 3}, {20}, {len("AAAA")}])

    def test_nested_values(self):
        sql = table(
            "a ARRAY<INT>, m MAP<STRING, INT>, r ROW<n INT, s STRING>, bag MULTISET<STRING>",
            **{"number_of_rows": 1, "a__element__min": 7, "a__element__max": 7, "m__length": 2},
            **{"m__value__null_rate": 1, "r__n__min": 1, "r__n__max": 1, "r__s__length": 0},
        )
        [[a, m, r, bag]] = self.rows(sql + ALL)
        self.assertEqual((a, list(m.values()), r), ([7, 7, 7], [None] * 2, {"n": 1, "s": ""}))
        self.assertEqual(len(bag), 3)

    def test_times_are_now_or_a_little_before(self):
        sql = table(
            "ts TIMESTAMP(3), past TIMESTAMP_LTZ(6), d DATE, clock TIME",
            **{"number_of_rows": 300, "past__max_past": "1 h"},
        )
        before = time.time() - 0.001
        ts, past, d, clock = self.columns(sql)
        ts_seconds, past_seconds = (
            [datetime.datetime.fromisoformat(text + "Z").timestamp() for text in column]
            for column in (ts, past)
        )
        self.assertTrue(before <= min(ts_seconds) <= max(ts_seconds) <= time.time())
        self.assertTrue(before - 3600 <= min(past_seconds) < before - 1800)
        self.assertEqual(f"{d[0]} {clock[0]}", ts[0][:19])

    def test_rows_keep_to_their_rate(self):
        started = time.monotonic()
        self.assertEqual(
            len(self.rows(table("n INT", number_of_rows=31, rows_per_second=100) + ALL)), 31
        )
        self.assertGreater(time.monotonic() - started, 0.29)

    def test_an_endless_table_closes_windows_as_it_goes(self):
        sql = table("ts TIMESTAMP(3), WATERMARK FOR ts AS ts") + (
            "SELECT COUNT(*) > 0 FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '0.05' SECOND)) "
            "GROUP BY window_start, window_end"
        )
        process = self.start(sql, "--format", "json")
        self.assertEqual(json_rows(self.next_line(process)), [[True]])
        self.assertEqual(len(self.rows(table("n INT") + "SELECT * FROM t LIMIT 3")), 3)

    def test_mistakes(self):
        for columns, options, phrase in (
            ("n INT", {"m__min": 1}, "no column takes"),
            ("n INT", {"n__length": 1}, "no column takes"),
            ("n INT", {"n__min": 2, "n__max": 1}, "below"),
            ("n TINYINT", {"n__max": 200}, "fit"),
            ("n INT", {"n__kind": "sequence"}, "fields.n.start"),
            ("n DATE", sequence("n", 1, 2), "'random'"),
            ("n INT NOT NULL", {"n__null_rate": 0.1}, "NOT NULL"),
            ("s VARCHAR(3)", {"s__length": 4}, "from 0 to 3"),
            ("a ARRAY<STRING>", {"a__length": 100000}, "1 MiB"),
            ("n INT", {"rows_per_second": 0}, "from 1"),
        ):
            self.assert_fails(table(columns, **options) + ALL, phrase, code=2)
        self.assert_fails(table("n INT") + "INSERT INTO t VALUES (1)", "only be read", code=2)


if __name__ == "__main__":
    unittest.main()
