/* The fold against a list of rows, and with each allocation failing. */
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>

#include "runtime/core/fold.h"

enum { NAMES = 3000, NAME_MAX_SIZE = 64 };

static const weir_field fields[] = {{"name", {WEIR_STRING}},
                                    {"x", {WEIR_DOUBLE, .nullable = true}}};

/* For each name: how many rows of it stand, and since when. */
typedef struct {
    int counts[NAMES], since[NAMES];
} Model;

static bool change(RtFold *fold, int name, weir_change kind, int step)
{
    char bytes[NAME_MAX_SIZE];
    weir_text text = weir_text_of(bytes, (uint32_t)sprintf(bytes, "%0*d", name % 40, name));
    /* NaNs and NULLs are equal whatever their bits. */
    double x = name % 2 ? step : copysign(NAN, step % 2 - 1);
    weir_column columns[] = {{&text}, {&x, &(bool){name % 2}}};
    return rt_fold_apply(fold, &(weir_batch){columns, 1, &(uint8_t){kind}});
}

static bool apply_random_changes(RtFold *fold, Model *model, int steps)
{
    uint64_t seed = 1;
    for (int step = 1; step <= steps; step++) {
        int name = random_below(&seed, NAMES);
        bool retracts = random_below(&seed, 5) < 3;
        if (!change(fold, name, retracts ? WEIR_UPDATE_BEFORE : WEIR_UPDATE_AFTER, step))
            return false;
        if (!retracts && !model->counts[name]++)
            model->since[name] = step;
        else if (retracts && model->counts[name])
            model->counts[name]--;
    }
    return true;
}

static void check_table(RtFold *fold, Model *model)
{
    int since = 0;
    for (weir_batch batch; (batch = rt_fold_next(fold)).rows;) {
        for (size_t row = 0; row < batch.rows; row++) {
            const weir_text *text = (const weir_text *)batch.columns[0].values + row;
            char bytes[NAME_MAX_SIZE] = {0};
            long name = strtol(memcpy(bytes, weir_text_bytes(text), text->size), NULL, 10);
            assert_true(model->counts[name]-- > 0 && model->since[name] >= since);
            assert_int_equal(batch.columns[1].nulls[row], name % 2);
            since = model->since[name];
        }
    }
    for (int name = 0; name < NAMES; name++)
        assert_int_equal(model->counts[name], 0);
}

static void run(TestHeap *heap, int steps)
{
    RtMemory memory = {.allocator = test_allocator(heap)};
    RtFold fold;
    Model model = {0};
    bool done =
        rt_fold_open(&fold, &memory, fields, 2) && apply_random_changes(&fold, &model, steps);
    assert_int_equal(done, !heap->tripped);
    if (done)
        check_table(&fold, &model);
    rt_fold_close(&fold);
    assert_int_equal(heap->live_bytes, 0);
}

static void rows_stand_in_the_order_in_which_they_came(void **state)
{
    TestHeap heap = {0};
    run(&heap, 300000);
    assert_true(heap.peak_bytes < 2 << 20);
    (void)state;
}

static void any_allocation_may_fail(void **state)
{
    for (TestHeap heap = {.tripped = true}; heap.tripped;) {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        run(&heap, 6000);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_stand_in_the_order_in_which_they_came),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
