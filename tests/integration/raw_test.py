"""The format 'raw': bytes as Python's struct and codecs have them, and what is refused."""

import struct

from workspace import Workspace, csv_table

ALL = "SELECT * FROM t"


def table(column, **options):
    given = {f"raw.{key}": value for key, value in options.items()}
    return csv_table("t", column, "t", {"format": "raw", **given})


class Raw(Workspace):
    def assert_round_trip(self, ddl, literals, values, lines):
        self.setUp()
        self.run_sql(f"{ddl} INSERT INTO t VALUES {', '.join(f'({x})' for x in literals)}")
        [name] = self.names_in("t")
        self.assertEqual((self.folder / "t" / name).read_bytes(), b"\n".join(lines) + b"\n")
        self.assertEqual(self.rows(ddl + ALL), [[value] for value in values])

    def test_numbers_may_hold_the_bytes_of_a_line_end(self):
        values = [10, 13, -2]
        for kind, code in [("TINYINT", "b"), ("INT", "i"), ("BIGINT", "q"), ("DOUBLE", "d")]:
            for order, sign in [("big-endian", ">"), ("little-endian", "<")]:
                lines = [struct.pack(sign + code, value) for value in values]
                literals = [f"CAST({value} AS {kind})" for value in values]
                self.assert_round_trip(
                    table(f"v {kind}", endianness=order), literals, values, lines
                )

    def test_text_is_in_the_charset(self):
        for charset, text in [("UTF-8", "é😀"), ("ISO-8859-1", "café"), ("ISO-2022-JP", "日本")]:
            ddl, line = table("v STRING", charset=charset), text.encode(charset)
            self.assert_round_trip(ddl, [f"'{text}'"] * 2, [text] * 2, [line] * 2)

    def test_lines_as_windows_saves_them(self):
        long = "x" * 200_000
        self.write("t", f"\ufeffa\r\n\r\n{long}\r\nb")
        self.assertEqual(self.rows(table("v STRING") + ALL), [["a"], [""], [long], ["b"]])

    def test_a_bad_line_is_named(self):
        (self.folder / "t").write_bytes(b"1234\ncaf\xe9!\n")
        self.assert_fails(table("v STRING") + ALL, "t:2: ", "raw.charset")
        self.assert_fails(table("v INT") + ALL, "t:2: ", "use CAST")
        self.assertEqual(self.rows(table("v BYTES") + ALL), [["MTIzNA=="], ["Y2Fm6SE="]])
        self.write("t", "x" * (16 << 20) + "x")
        self.assert_fails(table("v STRING") + ALL, "t:1: ", "longer than 16 MB")

    def test_what_cannot_be_written_is_refused(self):
        insert = "INSERT INTO t SELECT "
        self.assert_fails(table("v STRING") + insert + "CAST(NULL AS STRING)", "is NULL")
        self.assert_fails(table("v STRING", charset="ASCII") + insert + "'é'", "ASCII does not")

    def test_tables_are_checked(self):
        self.assert_fails(table("a INT, b INT"), "one column", code=2)
        self.assert_fails(table("a DATE"), "cannot hold DATE", code=2)
        self.assert_fails(table("a INT", endianness="middle"), "little-endian", code=2)
        self.assert_fails(table("a STRING", charset="klingon"), "unknown encoding", code=2)
