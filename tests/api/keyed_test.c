/* OVER, ranks, groups and sets, with each allocation failing in turn. */
#include "tests/api/ticks.h"

#include "frames.h"
#include "totals.h"

enum { TICKS = 600 };

static bool count_rows(void *context, uint32_t output, const weir_batch *batch)
{
    (void)output;
    for (size_t i = 0; i < batch->rows; i++)
        *(int *)context +=
            batch->changes && weir_is_retraction((weir_change)batch->changes[i]) ? -1 : 1;
    return true;
}

static void fail_each_allocation(const weir_program *program, int final_rows)
{
    Ticks ticks = make_ticks(TICKS, false, 1);
    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        int results = 0;
        weir_options options = {test_allocator(&heap), count_rows, .user = &results};
        weir_query *query = NULL;
        weir_status status = weir_open(program, &options, &query);
        status = status ? status : weir_push_rows(query, 0, ticks.rows, ticks.count);
        status = status ? status : weir_finish(query);
        weir_close(query);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_int_equal(results, final_rows);
            break;
        }
    }
    free_ticks(&ticks);
}

static void over_survives_each_failure(void **state)
{
    (void)state;
    fail_each_allocation(&frames_program, TICKS);
}

static void ranks_groups_and_sets_survive_each_failure(void **state)
{
    (void)state;
    fail_each_allocation(&totals_program, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(over_survives_each_failure),
        cmocka_unit_test(ranks_groups_and_sets_survive_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
