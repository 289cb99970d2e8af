/* weir_stats, on gauged.sql. */
#include "tests/api/ticks.h"

#include "gauged.h"
#include "gauged_lanes.h"
#include "gauged_list.h"

static const weir_program *const engines[] = {&gauged_program, &gauged_lanes_program,
                                              &gauged_list_program};

static weir_operator_stats stats_of(const weir_query *query, const char *name)
{
    weir_operator_stats stats;
    for (uint32_t i = 0; weir_stats(query, i, &stats); i++)
        if (strcmp(stats.name, name) == 0)
            return stats;
    fail_msg("there is no %s", name);
    return stats;
}

static weir_query *open_query(const weir_program *program)
{
    weir_query *query;
    assert_ok(query, weir_open(program, NULL, &query));
    return query;
}

static void push(weir_query *query, int32_t sensor, int32_t level, int64_t milliseconds)
{
    gauged_readings_row row = {.sensor = sensor, .level = level, .ts = milliseconds * 1000};
    assert_ok(query, weir_push_rows(query, 0, &row, 1));
}

static void advance(weir_query *query, int64_t milliseconds)
{
    assert_ok(query, weir_advance_watermark(query, 0, milliseconds * 1000));
}

static void rows_are_pending_until_the_watermark(void **state)
{
    (void)state;
    weir_query *query = open_query(&gauged_program);
    for (int i = 0; i < 100; i++)
        push(query, i, 0, 5000 + i * 37 % 100);
    assert_int_equal(stats_of(query, "Order").pending, 100);
    advance(query, 5009);
    assert_int_equal(stats_of(query, "Order").pending, 90);
    push(query, 0, 0, 0);
    assert_int_equal(stats_of(query, "Order").late_rows, 1);
    assert_ok(query, weir_finish(query));
    assert_int_equal(stats_of(query, "Order").pending, 0);
    weir_close(query);
}

static void every_engine_counts_open_attempts(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        weir_query *query = open_query(engines[i]);
        for (int sensor = 0; sensor < 40; sensor++) /* ten each have 0, 1, 2 and 2 */
            for (int row = 0; row < sensor % 4; row++)
                push(query, sensor, 1, row);
        advance(query, 10);
        assert_int_equal(stats_of(query, "Match").open_attempts, 50);
        push(query, 3, -1, 20);
        advance(query, 30);
        assert_int_equal(stats_of(query, "Match").open_attempts, 48);
        advance(query, 70000);
        assert_int_equal(stats_of(query, "Match").open_attempts, 0);
        weir_close(query);
    }
}

static void many_keys_are_sampled(void **state)
{
    (void)state;
    enum { KEYS = 8 * 8192 }; /* so that an even stride would see only one kind of key */
    weir_query *query = open_query(&gauged_program);
    uint64_t bytes_before = stats_of(query, "Match").state_bytes;
    for (int sensor = 0; sensor < KEYS; sensor++)
        for (int row = 0; row <= sensor % 2; row++)
            push(query, sensor, 1, row);
    advance(query, 10);
    weir_operator_stats match = stats_of(query, "Match");
    assert_in_range(match.open_attempts, KEYS * 147 / 100, KEYS * 153 / 100);
    assert_in_range(match.state_bytes - bytes_before, KEYS * sizeof(gauged_readings_row),
                    weir_peak_memory(query));
    weir_close(query);
}

static void lag_and_rate_go_by_the_hosts_clock(void **state)
{
    (void)state;
    weir_query *query = open_query(&gauged_program);
    push(query, 0, 0, 0);
    assert_int_equal(stats_of(query, "Match").watermark_lag, 0);
    assert_ok(query, weir_advance_clock(query, 100000));
    for (int i = 0; i < 500; i++)
        push(query, 0, 0, 90000);
    assert_ok(query, weir_advance_clock(query, 100999));
    assert_true(stats_of(query, "Order").rows_in_per_second == 0);
    assert_ok(query, weir_advance_clock(query, 102000));
    assert_true(stats_of(query, "Order").rows_in_per_second == 250);
    weir_operator_stats stats;
    for (uint32_t i = 0; weir_stats(query, i, &stats); i++) {
        assert_int_equal(stats.watermark, 89000);
        assert_int_equal(stats.watermark_lag, 13000);
    }
    assert_ok(query, weir_advance_clock(query, 103000));
    assert_true(stats_of(query, "Order").rows_in_per_second == 0);
    weir_close(query);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_pending_until_the_watermark),
        cmocka_unit_test(every_engine_counts_open_attempts),
        cmocka_unit_test(many_keys_are_sampled),
        cmocka_unit_test(lag_and_rate_go_by_the_hosts_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
