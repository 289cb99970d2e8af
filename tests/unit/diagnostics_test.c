/* The layout of reports, and the search for the nearest word. */
#include "compiler/support/nearest.h"
#include "tests/unit/script.h"

static void assert_layout(const char *text, const char *expected)
{
    Script *script = script_open(text);
    report_error(&script->d, script->marked, "no");
    report_help(&script->d, "yes");
    assert_string_equal(buffer_text(&script->d.report), expected);
    script_close(script);
}

static void the_caret_stands_under_the_span(void **state)
{
    (void)state;
    assert_layout("a\r\nb «cde» f\r\ng", "t.sql:2:3: error: no\n  b cde f\n    ^~~\nhelp: yes\n");
    assert_layout("a «b\nc»", "t.sql:1:3: error: no\n  a b\n    ^\nhelp: yes\n");
    assert_layout("\té«漢»", "t.sql:1:3: error: no\n      é漢\n       ^~\nhelp: yes\n");
    assert_layout("\xEF\xBB\xBF«x»", "t.sql:1:1: error: no\n  x\n  ^\nhelp: yes\n");
    assert_layout("ab«»", "t.sql:1:3: error: no\n  ab\n    ^\nhelp: yes\n");
    assert_layout("no place", "t.sql: error: no\nhelp: yes\n");
}

static void control_characters_are_spelt_out(void **state)
{
    (void)state;
    assert_layout("\x1B\xFF«x»",
                  "t.sql:1:3: error: no\n  <U+001B><FF>x\n              ^\nhelp: yes\n");
}

static void long_lines_and_many_reports_are_cut_short(void **state)
{
    (void)state;
    Arena arena = {0};
    Script *script = script_open(repeated(&arena, "", "a", 5000, "«X»", "b"));
    report_error(&script->d, script->marked, "no");
    const char *report = buffer_text(&script->d.report);
    assert_in_range(strlen(report), 100, 400);
    const char *line = strchr(report, '\n') + 1;
    const char *marks = strchr(line, '\n') + 1;
    assert_int_equal(strchr(line, 'X') - line, strchr(marks, '^') - marks);

    for (uint32_t i = 1; i <= 100; i++) {
        report_error(&script->d, (Span){i, i + 1}, "again");
        report_help(&script->d, "fix %u", i);
    }
    assert_int_equal(script->d.errors, 101);
    assert_non_null(strstr(script->d.report.bytes, "fix 19\nnote: only the first 20 errors"));
    assert_null(strstr(script->d.report.bytes, "fix 20"));
    script_close(script);
    arena_free(&arena);
}

static const char *nearest_to(const char *word)
{
    static const char *const words[] = {"FROM", "price", "prices", "ts"};
    Nearest nearest = {.word = word};
    for (int i = 0; i < COUNT_OF(words); i++)
        nearest_consider(&nearest, words[i]);
    return nearest.best ? nearest.best : "";
}

static void only_a_near_word_is_suggested(void **state)
{
    (void)state;
    assert_string_equal(nearest_to("form"), "FROM");
    assert_string_equal(nearest_to("prise"), "price");
    assert_string_equal(nearest_to("pricess"), "prices");
    assert_string_equal(nearest_to("id"), "");
    assert_string_equal(nearest_to(""), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caret_stands_under_the_span),
        cmocka_unit_test(control_characters_are_spelt_out),
        cmocka_unit_test(long_lines_and_many_reports_are_cut_short),
        cmocka_unit_test(only_a_near_word_is_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
