"""--option TABLE.KEY=VALUE."""

from workspace import Workspace, csv_table, json_rows

SELECT = csv_table("t", "a INT, b INT", "missing.csv") + "SELECT a + b FROM t"


class OptionTest(Workspace):
    def test_it_overrides_and_adds(self):
        self.write("a=1.csv", "1;2\n")
        flags = ["--option", "t.path=x", "--option=t.path=a=1.csv", "--format=json"]
        out, _ = self.run_sql(SELECT, *flags, "--option", "t.csv.field-delimiter=;")
        self.assertEqual(json_rows(out), [[3]])

    def test_it_reaches_sinks_and_names_with_dots(self):
        sql = csv_table("`a.b`", "n INT", "unused") + "INSERT INTO `a.b` VALUES (7)"
        self.run_sql(sql, "--option", "a.b.path=out")
        self.assertEqual([self.read(f"out/{name}") for name in self.names_in("out")], ["7\n"])

    def test_it_is_checked(self):
        for option, phrase in {
            "path=x": "takes TABLE.KEY=VALUE",
            "t.path": "takes TABLE.KEY=VALUE",
            "u.path=x": "--option u.path names no table",
            "t.paht=x": "unknown option 'paht'",
            "t.path=": "'path' is empty",
            "t.csv.header=maybe": "'csv.header' must be",
            "t.connector=print": "compiled in",
        }.items():
            with self.subTest(option):
                self.assertIn(phrase, self.run_sql(SELECT, "--option", option, code=2)[1])
