/* What the compiler is told about a table's WITH clause. */
#include "tests/unit/unit.h"

#include "runtime/connectors/check.h"

#define TABLE(...)                                          \
    (&(weir_table){.name = "t",                             \
                   .options = (weir_option[]){__VA_ARGS__}, \
                   .option_count = sizeof(weir_option[]){__VA_ARGS__} / sizeof(weir_option)})

// clang-format off
#define FILESYSTEM {"connector", "filesystem"}
#define CSV {"format", "csv"}
#define PATH {"path", "t.csv"}
// clang-format on

static void assert_accepted(const weir_table *table, RtTableUse use)
{
    RtOptionProblem problem;
    if (!rt_table_check(table, use, &problem))
        fail_msg("%s", problem.message);
}

static RtOptionProblem refusal(const weir_table *table, RtTableUse use, const char *phrase)
{
    RtOptionProblem problem;
    assert_false(rt_table_check(table, use, &problem));
    if (!strstr(problem.message, phrase))
        fail_msg("\"%s\" lacks \"%s\"", problem.message, phrase);
    return problem;
}

static void reads_characters_and_their_escapes(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        char value; /* 0 if it is refused */
    } examples[] = {
        {";", ';'}, {"\\", '\\'}, {"\\t", '\t'},  {"\\u0001", 1}, {"\\u007C", '|'}, {"", 0},
        {"ab", 0},  {"\\q", 0},   {"\\u0000", 0}, {"\\u00e9", 0}, {"\\u12", 0},     {"\xc3\xa9", 0},
    };
    for (size_t i = 0; i < sizeof examples / sizeof examples[0]; i++) {
        RtOptionProblem problem;
        char value = 0;
        bool read = rt_option_character(TABLE({"key", examples[i].text}), "key", &value, &problem);
        assert_int_equal(read, examples[i].value != 0);
        assert_int_equal(value, examples[i].value);
    }
}

static void reads_booleans_in_any_case(void **state)
{
    (void)state;
    RtOptionProblem problem;
    bool value = false;
    assert_true(
        rt_option_boolean(TABLE({"key", "false"}, {"key", "TRUE"}), "key", &value, &problem));
    assert_true(value);
    assert_true(rt_option_boolean(TABLE({"other", "false"}), "key", &value, &problem));
    assert_true(value);
    assert_false(rt_option_boolean(TABLE({"key", "yes"}), "key", &value, &problem));
    assert_true(problem.in_value);
}

static void points_at_a_misspelling_and_offers_choices(void **state)
{
    (void)state;
    RtOptionProblem problem = refusal(TABLE(FILESYSTEM, CSV, {"pth", "t.csv"}), RT_TABLE_DECLARED,
                                      "unknown option 'pth'");
    assert_int_equal(problem.option, 2);
    assert_false(problem.in_value);
    assert_true(rt_is_listed(problem.choices, "path"));

    problem = refusal(TABLE(FILESYSTEM, CSV, PATH, {"csv.null-litral", ""}), RT_TABLE_READ,
                      "csv.null-litral");
    assert_true(rt_is_listed(problem.choices, "csv.null-literal"));

    problem = refusal(TABLE({"connector", "filesytem"}), RT_TABLE_DECLARED, "unknown connector");
    assert_true(problem.in_value);
    assert_true(rt_is_listed(problem.choices, "filesystem"));

    problem =
        refusal(TABLE(FILESYSTEM, PATH, {"format", "cvs"}), RT_TABLE_DECLARED, "unknown format");
    assert_true(rt_is_listed(problem.choices, "csv"));
}

static void refuses_what_is_not_built_once_it_is_used(void **state)
{
    (void)state;
    const weir_table *tables[] = {
        TABLE({"connector", "hive"}, {"hive-version", "3"}),
        TABLE(FILESYSTEM, PATH, {"format", "orc"}, {"orc.compress", "zlib"}),
        TABLE(FILESYSTEM, CSV, {"path", "s3://bucket/t"}),
    };
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++) {
        assert_accepted(tables[i], RT_TABLE_DECLARED);
        refusal(tables[i], RT_TABLE_READ, "does not support");
    }
    refusal(TABLE(FILESYSTEM, CSV, PATH, {"compaction.file-size", "1MB"}), RT_TABLE_WRITTEN,
            "does not support");
}

static void asks_for_missing_options(void **state)
{
    (void)state;
    refusal(TABLE(CSV, PATH), RT_TABLE_READ, "no 'connector'");
    refusal(TABLE(CSV), RT_TABLE_WRITTEN, "no 'connector'");
    refusal(TABLE(CSV, {"header", "true"}), RT_TABLE_READ, "unknown option 'header'");
    assert_accepted(TABLE(CSV, {"csv.field-delimiter", ";"}), RT_TABLE_READ);
    refusal(TABLE(FILESYSTEM, PATH), RT_TABLE_READ, "no 'format'");
    refusal(TABLE(FILESYSTEM, CSV), RT_TABLE_WRITTEN, "no 'path'");
    assert_accepted(TABLE(FILESYSTEM, CSV), RT_TABLE_DECLARED);
    assert_accepted(&(weir_table){.name = "fed_by_a_host"}, RT_TABLE_READ);
}

static void knows_which_way_rows_can_go(void **state)
{
    (void)state;
    assert_accepted(TABLE({"connector", "print"}, {"standard-error", "true"}), RT_TABLE_WRITTEN);
    refusal(TABLE({"connector", "blackhole"}), RT_TABLE_READ, "not read");
    assert_accepted(TABLE(FILESYSTEM, CSV, {"path", "-"}), RT_TABLE_READ);
    refusal(TABLE(FILESYSTEM, CSV, {"path", "-"}), RT_TABLE_WRITTEN, "standard input");
    refusal(TABLE(FILESYSTEM, CSV, {"path", "file://t.csv"}), RT_TABLE_READ, "three slashes");
    assert_true(rt_table_is_bounded(TABLE(FILESYSTEM, CSV, PATH)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_characters_and_their_escapes),
        cmocka_unit_test(reads_booleans_in_any_case),
        cmocka_unit_test(points_at_a_misspelling_and_offers_choices),
        cmocka_unit_test(refuses_what_is_not_built_once_it_is_used),
        cmocka_unit_test(asks_for_missing_options),
        cmocka_unit_test(knows_which_way_rows_can_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
