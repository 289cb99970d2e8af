/* OVER, with each allocation failing in turn. */
#include "tests/api/ticks.h"

#include "frames.h"

static bool count_rows(void *context, uint32_t output, const weir_batch *batch)
{
    (void)output;
    *(size_t *)context += batch->rows;
    return true;
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    Ticks ticks = make_ticks(600, false, 1);
    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        size_t results = 0;
        weir_options options = {test_allocator(&heap), count_rows, .user = &results};
        weir_query *query = NULL;
        weir_status status = weir_open(&frames_program, &options, &query);
        status = status
                     ? status
                     : frames_push_ticks(query, (const frames_ticks_row *)ticks.rows, ticks.count);
        status = status ? status : weir_finish(query);
        weir_close(query);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_int_equal(results, ticks.count);
            break;
        }
    }
    free_ticks(&ticks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
