"""JSON files: what is said of bad rows, the limits, what a sink writes, and what a program links."""

import json
import subprocess
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from workspace import WEIR, Workspace, csv_table, json_rows

ALL = "SELECT * FROM t"
NESTED = "n INT NOT NULL, r ROW<xs ARRAY<TINYINT>>, ts TIMESTAMP(3)"


def table(columns, options=None, name="t", format="json"):
    given = {f"{format}.{key}": value for key, value in (options or {}).items()}
    return csv_table(name, columns, name, {"format": format, **given})


class Reading(Workspace):
    def test_a_bad_row_is_named_after_the_rows_before_it(self):
        for line, phrase in [
            ('{"n": "two"}', 'column n: cannot read "two" as INT'),
            ('{"n": 3e9}', "column n: 3e9 is out of range for INT"),
            ('{"n": 1, "r": {"xs": [300]}}', "column r.xs: 300 is out of range for TINYINT"),
            ('{"n": 1, "r": [1]}', "column r: cannot read [1] as ROW"),
            ('{"n": 1, "ts": 1700000000000}', "TO_TIMESTAMP_LTZ(column, 3)"),
            ('{"n": null}', "NOT NULL"),
            ("{}", "column n: the field is missing"),
            ('{"n": 1} {"n": 2}', "each object must start a line"),
            ('{"n": 1},', "only within [ and ]"),
            ('{"n": 1', "not valid JSON"),
            ("{", "not valid JSON"),
            ('{"n": None}', "null for None"),
            ('{"n": 1}\r{"n": 2}', "not in CR alone"),
            ('{"n": NaN}', "NaN needs quotes"),
            ('{"n": 1,}', "a comma stands before"),
            ("{'n': 1}", "double quotes"),
            ("7", "must be a JSON object"),
            ('{"x":' + "[" * 500 + "]" * 500 + "}", "more than 500 deep"),
            ('"' + "x" * (16 << 20) + '"', "longer than 16 MB"),
        ]:
            with self.subTest(phrase):
                self.write("t", f'\ufeff{{"n": 1.9}}\r\n\n{line}\n{{"n": 4}}')
                out, err = self.run_sql(table(NESTED) + ALL, "--format=json", code=1)
                self.assertEqual(json_rows(out), [[1, None, None]])
                self.assertIn("t:3: ", err)
                self.assertIn(phrase, err)

    def test_an_unused_column_is_not_converted(self):
        self.write("t", '{"n": 1, "r": "no", "ts": []}')
        self.assertEqual(self.rows(table(NESTED) + "SELECT n FROM t"), [[1]])

    def test_an_integer_with_an_exponent_keeps_every_digit(self):
        numbers = [
            "9007199254740993e0",
            "-9.223372036854775808E+18",
            "19e-1",
            "-19e-1",
            "1e-400",
            "0e400",
        ]
        self.write("t", "\n".join(f'{{"n": {number}}}' for number in numbers))
        wanted = [[int(Decimal(number))] for number in numbers]
        self.assertEqual(self.rows(table("n BIGINT") + ALL), wanted)
        for number in ("9.223372036854775808e18", "1e400"):
            self.write("t", f'{{"n": {number}}}')
            self.assert_fails(table("n BIGINT") + ALL, "out of range")

    def test_an_array_holds_rows(self):
        self.write("t", json.dumps([{"n": n} for n in range(3000)]) + '\n[]\n{"n": 3e3}')
        self.assertEqual(self.rows(table("n INT") + ALL), [[n] for n in range(3001)])

    def test_a_document_gives_the_rows_of_its_lines(self):
        rows = [{"n": n, "r": {"xs": [n % 100]}} for n in range(3000)]
        wanted = [[row["n"], row["r"], None] for row in rows]
        for text in (
            json.dumps(rows, indent=2),
            "\ufeff" + json.dumps(rows, indent="\t").replace("\n", "\r\n"),
            "\n".join(json.dumps(row, indent=0) for row in rows),
        ):
            self.write("t", text)
            self.assertEqual(self.rows(table(NESTED) + ALL), wanted)

    def test_an_array_may_be_longer_than_a_row(self):
        self.write("t", json.dumps([{"n": 1, "x": "x" * 1000}] * 20_000))
        self.assertEqual(self.rows(table("n INT") + "SELECT SUM(n) FROM t"), [[20_000]])

    def test_a_broken_document_is_named_at_its_fault(self):
        for text, phrase in [
            ('[\n {\n  "n": 1,\n }\n]', "t:4: .*a comma stands before.*starts on line 2"),
            ('[\n {"n": 1}\n {"n": 2}\n]', "t:3: .*a comma or the array's closing"),
            ('\n[\n {"n": 1},\n', "t:2: the file ends before"),
            ('{\n "n": 1', "t:1: .*the file ends before"),
        ]:
            self.write("t", text)
            self.assertRegex(self.run_sql(table("n INT") + ALL, code=1)[1], phrase)

    def test_no_part_of_a_broken_object_is_taken_for_a_row(self):
        sql = table("n INT", {"ignore-parse-errors": "true"}) + ALL
        broken = '{\n "a": [oops,\n  {"n": 7}\n ]\n}\n'
        self.write("t", broken + '{\n "n": 2\n}\n{"n":\n{"n": 3}\n')
        out, err = self.run_sql(sql, "--format=json")
        self.assertEqual(json_rows(out), [[2], [3]])
        self.assertIn("skipped 2 bad rows", err)
        self.write("t", f'[\n{broken},{{"n": 2}}]')
        self.assert_fails(sql, "t:3: ")

    def test_utf16_is_named(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
            (self.folder / "t").write_bytes('{"n": 1}\n'.encode(encoding))
            self.assert_fails(table("n INT", {"ignore-parse-errors": "true"}) + ALL, "UTF-16")

    def test_a_name_in_another_case_serves_until_the_exact_one_comes(self):
        self.write("t", '{"N": 1, "T": 2, "t": 3}\n{"N": 4, "t": 5, "T": 6}\n{"N": 7, "T": 8}')
        out, err = self.run_sql(table("n INT, t INT") + ALL, "--format=json")
        self.assertEqual(json_rows(out), [[1, 3], [4, 5], [7, None]])
        self.assertIn("column n from a field whose name is in another letter case", err)

    def test_a_name_in_another_case_that_gave_nothing_is_not_remarked(self):
        self.write("t", '{"e": "trade", "E": 1}\n{"e": "trade", "E": 2}')
        out, err = self.run_sql(table("E INT") + ALL, "--format=json")
        self.assertEqual(json_rows(out), [[1], [2]])
        self.assertNotIn("letter case", err)

    def test_a_row_that_spans_reads_matches_names_as_a_short_one_does(self):
        for size in (0, 200_000):
            self.write("t", json.dumps({"xs": [{"N": 1}, {"n": 2}, {"N": 3}], "x": "x" * size}))
            out, _ = self.run_sql(table("xs ARRAY<ROW<n INT>>") + ALL, "--format=json")
            self.assertEqual(json_rows(out), [[[{"n": 1}, {"n": 2}, {"n": None}]]])

    def test_rows_are_found_among_unclosed_lines(self):
        self.write("t", ('{"x":\n' * 700 + '{"n": 1}\n') * 50 + '{\n "n": 2\n}\n')
        sql = table("n INT", {"ignore-parse-errors": "true"}) + ALL
        out, err = self.run_sql(sql, "--format=json")
        self.assertEqual(json_rows(out), [[1]] * 50 + [[2]])
        self.assertRegex(err, "skipped 35,?000 bad rows")

    def test_empty_objects_cannot_fill_memory(self):
        self.write("t", json.dumps({"xs": [{}] * 1_000_000}))
        fields = ", ".join(f"f{i} BOOLEAN" for i in range(500))
        self.assert_fails(table(f"xs ARRAY<ROW<{fields}>>") + ALL, "more than 16 million values")

    def test_a_value_unlike_those_before_it_is_checked_in_full(self):
        usual = ["7", '"a"', f'"{"a" * 20}"', f'"{"a" * 40}"']
        odd = [
            "0",
            "00",
            "01",
            "-1",
            "-",
            "1.5",
            "1.",
            "1e3",
            "1x",
            "1:",
            "1234567",
            "12345678",
            "true",
            "nul",
            "[1]",
            "{}",
            "1]",
        ]
        odd += ["", " 1", "1 ", '"', '"\\x"', '"\t"']
        for size in (0, 14, 15, 16, 30, 31, 32, 62, 63, 64):
            odd += [f'"{"b" * size}{end}"' for end in ("", '\\"', "\\\\", "\\u00e9", "\x01")]
        pairs = [(first, then) for first in usual for then in odd]
        lines = [f'{{"c{i}":{v}}}' for i, pair in enumerate(pairs) for v in pair]
        self.write("t", "\n".join(lines))
        names = [f"c{i}" for i in range(len(pairs))]
        sql = table(", ".join(f"{name} STRING" for name in names), {"ignore-parse-errors": "true"})
        wanted = []
        for line in lines:
            with suppress(ValueError):
                (value,) = json.loads(line, parse_float=str).values()
                wanted.append([value if isinstance(value, str) else json.dumps(value)])
        out, _ = self.run_sql(f"{sql} SELECT COALESCE({', '.join(names)}) FROM t", "--format=json")
        self.assertEqual(json_rows(out), wanted)

    def test_a_file_with_none_of_the_columns_is_remarked(self):
        self.write("t", '{"data": [{"n": 1}]}')
        self.assertIn("no field has the name of a column", self.run_sql(table("n INT") + ALL)[1])

    def test_a_row_comes_out_when_it_is_whole(self):
        sql = table("n INT").replace("'path' = 't'", "'path' = '-'") + ALL
        process = self.start(sql, "--format=json")
        for text, n in [(b'{"n": 1}\n', 1), (b'[\n{\n"n": 2\n}', 2), (b',{"n": 3}', 3)]:
            process.stdin.write(text)
            self.assertEqual(json_rows(self.next_line(process)), [[n]])

    def test_what_is_ignored_is_counted(self):
        self.write("t", '{"n": 1, "r": {"xs": [1, "x"]}}\n{"n": "x"}\n}\n')
        sql = table(NESTED, {"ignore-parse-errors": "true"}) + ALL
        out, err = self.run_sql(sql, "--format=json")
        self.assertEqual(json_rows(out), [[1, {"xs": [1, None]}, None]])
        for phrase in ("skipped 2 bad rows", "read 1 bad field as NULL", "t:1: ", "t:3: "):
            self.assertIn(phrase, err)

    def test_half_of_an_update_is_never_read(self):
        sql = table("n INT NOT NULL", format="debezium-json") + ALL
        for line, phrase in [
            ('{"op": "u", "before": {"n": 1}, "after": {}}', "column n"),
            ('{"op": "u", "before": null, "after": {"n": 2}}', "REPLICA IDENTITY"),
            ('{"payload": {"op": "c", "after": {"n": 2}}}', "schema-include"),
        ]:
            self.write("t", f'{{"op": "c", "after": {{"n": 1}}}}\nnull\n{line}')
            out, err = self.run_sql(sql, "--format=json", "--changelog", code=1)
            self.assertEqual(json_rows(out), [["+I", 1]])
            self.assertRegex(err, f"t:3: .*{phrase}")

    def test_snapshots_and_tombstones_within_a_payload(self):
        changes = [
            {"op": "r", "before": None, "after": {"n": 1}, "source": {"snapshot": "true"}},
            {"after": {"n": 2}, "before": {"n": 1}, "op": "u"},
            {"op": "d", "before": {"n": 2}, "after": None},
            None,
        ]
        self.write("t", "\n".join(json.dumps({"schema": {}, "payload": c}) for c in changes))
        sql = table("n INT", {"schema-include": "true"}, format="debezium-json") + ALL
        out, _ = self.run_sql(sql, "--format=json", "--changelog")
        self.assertEqual(json_rows(out), [["+I", 1], ["-U", 1], ["+U", 2], ["-D", 2]])

    def test_options_are_checked(self):
        both = {"ignore-parse-errors": "true", "fail-on-missing-field": "true"}
        self.assert_fails(table("n INT", both), "cannot both be true", code=2)
        self.assert_fails(
            table("n INT", {"timestamp-format.standard": "ISO8601"}), "ISO-8601", code=2
        )
        self.assert_fails(table("n INT", {"ignore-parse-error": "true"}), "errors'", code=2)


class Describing(Workspace):
    def described(self, *rows):
        self.write("t.json", "\n".join(rows))
        return " ".join(self.run_sql("DESCRIBE 't.json'")[0].split())

    def test_a_type_holds_all_that_was_seen(self):
        for values, wanted in [
            (["1", "null", "-2"], "BIGINT"),
            (["1", "2.5"], "DOUBLE"),
            (["0.10", "12.25"], "DECIMAL(18, 2)"),
            (["123456789012345678901234567890"], "STRING"),
            (["true"], "BOOLEAN"),
            (['"12"'], "STRING"),
            (["1", '"1"'], "STRING"),
            (["null"], "STRING"),
            (['"2025-03-01"'], "DATE"),
            (['"2025-03-01 10:00:00.12345"'], "TIMESTAMP(6)"),
            (['"2025-03-01T10:00:00Z"'], "TIMESTAMP_LTZ(0)"),
            (["[]", "[[1]]"], "ARRAY<ARRAY<BIGINT>>"),
            (['{"a": 1}', '{"b": [true]}'], "ROW<`a` BIGINT, `b` ARRAY<BOOLEAN>>"),
            (["[1]", "1"], "STRING"),
            (["{}"], "MAP<STRING, STRING>"),
            ([f'{{"k{i}": 1}}' for i in range(300)], "MAP<STRING, STRING>"),
        ]:
            self.assertIn(f" `v` {wanted} ", self.described(*(f'{{"v": {v}}}' for v in values)))

    def test_any_layout_is_read_back_as_it_was(self):
        deep = json.loads("[" * 40 + "1" + "]" * 40)
        rows = [{"a b": {"x`y": [{"é": n}], "X`Y": None}, "select": "007"} for n in range(3)]
        for name, text in [
            ("t.json", json.dumps(rows, indent=2)),
            ("t.ndjson", "\n".join(map(json.dumps, rows))),
        ]:
            self.write(name, text)
            self.assertEqual(self.rows(f"SELECT * FROM '{name}'"), [list(r.values()) for r in rows])
        self.write("t.jsonl", json.dumps({"deep": deep}))
        self.assertEqual(self.rows("SELECT COUNT(deep) FROM 't.jsonl'"), [[1]])

    def test_a_later_row_that_does_not_fit_shows_the_fix(self):
        first = {"n": 1, "b": True, "r": {"ts": "2025-03-01 10:00:00"}, "x": "x" * 1000}
        for later, phrase in [
            ({"n": 1.5}, "column n: 1.5 does not fit BIGINT"),
            ({"n": "007"}, "column n"),
            ({"b": "yes"}, "column b"),
            ({"r": {"ts": "2025-03-01 10:00:00.5"}}, "column r.ts"),
            ({"r": {"more": 1}}, 'column r has no field "more"'),
            ({"N": 1}, 'the table has no field "N"'),
        ]:
            self.write("t.json", (json.dumps(first) + "\n") * 4500 + json.dumps(later))
            sql = "SELECT MAX(n), COUNT(b), COUNT(r) FROM 't.json'"
            self.assert_fails(sql, "t.json:4501: ", phrase, "as DESCRIBE prints it")


class Writing(Workspace):
    def copied(self, columns, rows, options=None):
        self.write("t", "\n".join(map(json.dumps, rows)))
        self.run_sql(table(columns) + table(columns, options, "o") + "INSERT INTO o " + ALL)
        (part,) = (self.folder / "o").iterdir()
        return [json.loads(line) for line in part.read_bytes().splitlines()]

    def test_markup_is_found_at_each_place_in_text_of_each_size(self):
        texts = [
            "a" * before + mark + "b" * (size - before)
            for size in range(52)
            for before in range(size + 1)
            for mark in ("", '"', "\\", "\0", "é")
        ]
        rows = [{"s": text, "r": {"s": text}, "m": {text: [text]}} for text in texts]
        columns = "s STRING, r ROW<s STRING>, m MAP<STRING, ARRAY<STRING>>"
        self.assertEqual(self.copied(columns, rows), rows)

    def test_timestamps_keep_their_own_dates(self):
        steps = (0, 1, 10, 100, 86_399_999, 86_400_000, -1, -86_400_000, -86_400_001, 5 * 10**12)
        times = [datetime(1970, 1, 1) + timedelta(milliseconds=step) for step in steps]
        spelt = [t.isoformat(timespec="milliseconds").rstrip("0").rstrip(".") for t in times]
        rows = [{"a": a, "xs": [b + "Z", a + "Z"]} for a in spelt for b in spelt]
        columns = "a TIMESTAMP(3), xs ARRAY<TIMESTAMP_LTZ(9)>"
        options = {"timestamp-format.standard": "ISO-8601"}
        self.assertEqual(self.copied(columns, rows, options), rows)

    def written(self, sql):
        self.run_sql(sql)
        [name] = self.names_in("t")
        return self.read(f"t/{name}")

    def test_options_shape_the_line(self):
        options = {
            "timestamp-format.standard": "ISO-8601",
            "encode.ignore-null-fields": "true",
            "map-null-key.mode": "LITERAL",
            "map-null-key.literal": "none",
        }
        sql = "SET 'table.local-time-zone' = 'GMT+02:00';"
        sql += table("n INT, i TIMESTAMP_LTZ(3), m MAP<INT, DOUBLE>", options)
        sql += "INSERT INTO t SELECT NULL, TIMESTAMP '2025-03-01 12:00:00.5', MAP[NULL, 1, 7, 2]"
        wanted = '{"i":"2025-03-01T10:00:00.5Z","m":{"none":1.0,"7":2.0}}\n'
        self.assertEqual(self.written(sql), wanted)

    def test_a_null_key_is_refused_by_default(self):
        sql = table("m MAP<INT, INT>") + "INSERT INTO t SELECT MAP[NULL, 1, 2, 3]"
        self.assert_fails(sql, "column m", "json.map-null-key.mode")

    def test_changes_go_to_a_debezium_table(self):
        sql = table("n BIGINT", format="debezium-json")
        lines = self.written(sql + "INSERT INTO t SELECT COUNT(*) FROM (VALUES (1), (2))")
        changes = [[None, {"n": 1}, "c"], [{"n": 1}, None, "d"], [None, {"n": 2}, "c"]]
        self.assertEqual(json_rows(lines), changes)
        self.assertEqual(self.rows(sql + ALL), [[2]])


class Functions(Workspace):
    def test_mistakes_are_refused(self):
        for call, phrase in [
            ("JSON_VALUE('{}', '$..a')", "not a JSON path"),
            ("JSON_EXISTS('{}', '$' NULL ON EMPTY)", "JSON_EXISTS does not take this"),
            ("JSON_OBJECT(UPPER('k') VALUE 1)", "text literal"),
            ("REGEXP('a', '(')", "missing closing parenthesis"),
            ("REGEXP('a', '[a-z&&[^e]]')", "inside a class"),
            ("'a' SIMILAR TO 'a!' ESCAPE '!'", "ESCAPE"),
        ]:
            self.assert_fails(f"SELECT {call}", phrase, code=2)

    def test_failures_name_the_call(self):
        for call, phrase in [
            ("JSON_VALUE('{}', 'lax $.a' ERROR ON EMPTY)", "no such value"),
            ("JSON_EXISTS('{', '$' ERROR ON ERROR)", "not JSON"),
            ("REPEAT('[', 600) || ']' IS JSON", "500 deep"),
            ("REGEXP(REPEAT('a', 50) || 'b', '^(a+)+$')", "backtracks too much"),
            ("FROM_BASE64('a')", "not allowed"),
        ]:
            self.assert_fails(f"SELECT {call}", phrase, call[:10])

    def test_the_words_of_the_syntax_are_free_as_names(self):
        sql = """SELECT JSON_OBJECT('v' VALUE value, 'e' VALUE error) object, default scalar,
                        'ab' SIMILAR TO json_value
                 FROM (VALUES (1, 2, 3, 'a%')) AS t (value, error, default, json_value)"""
        self.assertEqual(self.rows(sql), [['{"e":2,"v":1}', 3, True]])


class Linking(Workspace):
    def call(self, *command):
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def test_an_executable_reads_json_and_matches_it(self):
        self.write("t", '{"s": "took 12ms", "ms": 0}')
        sql = "SET 'table.local-time-zone' = 'Asia/Tokyo';" + table("s STRING, ms BIGINT")
        sql += r"SELECT REGEXP_EXTRACT(s, '\d+'), HOUR(TO_TIMESTAMP_LTZ(ms)) FROM t"
        self.call(WEIR, "compile", "-e", sql, "-o", "q", "--emit=exe")
        self.assertEqual(json_rows(self.call("./q", "--format=json")), [["12", 9]])
        self.assertNotRegex(self.call("readelf", "--dynamic", "q"), "pcre|libmd|cctz")
