"""${NAME} in options, and where a secret must never be seen."""

import socket
import sqlite3

from compiling import Compiling
from kafka_tables import PLAIN, kafka_table, properties
from workspace import WEIR, csv_table, json_rows

SECRET = "hunter2hunter2"


def nulls_for(url):
    """Reads the text `url` as NULL, which shows the value that an option has at run time."""
    return csv_table("t", "a STRING", "in.csv", {"csv.null-literal": url})


def url_with(password):
    return f"db://me:{password}@host"


class Secrets(Compiling):
    def weir(self, command, sql, *flags, code=0, **variables):
        env = {"XDG_CACHE_HOME": str(self.folder / ".cache"), **variables}
        return self.call(WEIR, command, "-e", sql, *flags, code=code, env=env)

    def result(self, sql, *flags, **variables):
        return json_rows(self.weir("run", sql, "--format=json", *flags, **variables).stdout)

    def assert_no_file_has(self, secret):
        files = [p for p in self.folder.rglob("*") if p.is_file() and p.name != "in.csv"]
        self.assertTrue(files)
        self.assertEqual([p for p in files if secret.encode() in p.read_bytes()], [])


class VariableTest(Secrets):
    SELECT = csv_table("t", "a INT, b INT", "${D}/${F}.csv", {"csv.field-delimiter": "${SEP}"})
    SELECT += "SELECT a + b FROM t"

    def test_they_are_read_by_each_run(self):
        self.write("x/a.csv", "1;2\n")
        self.write("x/${F}.csv", "3|4\n")
        self.assertEqual(self.result(self.SELECT, D="x", F="a", SEP=";"), [[3]])
        self.assertEqual(self.result(self.SELECT, D="x", F="${F}", SEP="|"), [[7]])
        flag = "--option=t.path=${E}/$${F}.csv"
        self.assertEqual(self.result(self.SELECT, flag, E="x", SEP="|"), [[7]])

    def test_an_executable_reads_them(self):
        self.write("x/a.csv", "1;2\n")
        self.weir("compile", self.SELECT, "--emit=exe", "-o", "job")
        run = self.call("./job", "--format=json", env={"D": "x", "F": "a", "SEP": ";"})
        self.assertEqual(json_rows(run.stdout), [[3]])
        self.assertIn("variable D, which is not set", self.call("./job", code=2).stderr)

    def test_only_a_run_needs_them(self):
        self.weir("check", self.SELECT)
        self.weir("explain", self.SELECT)
        self.weir("run", self.SELECT.replace("SELECT", "EXPLAIN SELECT"))

    def test_nothing_runs_until_all_are_set_and_sound(self):
        sql = "SELECT 1;" + self.SELECT
        for variables, phrase in [
            ({}, "table t: 'csv.field-delimiter' needs the environment variable SEP"),
            ({"SEP": "ab"}, "'csv.field-delimiter' must be one ASCII character"),
        ]:
            run = self.weir("run", sql, code=2, D="x", F="a", **variables)
            self.assertIn(phrase, run.stderr)
            self.assertEqual(run.stdout, "")

    def test_refusals(self):
        for sql, phrase in {
            self.SELECT.replace("'csv'", "'${X}'"): "'format' decides what is compiled",
            self.SELECT.replace("'filesystem'", "'${X}'"): "'connector' decides",
            "CREATE TABLE t (a INT) WITH ('connector' = 'datagen', 'number-of-rows' = '${N}')": (
                "'number-of-rows' decides"
            ),
            self.SELECT.replace("${D}", "${D"): "opens no variable",
            self.SELECT.replace("${D}/${F}.csv", "${0}"): "opens no variable",
            self.SELECT.replace("'path'", "'paht'"): "did you mean 'path'?",
            "SELECT * FROM '${D}.csv'": "declare the file with CREATE TABLE",
        }.items():
            with self.subTest(sql):
                self.assertIn(phrase, self.weir("check", sql, code=2).stderr)
        run = self.weir("run", self.SELECT, "--option=t.path=${0}", code=2)
        self.assertIn("--option t.path has a ${ that opens no variable", run.stderr)

    def test_a_host_gives_them_as_overrides(self):
        sql = "CREATE TABLE t (a INT, b INT) WITH ('format'='csv', 'csv.field-delimiter'='${S}');"
        self.weir("compile", sql + "SELECT * FROM t", "-o", "q.o")
        host = """#include <stdio.h>
            #include "q.h"
            int main(void) {
                for (size_t count = 0; count < 2; count++) {
                    weir_override given = {"t", "csv.field-delimiter", ";"};
                    weir_query *q;
                    query_open(&(weir_options){.overrides = &given, .override_count = count}, &q);
                    puts(weir_push_bytes(q, 0, "1;2\\n", 4) ? weir_message(q) : "taken");
                    weir_close(q);
                }
            }"""
        refused, taken = self.host_output(host, "q.o").splitlines()
        self.assertIn("give its value in weir_options.overrides", refused)
        self.assertEqual(taken, "taken")


class SecretTest(Secrets):
    def test_a_literal_one_is_used_but_not_cached(self):
        other = SECRET[::-1]
        self.write("in.csv", f"{url_with(SECRET)}\n{url_with(other)}\n{url_with(other)}\n")
        count = "SELECT COUNT(a) FROM t"
        self.assertEqual(self.result(nulls_for(url_with(SECRET)) + count), [[2]])
        self.assertEqual(self.result(nulls_for(url_with(other)) + count), [[1]])
        self.assertEqual(len(self.names_in(".cache/weir")), 1)
        self.assert_no_file_has(SECRET)

    def test_each_table_gets_its_own(self):
        urls = [url_with(f"{SECRET}{i}") for i in range(3)]
        self.write("in.csv", "".join(f"{url}\n" * 2**i for i, url in enumerate(urls)))
        sql = f"""{nulls_for(urls[0])}
            CREATE TABLE u LIKE t;
            SELECT COUNT(*) - COUNT(a) FROM (
              SELECT a FROM t UNION ALL
              SELECT a FROM t /*+ OPTIONS('csv.null-literal' = '{urls[1]}') */);
            DROP TABLE t;
            {nulls_for(urls[2])}
            SELECT COUNT(*) - COUNT(a) FROM (SELECT a FROM t UNION ALL SELECT a FROM u)"""
        for _ in ("compiled", "cached"):
            self.assertEqual(self.result(sql), [[1 + 2], [4 + 1]])
        self.assert_no_file_has(SECRET)

    def test_compile_refuses_a_literal_one(self):
        sql = nulls_for(url_with(SECRET)) + "SELECT * FROM t"
        for form in ("obj", "shared", "exe", "llvm", "asm"):
            said = self.weir("compile", sql, "--emit", form, "-o", "out", code=2).stderr
            self.assertIn("write 'csv.null-literal' = '${CSV_NULL_LITERAL}'", said)
            self.assertNotIn(SECRET, said)
        self.assertEqual(self.names_in("."), [])
        self.weir("compile", sql.replace(SECRET, "${PW}"), "-o", "out.o", PW=SECRET)
        self.assert_no_file_has(SECRET)

    def test_no_report_quotes_one(self):
        create = "CREATE TABLE t (a INT) WITH ('connector' = 'print', {}); SELECT b FROM t"
        for options in [
            "'password' = 'SECRET'",
            "'password' = 'SECRET' 'x' = 'y'",
            "'password' 'SECRET'",
            "'password' = SECRET",
            "'password' = \"SECRET\"",
            "'password' = 'SECRET",
            "'password = 'SECRET'",
            "'password' = 'it's SECRET'",
            "'x' = 'y, 'password' = 'SECRET'",
            "'url' = 'jdbc:mysql://h/db?password=SECRET',,",
            "'properties.sasl.jaas.config' = 'M required\npassword=\"SECRET\";' x",
        ]:
            with self.subTest(options):
                sql = create.format(options.replace("SECRET", SECRET))
                said = self.weir("check", sql, code=2).stderr
                self.assertIn("error:", said)
                self.assertNotIn(SECRET, said)

    def test_no_refusal_of_a_flag_quotes_one(self):
        for command, flag in [
            ("run", "--option=password="),
            ("run", "--option=u.password="),
            ("run", "--option=t.password="),
            ("run", "--password="),
            ("check", "--option=t.password="),
        ]:
            run = self.weir(command, nulls_for("") + "SELECT * FROM t", flag + SECRET, code=2)
            self.assertNotIn(SECRET, run.stderr)

    def test_explain_shows_none(self):
        self.write("in.csv", "x\n")
        sql = nulls_for(url_with(SECRET)) + "EXPLAIN ANALYZE SELECT * FROM t"
        for command in ("explain", "run"):
            run = self.weir(command, sql)
            self.assertIn("Scan", run.stdout)
            self.assertNotIn(SECRET, run.stdout + run.stderr)

    def test_what_a_job_says_is_masked(self):
        for written, value in [("${PW}", SECRET), ("${PW}", "a@b c&" + SECRET), (SECRET, SECRET)]:
            sql = nulls_for(url_with(written)) + "SELECT * FROM t"
            said = self.weir("run", sql.replace("'in.csv'", "'${PW}.csv'"), code=1, PW=value).stderr
            self.assertIn("***.csv", said)
            self.assertNotIn(SECRET, said)


class ClientTest(Secrets):
    def setUp(self):
        super().setUp()
        unused = socket.socket()  # bound, so that no one else can listen there
        self.addCleanup(unused.close)
        unused.bind(("127.0.0.1", 0))
        self.address = "{}:{}".format(*unused.getsockname())

    def kafka(self, password):
        settings = {
            "security.protocol": "${PROTOCOL}",
            "sasl.mechanism": "PLAIN",
            "sasl.jaas.config": f'{PLAIN} required username="me" password="{password}";',
            "default.api.timeout.ms": "${TIMEOUT}",
        }
        options = {"topic": "${TOPIC}", "scan.startup.mode": "${MODE}", **properties(settings)}
        return kafka_table("t", "a INT", "${BROKERS}", options) + "INSERT INTO t SELECT * FROM t"

    def test_kafka(self):
        variables = {"BROKERS": self.address, "TOPIC": "t", "MODE": "latest-offset"}
        variables |= {"PROTOCOL": "SASL_PLAINTEXT", "TIMEOUT": "0", "PW": f'"; \n{SECRET}\\'}
        self.weir("compile", self.kafka("${PW}"), "--emit=exe", "-o", "job")
        for run in (
            self.call("./job", code=1, env=variables),
            self.weir("run", self.kafka(SECRET), code=1, **variables),
        ):
            self.assertIn(f"no Kafka broker answers at {self.address}", run.stderr)
            self.assertNotIn(SECRET, run.stderr)
        self.assert_no_file_has(SECRET)
        said = self.weir("compile", self.kafka(SECRET), "-o", "q.o", code=2).stderr
        self.assertIn("'properties.sasl.jaas.config' holds a secret", said)
        self.assertNotIn(SECRET, said)

    def test_jdbc(self):
        for scheme in ("mysql", "postgresql"):
            url = f"jdbc:{scheme}://{self.address}/db"
            for options in (
                f"'url' = '{url}', 'username' = 'me', 'password' = 'SECRET'",
                f"'url' = '{url}?user=me&password=SECRET'",
            ):
                sql = f"""CREATE TABLE t (a INT) WITH (
                    'connector' = 'jdbc', 'table-name' = 't', {options}); SELECT * FROM t"""
                for written in (SECRET, "${PW}"):
                    said = self.weir(
                        "run", sql.replace("SECRET", written), code=1, PW=SECRET
                    ).stderr
                    self.assertIn("cannot connect", said)
                    self.assertNotIn(SECRET, said)
                self.weir("compile", sql.replace("SECRET", SECRET), "-o", "q.o", code=2)
                self.weir("compile", sql.replace("SECRET", "${PW}"), "-o", "q.o")
        self.assert_no_file_has(SECRET)

    def test_a_whole_url_can_be_a_variable(self):
        sqlite3.connect(self.folder / "db").executescript(
            "CREATE TABLE t (a INT); INSERT INTO t VALUES (7)"
        ).connection.close()
        sql = """CREATE TABLE t (a INT) WITH (
            'connector' = 'jdbc', 'table-name' = 't', 'url' = '${URL}'); SELECT * FROM t"""
        self.weir("compile", sql, "--emit=exe", "-o", "job")
        run = self.call("./job", "--format=json", env={"URL": "jdbc:sqlite:db"})
        self.assertEqual(json_rows(run.stdout), [[7]])
        run = self.call("./job", code=2, env={"URL": f"jdbc:mysql://me:{SECRET}@[/db"})
        self.assertNotIn(SECRET, run.stderr)
