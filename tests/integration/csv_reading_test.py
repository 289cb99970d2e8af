"""What the top of one CSV file shows holds for that file alone."""

import unittest

from workspace import Workspace, csv_table


class Reading(Workspace):
    def read_folder(self, options=None):
        return sorted(
            self.rows(csv_table("t", "n INT, s STRING", "in", options) + "SELECT * FROM t")
        )

    def test_each_file_has_its_own_byte_order(self):
        (self.folder / "in").mkdir()
        for n, encoding in enumerate(["UTF-16BE", "UTF-16LE"] * 2):
            (self.folder / "in" / f"{n}.csv").write_bytes(f"\ufeff{n},é\n".encode(encoding))
        self.assertEqual(self.read_folder({"csv.encoding": "UTF-16"}), [[n, "é"] for n in range(4)])

    def test_a_header_shows_that_spaces_follow_the_delimiter(self):
        self.write("in/1.csv", 'n, s\n1, a\n2, "b, c"\n')
        self.write("in/2.csv", "n,s\n3, d\n")
        self.write("in/3.csv", "4, e\n")
        self.assertEqual(self.read_folder(), [[1, "a"], [2, "b, c"], [3, " d"], [4, " e"]])

    def test_spaces_are_kept_if_that_is_stated(self):
        self.write("in/1.csv", "n, s\n1, a\n")
        self.assertEqual(self.read_folder({"csv.trim-spaces": "false"}), [[1, " a"]])


if __name__ == "__main__":
    unittest.main()
