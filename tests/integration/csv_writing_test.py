"""CSV as weir writes it."""

import csv
import io
import unittest
from datetime import datetime, timedelta
from itertools import count

from workspace import Workspace, csv_table


class Writing(Workspace):
    def written(self, columns, values, options):
        options = {f"csv.{key}": value for key, value in options.items()}
        self.run_sql(csv_table("t", columns, "out", options) + f"INSERT INTO t VALUES {values}")
        return (self.folder / "out" / self.names_in("out")[0]).read_bytes()

    def test_regional_spellings(self):
        options = {"decimal-separator": ",", "date-order": "day-first", "encoding": "UTF-16"}
        got = self.written("s STRING, d DATE, x DOUBLE", "('é', DATE '2025-03-01', 1.5)", options)
        self.assertEqual(got.decode("UTF-16"), 'é,01/03/2025,"1,5"\n')

    def test_a_character_that_the_encoding_lacks(self):
        table = csv_table("t", "s STRING", "out", {"csv.encoding": "latin1"})
        self.assert_fails(table + "INSERT INTO t VALUES ('5 €')", "€", "csv.encoding")

    def test_usual_fields_read_back_in_python(self):
        """Each length of text, with a special character at each place; times about midnights."""
        texts = ["x" * size for size in range(1, 36)]
        texts += [t[:i] + c + t[i + 1 :] for t in texts for i in range(len(t)) for c in ',"\n']
        start = datetime(1969, 12, 1)
        times = (start + timedelta(hours=n // 3, milliseconds=n % 3 - 1) for n in count())
        rows = [[text, next(times).isoformat(" ", "milliseconds")] for text in texts]
        with open(self.folder / "in.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)
        sql = csv_table("t", "s STRING, ts TIMESTAMP(3)", "in.csv") + "SELECT * FROM t"
        written = self.run_sql(sql, "--format", "csv")[0]
        self.assertEqual(list(csv.reader(io.StringIO(written), strict=True))[1:], rows)

    def test_scientific_decimals(self):
        options = {"write-bigdecimal-in-scientific-notation": "true"}
        got = self.written("x DECIMAL(9, 1)", "(100000), (-120), (0), (10.5), (7)", options)
        self.assertEqual(got.split(), [b"1E+5", b"-1.2E+2", b"0.0", b"10.5", b"7.0"])


if __name__ == "__main__":
    unittest.main()
