"""The generated header, and programs that link objects and shared libraries through it."""

from compiling import PREFIX, WARNINGS, Compiling

CPP = ["-xc++", "-std=c++11", "-Wcast-qual"]
COMPILERS = (
    ["gcc", "-std=c99"],
    ["gcc", "-std=gnu17"],
    ["g++", *CPP],
    ["clang-19", "-std=c99"],
    ["clang-19", *CPP, "-std=gnu++20"],
)
SYSTEM_HEADERS = ("errno", "inttypes", "limits", "math", "signal", "stdio", "stdlib", "sys/stat")

SCALE = "CREATE TABLE t (v INT NOT NULL); SELECT v * {} AS x FROM t WHERE v > 0"

# RUN(PREFIX) feeds 7 to a query made from SCALE, and prints the result.
RUNNER = """
#include <stdio.h>
#define RUNNER(P) \\
    static bool P##_print(void *user, const P##_result_row *rows, size_t count) \\
    { (void)user; return count == 1 && printf("%d\\n", rows->x) > 0; } \\
    static void P##_run(void) \\
    { \\
        weir_query *query; \\
        P##_t_row row = {7}; \\
        if (P##_open(NULL, &query) || P##_on_result(query, P##_print) || \\
            P##_push_t(query, &row, 1) || weir_finish(query)) \\
            puts(weir_message(query)); \\
        weir_close(query); \\
    }
"""


def running(headers, prefixes):
    includes = "".join(f'#include "{header}.h"\n' for header in headers)
    runners = "".join(f"RUNNER({prefix})\n" for prefix in prefixes)
    calls = "".join(f"{prefix}_run();" for prefix in prefixes)
    return f"{includes}{RUNNER}{runners}int main(void) {{ {calls} }}\n"


class Header(Compiling):
    def assert_clean(self, header, use=""):
        includes = "".join(f"#include <{name}.h>\n" for name in SYSTEM_HEADERS)
        self.write("use.c", f'{includes}#include "{header}"\n#include "{header}"\n{use}\n')
        for compiler in COMPILERS:
            self.call(*compiler, *WARNINGS, f"-I{PREFIX}/include", "-fsyntax-only", "use.c")

    def test_nested_values_are_built_and_read(self):
        self.write(
            "q.sql",
            """CREATE TABLE t (n TINYINT, a ARRAY<INT>, r ROW<`*/` INT>);
               SELECT n, ARRAY_SORT(a) AS a FROM t""",
        )
        self.compile("q.sql", "-o", "q.o")
        self.assert_clean("q.h")
        source = r"""#include <stdio.h>
            #include "q.h"
            static bool print(void *user, const q_result_row *row, size_t count) {
                for (uint32_t i = 0, size = 0; i < weir_element_count(&row->a); i++) {
                    int32_t value = -1;
                    const char *bytes = weir_element_bytes(&row->a, i, &size);
                    if (bytes)
                        memcpy(&value, bytes, size);
                    printf("%d ", value);
                }
                return !user && count == 1;
            }
            int main(void) {
                const void *elements[] = {&(int32_t){9}, NULL, &(int32_t){4}};
                const weir_type *type = &weir_input(&q_program, 0)->fields[1].type;
                char buffer[32];
                q_t_row row = {0};
                weir_query *query = NULL;
                bool failed = weir_build(type, elements, 3, buffer, sizeof buffer, &row.a) ||
                              q_open(NULL, &query) || q_on_result(query, print) ||
                              q_push_t(query, &row, 1) || weir_finish(query);
                weir_close(query);
                return failed;
            }"""
        self.assertEqual(self.host_output(source, "q.o"), "-1 4 9 ")

    def test_every_type_goes_in_and_comes_out(self):
        self.write(
            "q.sql",
            """CREATE TABLE t (b BOOLEAN, wide DECIMAL(30, 2), i8 TINYINT NOT NULL, s STRING,
                   i16 SMALLINT, f FLOAT, d DOUBLE, born DATE, cents DECIMAL(9, 2), ts TIMESTAMP(6));
               SELECT NOT b AS b, wide + 1 AS wide, i8, UPPER(s) AS s, i16, f, d / 2 AS d,
                   CAST(born AS STRING) AS born, cents, CAST(ts AS STRING) AS ts FROM t""",
        )
        self.compile("q.sql", "-o", "q.o")
        self.assert_clean("q.h")
        source = r"""#include <stdio.h>
            #include "q.h"
            #define TEXT(text) (int)(text).size, weir_text_bytes(&(text))
            static bool print(void *user, const q_result_row *r, size_t count) {
                for (; count--; r++)
                    fprintf(user, "%d|%d %d %d %.*s %d %g %g %.*s %d %.*s|%d%d\n", r->change, r->b,
                            (int)r->wide, r->i8, TEXT(r->s), r->i16, r->f, r->d, TEXT(r->born),
                            r->is_null.cents ? -1 : (int)r->cents, TEXT(r->ts), r->is_null.b,
                            r->is_null.cents);
                return true;
            }
            int main(void) {
                q_t_row rows[2] = {{true, 250, -3, weir_text_of("longer than twelve", 18), 300, 1.5f,
                                    5, 365, 999, 1000001, {0}}};
                rows[1] = rows[0];
                rows[1].is_null.cents = true;
                weir_query *query;
                int failed = q_open(&(weir_options){.user = stdout}, &query) ||
                             q_on_result(query, print) || q_push_t(query, rows, 2);
                weir_close(query);
                return failed || q_t_column_s != 3 || q_t_columns != 10 || q_input_t || q_output_result;
            }"""
        line = "0|0 350 -3 LONGER THAN TWELVE 300 1.5 2.5 1971-01-01 {} 1970-01-01 00:00:01.000001|0{}\n"
        self.assertEqual(self.host_output(source, "q.o"), line.format(999, 0) + line.format(-1, 1))

    def test_any_name_becomes_a_safe_identifier(self):
        members = {
            "a b": "a_b_2",
            "a_b": "a_b",
            "a-b": "a_b_3",
            "class": "class_",
            "restrict": "restrict_",
            "errno": "errno_",
            "unix": "unix_",
            "st_mtime": "st_mtime_",
            "NULL": "null",
            "EOF": "eof",
            "PRId64": "prid64",
            "EXPR$0": "expr_0",
            "startPrice": "startPrice",
            "int32_t": "int32_t_",
            "is_null": "is_null_2",
            "__FILE__": "file",
            "1st": "c1st",
            "größe": "gru00F6u00DFe",
            "*/ x /*": "x",
            "??/\t\\\u202e": "u202E",
            "+": "unnamed",
        }
        columns = ", ".join(f"`{name}` INT" for name in [*members, "change"])
        script = "2 *??-.sql"
        self.write(script, f"CREATE TABLE `*/ new` ({columns}); SELECT * FROM `*/ new`")
        self.compile(script, "-o", "q.o")
        checks = "".join(
            f"WEIR_ASSERT_LAYOUT(offsetof(q_2_new_row, {member}) == {4 * i});\n"
            for i, member in enumerate([*members.values(), "change"])
        )
        checks += "WEIR_ASSERT_LAYOUT(offsetof(q_2_result_row, change_2) > 0);"
        self.assert_clean("q.h", checks)

    def test_several_queries_have_prefixes_of_their_own(self):
        self.write(
            "r.sql",
            """CREATE TABLE t (v INT); CREATE TABLE alerts (v INT); CREATE TABLE query1 (v INT);
               EXPLAIN SELECT 1; SELECT v FROM t; INSERT INTO alerts SELECT v FROM t;
               INSERT INTO alerts SELECT v FROM alerts; INSERT INTO query1 VALUES (1); SELECT 1""",
        )
        self.compile("r.sql", "-o", "r.o")
        prefixes = ("query1", "alerts", "alerts_2", "query1_2", "query5")
        self.assertEqual(self.symbols("r.o"), {f"r_{prefix}_program" for prefix in prefixes})
        self.assert_clean("r.h", "extern r_alerts_2_alerts_2_row both_read_and_written;")

    def test_a_statement_has_several_inputs_and_outputs(self):
        self.write(
            "q.sql",
            """CREATE TABLE bids (v INT NOT NULL); CREATE TABLE asks (note STRING, v INT NOT NULL);
               CREATE TABLE quotes (v INT); CREATE TABLE large (twice BIGINT);
               EXECUTE STATEMENT SET BEGIN
                 INSERT INTO quotes SELECT v FROM bids UNION ALL SELECT -v FROM asks;
                 INSERT INTO large SELECT 2 * v FROM asks WHERE v > 5;
                 INSERT INTO large SELECT 2 * v FROM bids WHERE v > 5;
               END""",
        )
        self.compile("q.sql", "-o", "q.o")
        self.assert_clean("q.h")
        source = r"""#include <stdio.h>
            #include "q.h"
            static bool quote(void *user, const q_quotes_row *rows, size_t count)
            { return count == 1 && fprintf(user, "quote %d\n", rows->v) > 0; }
            static bool large(void *user, const q_large_row *rows, size_t count)
            { return count == 1 && fprintf(user, "large %d\n", (int)rows->twice) > 0; }
            int main(void) {
                weir_query *query;
                int failed = q_open(&(weir_options){.user = stdout}, &query) ||
                             q_on_quotes(query, quote) || q_on_large(query, large) ||
                             q_push_bids(query, &(q_bids_row){.v = 6}, 1) ||
                             weir_finish_input(query, q_input_bids) ||
                             q_push_asks(query, &(q_asks_row){.v = 2}, 1) ||
                             q_push_asks(query, &(q_asks_row){.v = 7}, 1);
                weir_close(query);
                return failed || q_input_asks != 1 || q_output_large_2 != 2;
            }"""
        lines = self.host_output(source, "q.o").splitlines()
        self.assertCountEqual(lines, ["quote 6", "large 12", "quote -2", "quote -7", "large 14"])

    def test_another_abi_and_another_layout_do_not_compile(self):
        self.compile("-e", "SELECT 1", "-o", "q.o")
        check = ("cc", "-fsyntax-only", "-xc", "q.h")
        self.write("other/weir.h", "#define WEIR_ABI_VERSION 0\n")
        self.assertIn("weir's ABI", self.call(*check, "-Iother", code=1).stderr)
        packed = self.call(*check, f"-I{PREFIX}/include", "-fshort-enums", "-fpack-struct", code=1)
        self.assertIn("not laid out", packed.stderr)


class Linking(Compiling):
    def make(self, name, factor, kind):
        path = f"{name}.o" if kind == "obj" else f"./{name}.so"
        self.compile("-e", SCALE.format(factor), "-o", path, "--name", name, "--emit", kind)
        return path

    def test_objects_share_a_program(self):
        objects = self.make("a", 2, "obj"), self.make("b", 3, "obj")
        self.assertEqual(self.host_output(running("ab", "ab"), *objects), "14\n21\n")

    def test_a_library_exports_only_its_queries_and_the_api(self):
        symbols = self.symbols(self.make("a", 2, "shared"), "--dynamic")
        self.assertEqual({s for s in symbols if not s.startswith("weir_")}, {"a_program"})
        self.assertLessEqual({"weir_open", "weir_push_rows", "weir_push_batch"}, symbols)

    def test_libraries_need_no_other_runtime_and_live_beside_one(self):
        libraries = self.make("a", 2, "shared"), self.make("b", 3, "shared")
        output = self.host_output(running("ab", "ab"), *libraries, runtime=False)
        self.assertEqual(output, "14\n21\n")
        own = self.make("c", 4, "obj"), f"{PREFIX}/lib/libweir.a"
        self.assertEqual(self.host_output(running("abc", "abc"), *own, *libraries), "14\n21\n28\n")

    def test_a_host_of_bytes_links_only_the_formats_that_it_needs(self):
        source = r"""#include <stdio.h>
            #include "q.h"
            static bool print(void *user, const q_result_row *rows, size_t count)
            { return !user && count == 1 && printf("%d", rows->v) > 0; }
            int main(void) {
                weir_query *query;
                int failed = q_open(NULL, &query) || q_on_result(query, print) ||
                             weir_push_bytes(query, 0, LINE, strlen(LINE)) || weir_finish(query);
                weir_close(query);
                return failed;
            }"""
        for name, line in (("csv", '"7"'), ("json", r'"{\"v\": 7}"')):
            self.write(
                "q.sql", f"CREATE TABLE t (v INT) WITH ('format' = '{name}'); SELECT v FROM t"
            )
            self.compile("q.sql", "-o", "q.o")
            self.assertEqual(self.host_output(source, "q.o", f"-DLINE={line}"), "7")
            self.assertEqual("rt_json_parse" in self.symbols("host"), name == "json")
