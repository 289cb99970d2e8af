/* When results arrive, and what each call does with bad data and misuse. */
#include "tests/api/ticks.h"

#include <stdio.h>

#include "changes.h"
#include "clicks.h"
#include "quotes.h"
#include "rises.h"
#include "runtime/core/program.h"

typedef struct {
    weir_query *query;
    TestHeap heap;
    int results, late_rows;
    int64_t last;
    weir_late_row late;
    bool stop, call_back;
    char warnings[512];
} Watcher;

static bool on_rises(void *user, const rises_result_row *rows, size_t count)
{
    Watcher *w = user;
    assert_int_equal(rows[0].change, WEIR_INSERT);
    w->results += (int)count;
    w->last = rows[count - 1].share;
    if (w->call_back)
        assert_int_equal(weir_flush(w->query), WEIR_MISUSE);
    return !w->stop;
}

static bool on_bursts(void *user, const clicks_result_row *rows, size_t count)
{
    Watcher *w = user;
    w->results += (int)count;
    w->last = rows[count - 1].total;
    return true;
}

static bool on_late_row(void *user, const weir_late_row *late)
{
    Watcher *w = user;
    w->late = *late;
    w->late_rows++;
    return true;
}

static void on_warning(void *user, uint32_t input, uint64_t line, const char *message)
{
    Watcher *w = user;
    size_t size = strlen(w->warnings);
    snprintf(w->warnings + size, sizeof w->warnings - size, "%u:%d: %s\n", input, (int)line,
             message);
}

static weir_status open_with(Watcher *w, const weir_program *program, weir_override override)
{
    const weir_override overrides[] = {{override.table, "format", "csv"}, override};
    weir_options options = {.allocator = test_allocator(&w->heap),
                            .on_late_row = on_late_row,
                            .on_warning = on_warning,
                            .user = w,
                            .overrides = overrides,
                            .override_count = !!override.table + !!override.key};
    weir_close(w->query);
    return weir_open(program, &options, &w->query);
}

static weir_query *open_rises(Watcher *w, weir_override override)
{
    assert_ok(w->query, open_with(w, &rises_program, override));
    assert_ok(w->query, rises_on_result(w->query, on_rises));
    return w->query;
}

static int set_up(void **state)
{
    *state = calloc(1, sizeof(Watcher));
    open_rises(*state, (weir_override){"ticks"});
    return 0;
}

static int tear_down(void **state)
{
    Watcher *w = *state;
    weir_close(w->query);
    size_t leaked = w->heap.live_bytes;
    free(w);
    return leaked != 0;
}

static weir_status push(Watcher *w, int64_t price, int64_t time)
{
    return rises_push_ticks(w->query, &(rises_ticks_row){price, time}, 1);
}

static weir_status push_text(Watcher *w, const char *text)
{
    return weir_push_bytes(w->query, 0, text, strlen(text));
}

static void start_a_rise(Watcher *w, int64_t top)
{
    assert_ok(w->query, push(w, -1, 10));
    assert_ok(w->query, push(w, top, 11));
    assert_int_equal(w->results, 0);
}

static void a_result_arrives_within_the_push_that_decides_it(void **state)
{
    Watcher *w = *state;
    for (int i = 0; i < 10000; i++) {
        if (i == 2000)
            w->heap.requests = 0;
        assert_ok(w->query, push(w, i % 2 ? 50 : 1, i));
        assert_int_equal(w->results, i / 2);
    }
    assert_int_equal(w->last, 20);
    assert_int_equal(w->heap.requests, 0);
}

static void the_watermark_ends_a_match(void **state)
{
    Watcher *w = *state;
    start_a_rise(w, 4);
    assert_ok(w->query, weir_advance_watermark(w->query, rises_input_ticks, 1009));
    assert_int_equal(w->results, 0);
    assert_ok(w->query, weir_advance_watermark(w->query, rises_input_ticks, 1010));
    assert_int_equal(w->results, 1);
    assert_int_equal(w->last, 250);
}

static void the_clock_ends_a_match(void **state)
{
    Watcher *w = *state;
    assert_ok(w->query, open_with(w, &clicks_program, (weir_override){0}));
    assert_ok(w->query, clicks_on_result(w->query, on_bursts));
    assert_ok(w->query, weir_advance_clock(w->query, 5000));
    assert_ok(w->query, clicks_push_clicks(w->query, (clicks_clicks_row[]){{2}, {4}}, 2));
    assert_ok(w->query, weir_advance_clock(w->query, 5999));
    assert_ok(w->query, weir_advance_clock(w->query, 0));
    assert_int_equal(w->results, 0);
    assert_ok(w->query, weir_advance_clock(w->query, 6000));
    assert_int_equal(w->results, 1);
    assert_int_equal(w->last, 75);
}

static void late_rows_are_dropped_and_reported(void **state)
{
    enum { COUNT = 3000, LATE = 2500 };
    static rises_ticks_row rows[COUNT];
    Watcher *w = *state;
    for (int i = 0; i < COUNT; i++)
        rows[i] = i == LATE ? (rises_ticks_row){9, 7} : (rises_ticks_row){1, i};
    assert_ok(w->query, rises_push_ticks(w->query, rows, COUNT));
    assert_ok(w->query, weir_finish(w->query));
    assert_int_equal(w->results, 0);
    assert_int_equal(w->late_rows, 1);
    assert_int_equal(w->late.row, LATE);
    assert_int_equal(w->late.time, 7);
    assert_int_equal(w->late.watermark, LATE - 1);
}

static void a_failure_sticks(void **state)
{
    Watcher *w = *state;
    start_a_rise(w, 0);
    assert_fails(w->query, push(w, -5, 12), WEIR_BAD_DATA, "by zero");
    assert_fails(w->query, push(w, 1, 13), WEIR_BAD_DATA, "rises.sql:4");
    assert_fails(w->query, push_text(w, "\n"), WEIR_BAD_DATA, "by zero");
    assert_fails(w->query, weir_advance_clock(w->query, 1), WEIR_BAD_DATA, "by zero");
    assert_fails(w->query, weir_finish(w->query), WEIR_BAD_DATA, "by zero");
}

static void a_failure_names_its_row(void **state)
{
    Watcher *w = *state;
    rises_ticks_row rows[] = {{1, 1}, {2, 2}, {1, 3}, {1, .is_null.ts = true}};
    assert_fails(w->query, rises_push_ticks(w->query, rows, 4), WEIR_BAD_DATA, "ts is NULL");
    assert_int_equal(weir_failed_row(w->query), 3);
    assert_int_equal(w->results, 1);
}

static void a_callback_can_stop_the_query(void **state)
{
    Watcher *w = *state;
    w->stop = true;
    start_a_rise(w, 4);
    assert_fails(w->query, push(w, 0, 12), WEIR_STOPPED, "callback");
    assert_int_equal(weir_finish(w->query), WEIR_STOPPED);
}

static void a_callback_cannot_call_its_query(void **state)
{
    Watcher *w = *state;
    w->call_back = true;
    start_a_rise(w, 4);
    assert_fails(w->query, push(w, 0, 12), WEIR_MISUSE, "a callback called the query");
}

static void calls_out_of_order_are_refused(void **state)
{
    Watcher *w = *state;
    assert_ok(w->query, weir_finish(w->query));
    assert_fails(w->query, push(w, 1, 1), WEIR_MISUSE, "after weir_finish");
    weir_query *query = open_rises(w, (weir_override){"ticks"});
    assert_ok(query, weir_finish_input(query, 0));
    assert_fails(query, push_text(w, "1"), WEIR_MISUSE, "has been finished");
    query = open_rises(w, (weir_override){0});
    assert_fails(query, weir_push_arrow(query, 1, NULL, NULL), WEIR_MISUSE, "no input number 1");
}

static void bad_arguments_are_refused(void **state)
{
    Watcher *w = *state;
    const weir_override csv = {"ticks"};
    weir_query *query = open_rises(w, csv);
    assert_fails(query, rises_push_ticks(query, NULL, 1), WEIR_MISUSE, "rows are NULL");
    query = open_rises(w, csv);
    assert_fails(query, weir_push_batch(query, 0, NULL), WEIR_MISUSE, "are NULL");
    query = open_rises(w, csv);
    assert_fails(query, weir_push_batch(query, 0, &(weir_batch){.rows = 1}), WEIR_MISUSE,
                 "are NULL");
    query = open_rises(w, csv);
    assert_fails(query, weir_push_bytes(query, 0, NULL, 1), WEIR_MISUSE, "bytes are NULL");
    query = open_rises(w, csv);
    assert_fails(query, rises_on_result(query, NULL), WEIR_MISUSE, "callback is NULL");
    weir_status status = open_with(w, NULL, csv);
    assert_fails(w->query, status, WEIR_MISUSE, "program is NULL");
}

static bool on_changes(void *user, const changes_result_row *rows, size_t count)
{
    Watcher *w = user;
    for (size_t i = 0; i < count; i++)
        w->last = w->last * 100 + rows[i].change * 10L + rows[i].n;
    return true;
}

static void structs_carry_changes_in(void **state)
{
    Watcher *w = *state;
    const changes_stock_row rows[] = {{WEIR_DELETE, 1}, {WEIR_INSERT, 7}};
    assert_ok(w->query, open_with(w, &changes_program, (weir_override){0}));
    assert_ok(w->query, changes_on_result(w->query, on_changes));
    assert_ok(w->query, changes_push_stock(w->query, rows, 2));
    assert_int_equal(w->last, 3107);

    weir_batch odd = {&(weir_column){&rows->n}, 1, &(uint8_t){WEIR_DELETE + 1}};
    assert_fails(w->query, weir_push_batch(w->query, 0, &odd), WEIR_MISUSE, "no weir_change");
}

static void another_abi_is_refused(void **state)
{
    Watcher *w = *state;
    uint32_t *version = malloc(sizeof *version); /* nothing after it can be relied on */
    *version = WEIR_ABI_VERSION + 1;
    _Static_assert(offsetof(weir_program, abi_version) == 0, "every version starts so");
    weir_status status = open_with(w, (const weir_program *)version, (weir_override){"ticks"});
    assert_fails(w->query, status, WEIR_INCOMPATIBLE, "of weir's ABI");
    assert_int_equal(push(w, 1, 1), WEIR_INCOMPATIBLE);
    assert_false(weir_stats(w->query, 0, &(weir_operator_stats){0}));
    weir_close(w->query);
    w->query = NULL;
    free(version);
}

static void bytes_end_as_files_do(void **state)
{
    Watcher *w = *state;
    for (const char *at = "ts,price\r\n2024-01-01,1\r\n2024-01-01,2\r\n2024-01-01,1"; *at; at++)
        assert_ok(w->query, weir_push_bytes(w->query, 0, at, 1));
    assert_int_equal(w->results, 0);
    assert_ok(w->query, weir_end_bytes(w->query, 0));
    assert_int_equal(w->last, 500);
    assert_ok(w->query, push_text(w, "price,ts\n10,2024-01-01"));
    assert_ok(w->query, weir_finish_input(w->query, 0));
    assert_int_equal(w->last, 100);
}

static void failures_in_bytes_name_the_line(void **state)
{
    Watcher *w = *state;
    assert_fails(w->query, push_text(w, "1,2024-01-01\n2,2024-01-01\n1,2024-01-01\nx,2024-01-01\n"),
                 WEIR_BAD_DATA, "line 4: ");
    assert_int_equal(w->results, 1);
    weir_query *query = open_rises(w, (weir_override){"ticks"});
    assert_ok(query, push_text(w, "price,ts\n1,2024-01-01\n"));
    assert_ok(query, push_text(w, "\n1,2024-01-02\n2,"));
    assert_fails(query, weir_finish(query), WEIR_BAD_DATA, "line 5: the event time ts is NULL");
}

static void json_fails_at_a_bad_line_or_for_want_of_memory(void **state)
{
    Watcher *w = *state;
    for (long n = 1;; n++) {
        assert_ok(w->query, open_with(w, &quotes_program, (weir_override){0}));
        weir_query *query = w->query;
        w->heap.fail_at = w->heap.requests + n;
        w->heap.tripped = false;
        weir_status status = push_text(w, "{\"symbol\": \"caf\\u00e9\", \"price\": 1}\n{]\n");
        if (!w->heap.tripped) {
            assert_fails(query, status, WEIR_BAD_DATA, "line 2: ");
            return;
        }
        assert_int_equal(status, WEIR_NO_MEMORY);
    }
}

static void what_a_format_skips_is_reported(void **state)
{
    Watcher *w = *state;
    open_rises(w, (weir_override){"ticks", "csv.ignore-parse-errors", "true"});
    assert_ok(w->query, push_text(w, "1,2024-01-01\nx,2024-01-01\n"));
    assert_ok(w->query, weir_end_bytes(w->query, 0));
    assert_non_null(strstr(w->warnings, "0:0: read 1 bad field as NULL\n0:2: "));

    w->warnings[0] = '\0';
    assert_ok(w->query, push_text(w, "1,2024-01-02\n"));
    assert_ok(w->query, weir_finish(w->query));
    assert_string_equal(w->warnings, "");
}

static void overrides_are_checked(void **state)
{
    static const struct {
        weir_override override;
        const char *phrase;
    } cases[] = {
        {{0}, "table ticks: the table has no 'format' option"},
        {{"ticks", "format", "cvs"}, "unknown format 'cvs'"},
        {{"ticks", "format", "json"}, "compiled without the format 'json'"},
        {{"ticks", "csv.heading", "true"}, "unknown option 'csv.heading'"},
        {{"ticks", "header", "true"}, "unknown option 'header'"},
        {{"ticks", "csv.field-delimiter", "::"}, "must be one ASCII character"},
    };
    Watcher *w = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        weir_query *query = open_rises(w, cases[i].override);
        assert_fails(query, push_text(w, "\n"), WEIR_MISUSE, cases[i].phrase);
    }
    assert_ok(w->query, open_with(w, &changes_program, (weir_override){"stock"}));
    assert_fails(w->query, push_text(w, "\n"), WEIR_MISUSE, "a format that holds changes");
    weir_status status = open_with(w, &rises_program, (weir_override){"tocks"});
    assert_fails(w->query, status, WEIR_MISUSE, "no table tocks");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_result_arrives_within_the_push_that_decides_it),
        TEST(the_watermark_ends_a_match),
        TEST(the_clock_ends_a_match),
        TEST(late_rows_are_dropped_and_reported),
        TEST(a_failure_sticks),
        TEST(a_failure_names_its_row),
        TEST(a_callback_can_stop_the_query),
        TEST(a_callback_cannot_call_its_query),
        TEST(calls_out_of_order_are_refused),
        TEST(bad_arguments_are_refused),
        TEST(structs_carry_changes_in),
        TEST(another_abi_is_refused),
        TEST(bytes_end_as_files_do),
        TEST(failures_in_bytes_name_the_line),
        TEST(json_fails_at_a_bad_line_or_for_want_of_memory),
        TEST(what_a_format_skips_is_reported),
        TEST(overrides_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
