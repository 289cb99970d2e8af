/* The changes that wait for a keyed sink, against a list. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "runtime/connectors/upserts.h"

enum { KEYS = 3000, TEXT_MAX_SIZE = 64 };

static const weir_field fields[] = {{"step", {WEIR_STRING, .nullable = true}},
                                    {"name", {WEIR_STRING}}};
static const weir_table keyed = {
    "t", fields, .field_count = 2, .has_key = true, .key_count = 1, .key = (const uint32_t[]){1}};

static weir_text spell(char *bytes, int number)
{
    return weir_text_of(bytes, (uint32_t)sprintf(bytes, "%0*d", number % 40, number));
}

static void assert_spells(const weir_column *column, size_t row, int number)
{
    char bytes[TEXT_MAX_SIZE];
    const weir_text *text = (const weir_text *)column->values + row;
    assert_int_equal(text->size, spell(bytes, number).size);
    assert_memory_equal(weir_text_bytes(text), bytes, text->size);
}

static weir_change kind_at(int step)
{
    return step % 3 ? WEIR_UPDATE_AFTER : WEIR_DELETE;
}

static bool add(RtUpserts *upserts, int name, int step)
{
    char bytes[2][TEXT_MAX_SIZE];
    weir_text texts[] = {spell(bytes[0], step), spell(bytes[1], name)};
    weir_column columns[] = {{&texts[0], &(bool){kind_at(step) == WEIR_DELETE}}, {&texts[1]}};
    return rt_upserts_add(upserts, &(weir_batch){columns, 1, &(uint8_t){kind_at(step)}}, 0, 1);
}

static bool run_round(RtUpserts *upserts, uint64_t seed, int steps)
{
    int last_steps[KEYS] = {0}, order[KEYS];
    size_t count = 0;
    for (int step = 1; step <= steps; step++) {
        int name = random_below(&seed, KEYS);
        if (!add(upserts, name, step))
            return false;
        if (!last_steps[name])
            order[count++] = name;
        last_steps[name] = step;
    }
    weir_batch rows = rt_upserts_rows(upserts);
    assert_int_equal(rows.rows, count);
    for (size_t row = 0; row < count; row++) {
        int step = last_steps[order[row]];
        assert_spells(&rows.columns[1], row, order[row]);
        assert_int_equal(rows.changes[row], kind_at(step));
        assert_int_equal(rows.columns[0].nulls[row], kind_at(step) == WEIR_DELETE);
        if (kind_at(step) != WEIR_DELETE)
            assert_spells(&rows.columns[0], row, step);
    }
    rt_upserts_clear(upserts);
    return true;
}

static void run(TestHeap *heap, int steps)
{
    RtIo io = {.memory.allocator = test_allocator(heap)};
    RtUpserts *upserts = rt_upserts_open(&io, &keyed);
    bool done = upserts && run_round(upserts, 1, steps) && run_round(upserts, 2, 100);
    assert_int_equal(done, !heap->tripped);
    assert_int_equal(done, !io.failure[0]);
    rt_upserts_close(upserts);
    assert_int_equal(heap->live_bytes, 0);
}

static void only_the_last_change_of_a_key_waits(void **state)
{
    TestHeap heap = {0};
    run(&heap, 200000);
    assert_true(heap.peak_bytes < 2 << 20);
    (void)state;
}

static void any_allocation_may_fail(void **state)
{
    for (TestHeap heap = {.tripped = true}; heap.tripped;) {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        run(&heap, 500);
    }
    (void)state;
}

static void with_no_key_every_row_waits(void **state)
{
    RtIo io = {0};
    weir_table table = {"t", fields, .field_count = 2};
    RtUpserts *upserts = rt_upserts_open(&io, &table);
    for (int step = 0; step < KEYS; step++)
        assert_true(add(upserts, step % 2, step));
    weir_batch rows = rt_upserts_rows(upserts);
    assert_int_equal(rows.rows, KEYS);
    for (int row = 0; row < KEYS; row++)
        assert_spells(&rows.columns[1], (size_t)row, row % 2);
    rt_upserts_close(upserts);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_last_change_of_a_key_waits),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(with_no_key_every_row_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
