/* Joins give all their rows, or fail cleanly, whichever allocation is refused. */
#include "tests/api/ticks.h"

#include "joined.h"

enum { OUTPUTS = 3, ROWS = 700, STEP = 100 };

static bool count_pairs(void *user, uint32_t output, const weir_batch *batch)
{
    size_t *counts = user;
    assert_memory_equal(batch->columns[0].values, batch->columns[1].values,
                        batch->rows * sizeof(int64_t));
    counts[output] += batch->rows;
    return true;
}

static weir_status run(const Ticks *ticks, TestHeap *heap, size_t counts[OUTPUTS])
{
    weir_options options = {test_allocator(heap), count_pairs, .user = counts};
    weir_query *query = NULL;
    weir_status status = weir_open(&joined_program, &options, &query);
    for (size_t first = 0; !status && first < ticks->count; first += STEP)
        status = weir_push_rows(query, 0, ticks->rows + first, STEP);
    status = status ? status : weir_finish(query);
    weir_close(query);
    return status;
}

static void joins_survive_each_failure(void **state)
{
    Ticks ticks = make_ticks(ROWS, false, 1);
    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        size_t counts[OUTPUTS] = {0};
        weir_status status = run(&ticks, &heap, counts);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_memory_equal(counts, ((size_t[]){ROWS, ROWS, ROWS}), sizeof counts);
            break;
        }
    }
    free_ticks(&ticks);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(joins_survive_each_failure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
