"""The type BYTES, against Python's own codecs and its order of bytes."""

import json
import random
from base64 import b64encode
from collections import Counter

from workspace import Workspace, csv_table

_random = random.Random(1)
VALUES = [bytes(_random.choices(b"\0a\x80\xff", k=size)) for size in [*range(15), 1, 1, 2, 49, 300]]


def base64(value):
    return b64encode(value).decode()


class Bytes(Workspace):
    def setUp(self):
        super().setUp()
        self.write("t", "".join(f"{i},{base64(value)}\n" for i, value in enumerate(VALUES)))
        self.table = csv_table("t", "i INT, b BYTES", "t")

    def test_they_sort_and_group_as_unsigned(self):
        query = "SELECT HEX(b), TO_BASE64(b), COUNT(*) FROM t GROUP BY b ORDER BY b"
        counts = sorted(Counter(VALUES).items())
        self.assertEqual(
            self.rows(self.table + query), [[b.hex().upper(), base64(b), n] for b, n in counts]
        )

    def test_they_compare_with_literals(self):
        query = "SELECT b < x'8000', b IN (x'', x'FF', x'00'), UNHEX(HEX(b)) = b FROM t"
        expected = [[b < b"\x80\0", b in (b"", b"\xff", b"\0"), True] for b in VALUES]
        self.assertEqual(self.rows(self.table + query), expected)
        self.assertEqual(self.rows(self.table + "SELECT MAX(b) FROM t"), [[base64(max(VALUES))]])

    def test_files_hold_them_in_base_64(self):
        for form in ("csv", "json"):
            copy = csv_table("c", "i INT, b VARBINARY(4)", form, {"format": form})
            rows = self.rows(self.table + copy + "INSERT INTO c SELECT * FROM t; SELECT b FROM c")
            self.assertEqual(rows, [[base64(value)] for value in VALUES])
        written = self.read("json/" + self.names_in("json")[0]).splitlines()
        self.assertEqual([json.loads(line)["b"] for line in written], list(map(base64, VALUES)))

    def test_only_utf8_becomes_text(self):
        query = "SELECT CAST('é' AS BYTES), CAST(x'c3a9' AS STRING), TRY_CAST(x'c3' AS STRING)"
        self.assertEqual(self.rows(query), [[base64("é".encode()), "é", None]])
        self.assert_fails("SELECT CAST(x'c3' AS STRING)", "not UTF-8")

    def test_a_table_shows_them_as_literals(self):
        self.assertIn("[x'1bff']", self.run_sql("SELECT ARRAY[x'1BFF'] AS a", "--format=table")[0])

    def test_bad_digits_are_refused(self):
        self.write("t", "1,a$b\n")
        self.assert_fails(self.table + "SELECT b FROM t", "t:1", "a$b")
        self.assertEqual(self.rows("SELECT UNHEX('0g')"), [[None]])
        self.assert_fails("SELECT x'abc'", "two hexadecimal digits", code=2)
