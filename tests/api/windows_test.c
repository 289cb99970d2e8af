/* When windows close, what they hold, and the watermarks that follow them. */
#include "tests/api/ticks.h"

#include "clocked.h"
#include "windowed.h"

enum { OUTPUTS = 5, HOP = 1, WINDOWS_A_ROW = 8, STEP = 100 };

typedef struct {
    int64_t counts[OUTPUTS], watermarks[OUTPUTS];
    int64_t last_times[OUTPUTS];
} Results;

static bool add_rows(void *user, uint32_t output, const weir_batch *batch)
{
    Results *results = user;
    const int64_t *counts = batch->columns[0].values, *times = batch->columns[1].values;
    for (size_t i = 0; i < batch->rows; i++) {
        assert_true(times[i] >= results->watermarks[output]);
        results->counts[output] += counts[i];
        results->last_times[output] = times[i];
    }
    return true;
}

static bool note_watermark(void *user, uint32_t output, int64_t time)
{
    Results *results = user;
    assert_true(time >= results->watermarks[output]);
    results->watermarks[output] = time;
    return true;
}

static weir_status open_query(const weir_program *program, weir_allocator allocator,
                              Results *results, weir_query **query)
{
    *results = (Results){0};
    for (int i = 0; i < OUTPUTS; i++)
        results->watermarks[i] = INT64_MIN;
    weir_options options = {allocator, add_rows, .on_watermark = note_watermark, .user = results};
    return weir_open(program, &options, query);
}

static weir_status push_all(weir_query *query, const Ticks *ticks)
{
    weir_status status = WEIR_OK;
    for (size_t first = 0; !status && first < ticks->count; first += STEP)
        status = weir_push_rows(query, 0, ticks->rows + first, STEP);
    return status;
}

static void assert_counts_every_row(const Results *results, const Ticks *ticks)
{
    for (int i = 0; i < OUTPUTS; i++)
        assert_int_equal(results->counts[i], ticks->count * (i == HOP ? WINDOWS_A_ROW : 1));
}

static void windows_survive_each_failure(void **state)
{
    Ticks ticks = make_ticks(700, false, 1);
    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        Results results;
        weir_query *query = NULL;
        weir_status status = open_query(&windowed_program, test_allocator(&heap), &results, &query);
        status = status ? status : push_all(query, &ticks);
        status = status ? status : weir_finish(query);
        weir_close(query);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_counts_every_row(&results, &ticks);
            break;
        }
    }
    free_ticks(&ticks);
    (void)state;
}

static size_t peak_memory_for(size_t count)
{
    Ticks ticks = make_ticks(count, true, 2);
    Results results;
    weir_query *query = NULL;
    assert_int_equal(open_query(&windowed_program, (weir_allocator){0}, &results, &query), WEIR_OK);
    assert_ok(query, push_all(query, &ticks));
    for (int i = 0; i < OUTPUTS; i++)
        assert_true(results.watermarks[i] >= weir_input_watermark(query, 0) - 50);
    assert_ok(query, weir_finish(query));
    assert_counts_every_row(&results, &ticks);
    size_t peak = weir_peak_memory(query);
    weir_close(query);
    free_ticks(&ticks);
    return peak;
}

static void memory_is_flat_under_new_keys(void **state)
{
    assert_true(peak_memory_for(500000) < peak_memory_for(100000) / 4 * 5);
    (void)state;
}

static void the_clock_closes_windows_on_processing_time(void **state)
{
    /* At each time, a hit or none, and then the totals so far of TUMBLE, HOP and SESSION. */
    static const struct {
        int64_t now, hit, totals[3];
    } steps[] = {
        {10500, 1, {0, 0, 0}},  {10999, 2, {0, 0, 0}},  {11000, 4, {3, 3, 0}},
        {12000, 0, {7, 10, 0}}, {12001, 0, {7, 10, 7}}, {INT64_C(1) << 45, 8, {7, 14, 7}},
    };
    Results results;
    weir_query *query = NULL;
    assert_int_equal(open_query(&clocked_program, (weir_allocator){0}, &results, &query), WEIR_OK);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        assert_ok(query, weir_advance_clock(query, steps[i].now));
        weir_batch hit = {&(weir_column){&steps[i].hit}, steps[i].hit > 0};
        assert_ok(query, weir_push_batch(query, 0, &hit));
        assert_memory_equal(results.counts, steps[i].totals, sizeof steps[i].totals);
    }
    assert_memory_equal(results.last_times, ((int64_t[]){12000, 13000, 12000}),
                        sizeof steps->totals);
    assert_ok(query, weir_finish(query));
    assert_memory_equal(results.counts, ((int64_t[]){15, 30, 15}), sizeof steps->totals);
    weir_close(query);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_survive_each_failure),
        cmocka_unit_test(memory_is_flat_under_new_keys),
        cmocka_unit_test(the_clock_closes_windows_on_processing_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
