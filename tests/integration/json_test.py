"""JSON files: what is said of bad rows, the limits, what a sink writes, and what a program links."""

import json
import subprocess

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
            ('{"n": 1} {"n": 2}', "not valid JSON"),
            ("{", "each object must be on one line"),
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

    def test_an_array_holds_rows(self):
        self.write("t", json.dumps([{"n": n} for n in range(3000)]) + '\n[]\n{"n": 3e3}')
        self.assertEqual(self.rows(table("n INT") + ALL), [[n] for n in range(3001)])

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

    def test_options_are_checked(self):
        both = {"ignore-parse-errors": "true", "fail-on-missing-field": "true"}
        self.assert_fails(table("n INT", both), "cannot both be true", code=2)
        self.assert_fails(
            table("n INT", {"timestamp-format.standard": "ISO8601"}), "ISO-8601", code=2
        )
        self.assert_fails(table("n INT", {"ignore-parse-error": "true"}), "errors'", code=2)


class Writing(Workspace):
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
