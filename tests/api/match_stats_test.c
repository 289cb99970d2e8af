/* weir_match_stats, on runs.sql. */
#include "tests/api/ticks.h"

#include "runs.h"
#include "runs_watched.h"

static weir_pattern_stats stats_of(const weir_query *query)
{
    weir_pattern_stats stats = {0};
    int patterns = 0;
    for (uint32_t i = 0; i < 20; i++)
        patterns += weir_match_stats(query, i, &stats);
    assert_int_equal(patterns, 1);
    return stats;
}

static void counts_can_be_read_while_it_runs(void **state)
{
    (void)state;
    Ticks ticks = make_ticks(2000, true, 1);
    uint64_t low = 0;
    for (size_t i = 0; i < ticks.count; i++)
        low += !ticks.no_price[i] && ticks.prices[i] < 70;
    Host host = {{&runs_watched_program}};
    assert_ok(host.query, host_open(&host));
    assert_string_equal(stats_of(host.query).stopped, "no row reached it");
    assert_ok(host.query, host_push(&host, &ticks, 0, ticks.count));

    weir_pattern_stats s = stats_of(host.query);
    assert_true(s.attempts.open && s.attempts.expired && s.skipped);
    assert_int_equal(s.began, s.matches + s.skipped + s.attempts.died + s.attempts.expired +
                                  s.attempts.open);
    assert_ok(host.query, weir_finish(host.query));
    s = stats_of(host.query);
    assert_int_equal(s.matches, model(&ticks, host.subject).count);
    assert_int_equal(s.variable_count, 2);
    assert_string_equal(s.variables[0].name, "L");
    assert_int_equal(s.variables[0].offered, ticks.count);
    assert_int_equal(s.variables[0].accepted, low);
    weir_close(host.query);
    free_ticks(&ticks);
}

static void a_plain_query_counts_only_matches(void **state)
{
    (void)state;
    Ticks ticks = make_ticks(500, false, 2);
    Host host = {{&runs_program}};
    assert_ok(host.query, host_open(&host));
    assert_ok(host.query, host_push(&host, &ticks, 0, ticks.count));
    assert_ok(host.query, weir_finish(host.query));
    assert_false(stats_of(host.query).is_counted);
    assert_int_equal(stats_of(host.query).matches, model(&ticks, host.subject).count);
    weir_close(host.query);
    free_ticks(&ticks);
}

static void counting_survives_each_failure(void **state)
{
    (void)state;
    Ticks ticks = make_ticks(100, false, 3);
    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        Host host = {{&runs_watched_program}, .allocator = test_allocator(&heap)};
        weir_status status = host_run(&host, &ticks, 50);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped)
            break;
    }
    free_ticks(&ticks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_can_be_read_while_it_runs),
        cmocka_unit_test(a_plain_query_counts_only_matches),
        cmocka_unit_test(counting_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
