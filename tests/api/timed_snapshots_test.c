/* Snapshots of windows, joins and unions: under failure and damage, by the clock, and across edits.
 */
#include "tests/api/ticks.h"

#include "clocked.h"
#include "joined.h"
#include "met.h"
#include "met_alike.h"
#include "met_unlike.h"
#include "runtime/core/snapshot/format.h"
#include "windowed.h"

enum { OUTPUTS = 5, BEFORE = 700, AFTER = 100, MOST_KEPT = 8, GARBLINGS = 400 };

/* The first two columns of each output: a hash that heeds their order, and the first few. */
typedef struct {
    uint64_t hash, count;
    int64_t rows[MOST_KEPT][2];
} Output;

typedef struct {
    Output outputs[OUTPUTS];
    weir_query *query;
} Run;

static bool add_rows(void *user, uint32_t number, const weir_batch *batch)
{
    Output *output = &((Run *)user)->outputs[number];
    for (size_t row = 0; row < batch->rows; row++, output->count++) {
        for (int i = 0; i < 2; i++) {
            int64_t value = ((const int64_t *)batch->columns[i].values)[row];
            output->hash = output->hash * 1000003 + (uint64_t)value;
            if (output->count < MOST_KEPT)
                output->rows[output->count][i] = value;
        }
    }
    return true;
}

static weir_status open_run(Run *run, const weir_program *program, weir_allocator allocator)
{
    *run = (Run){0};
    return weir_open(program, &(weir_options){allocator, add_rows, .user = run}, &run->query);
}

static RtMemory memory;

static bool add_bytes(void *buffer, const void *bytes, size_t size)
{
    rt_buffer_add(buffer, bytes, size);
    return true;
}

static RtBuffer snapshot_of(weir_query *query)
{
    RtBuffer snapshot = {&memory};
    assert_ok(query, weir_snapshot(query, &(weir_snapshot_options){add_bytes, &snapshot}));
    return snapshot;
}

static weir_status restore(weir_query *query, const RtBuffer *snapshot,
                           weir_restore_options options)
{
    return weir_restore(query, &(weir_bytes){snapshot->bytes, snapshot->size}, 1, &options);
}

/* ---- Failure and damage ---- */

typedef struct {
    const weir_program *program;
    Ticks ticks;
    RtBuffer snapshot;
    Run undisturbed; /* from the snapshot on */
} Trial;

static weir_status take_the_rest(const Trial *trial, weir_query *query)
{
    weir_status status = weir_push_rows(query, 0, trial->ticks.rows + BEFORE, AFTER);
    return status ? status : weir_finish(query);
}

static void begin_trial(Trial *trial, const weir_program *program)
{
    *trial = (Trial){program, make_ticks(BEFORE + AFTER, false, 1)};
    Run *run = &trial->undisturbed;
    assert_int_equal(open_run(run, program, (weir_allocator){0}), WEIR_OK);
    assert_ok(run->query, weir_push_rows(run->query, 0, trial->ticks.rows, BEFORE));
    trial->snapshot = snapshot_of(run->query);
    memset(run->outputs, 0, sizeof run->outputs);
    assert_ok(run->query, take_the_rest(trial, run->query));
    assert_true(run->outputs[0].count > 0);
    weir_close(run->query);
}

static weir_status resume_trial(const Trial *trial, const RtBuffer *snapshot, TestHeap *heap,
                                Run *run)
{
    weir_status status = open_run(run, trial->program, test_allocator(heap));
    status = status ? status
                    : restore(run->query, snapshot, (weir_restore_options){.may_lose_state = true});
    status = status ? status : take_the_rest(trial, run->query);
    weir_close(run->query);
    assert_int_equal(heap->live_bytes, 0);
    return status;
}

static void end_trial(Trial *trial)
{
    rt_buffer_free(&trial->snapshot);
    free_ticks(&trial->ticks);
}

static void restoring_survives_each_failure(void **state)
{
    Trial trial;
    begin_trial(&trial, *state);
    Run run;
    TestHeap heap = {0};
    do {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        weir_status status = resume_trial(&trial, &trial.snapshot, &heap, &run);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
    } while (heap.tripped);
    assert_memory_equal(run.outputs, trial.undisturbed.outputs, sizeof run.outputs);
    end_trial(&trial);
}

/* A copy with a few bytes changed, and checksums that agree. */
static RtBuffer garbled(const RtBuffer *snapshot, uint64_t *seed)
{
    RtBuffer copy = {&memory}, bytes = {&memory};
    RtBlockReader reader;
    RtBlockWriter writer = {add_bytes, &copy};
    assert_null(rt_blocks_open(&reader, &rt_snapshot_file,
                               (RtSpan){snapshot->bytes, snapshot->bytes + snapshot->size}));
    rt_blocks_begin(&writer, &rt_snapshot_file);
    for (RtWire block; rt_blocks_next(&reader, &block); rt_blocks_add(&writer, &bytes)) {
        rt_buffer_add(&bytes, block.at, (size_t)(block.end - block.at));
        if (bytes.bytes[0] == RT_BLOCK_ENTRIES && !random_below(seed, 3))
            ((uint8_t *)bytes.bytes)[random_below(seed, (int)bytes.size)] ^=
                1U << random_below(seed, 8);
    }
    rt_blocks_end(&writer);
    rt_buffer_free(&bytes);
    return copy;
}

static void nonsense_is_refused_or_harmless(void **state)
{
    Trial trial;
    begin_trial(&trial, *state);
    TestHeap sound = {0};
    Run run;
    assert_int_equal(resume_trial(&trial, &trial.snapshot, &sound, &run), WEIR_OK);
    int refused = 0;
    uint64_t seed = 1;
    for (int i = 0; i < GARBLINGS; i++) {
        RtBuffer snapshot = garbled(&trial.snapshot, &seed);
        TestHeap heap = {0};
        refused += resume_trial(&trial, &snapshot, &heap, &run) == WEIR_BAD_DATA;
        assert_true(heap.peak_bytes < 2 * sound.peak_bytes);
        rt_buffer_free(&snapshot);
    }
    assert_in_range(refused, 1, GARBLINGS - 1);
    end_trial(&trial);
}

/* ---- The clock ---- */

static void hit_at(Run *run, int64_t now, int64_t hit)
{
    assert_ok(run->query, weir_advance_clock(run->query, now));
    assert_ok(run->query, weir_push_batch(run->query, 0, &(weir_batch){&(weir_column){&hit}, 1}));
}

#define assert_rows(output, ...)                                       \
    do {                                                               \
        const int64_t expected[][2] = {__VA_ARGS__};                   \
        assert_int_equal((output).count, COUNT_OF(expected));          \
        assert_memory_equal((output).rows, expected, sizeof expected); \
    } while (0)

static void windows_that_fell_due_meanwhile_close_with_the_clock(void **state)
{
    Run run;
    assert_int_equal(open_run(&run, &clocked_program, (weir_allocator){0}), WEIR_OK);
    hit_at(&run, 10500, 1);
    hit_at(&run, 11200, 2);
    RtBuffer snapshot = snapshot_of(run.query);
    weir_close(run.query);

    assert_int_equal(open_run(&run, &clocked_program, (weir_allocator){0}), WEIR_OK);
    assert_ok(run.query, restore(run.query, &snapshot, (weir_restore_options){0}));
    assert_ok(run.query, weir_advance_clock(run.query, 60000));
    assert_rows(run.outputs[0], {2, 12000});
    assert_rows(run.outputs[1], {3, 12000}, {2, 13000});
    assert_rows(run.outputs[2], {3, 12200});
    weir_close(run.query);
    rt_buffer_free(&snapshot);
    (void)state;
}

/* ---- Edits ---- */

static uint32_t input_named(const weir_program *program, const char *name)
{
    return strcmp(weir_input(program, 0)->name, name) != 0;
}

static void push(const Run *run, uint32_t input, int64_t value, int64_t time)
{
    weir_column columns[] = {{&value}, {&time}};
    assert_ok(run->query, weir_push_batch(run->query, input, &(weir_batch){columns, 1}));
}

/* Table b is ahead, and may have ended. */
static RtBuffer snapshot_of_met(bool b_ends)
{
    Run run;
    uint32_t a = input_named(&met_program, "a");
    assert_int_equal(open_run(&run, &met_program, (weir_allocator){0}), WEIR_OK);
    push(&run, a, 1, 100);
    push(&run, !a, 2, 200);
    push(&run, !a, 5, 1500);
    if (b_ends)
        assert_ok(run.query, weir_finish_input(run.query, !a));
    RtBuffer snapshot = snapshot_of(run.query);
    weir_close(run.query);
    return snapshot;
}

static void state_outlives_new_branches_and_filters(void **state)
{
    for (int b_ends = false; b_ends <= true; b_ends++) {
        Run run;
        RtBuffer snapshot = snapshot_of_met(b_ends);
        assert_int_equal(open_run(&run, &met_alike_program, (weir_allocator){0}), WEIR_OK);
        assert_ok(run.query, restore(run.query, &snapshot, (weir_restore_options){0}));
        push(&run, input_named(&met_alike_program, "a"), 4, 2500);
        assert_int_equal(run.outputs[0].count, 1 + b_ends);
        assert_ok(run.query, weir_finish(run.query));
        assert_rows(run.outputs[0], {3, 2}, {8, 7}, {9, 9}, {4, 4});
        assert_rows(run.outputs[1], {4, 2});
        weir_close(run.query);
        rt_buffer_free(&snapshot);
    }
    (void)state;
}

static void add_line(void *buffer, const char *message)
{
    rt_buffer_add_string(buffer, message);
    rt_buffer_add_byte(buffer, '\n');
}

static void swapped_sides_and_a_dropped_aggregate_are_losses(void **state)
{
    Run run;
    RtBuffer snapshot = snapshot_of_met(false), losses = {&memory};
    assert_int_equal(open_run(&run, &met_unlike_program, (weir_allocator){0}), WEIR_OK);
    assert_int_equal(
        restore(run.query, &snapshot, (weir_restore_options){.on_loss = add_line, &losses}),
        WEIR_INCOMPATIBLE);
    rt_buffer_add_byte(&losses, '\0');
    assert_non_null(strstr(losses.bytes, "SUM(v) FILTER (WHERE v > 1) in Group in slices"));
    assert_non_null(strstr(losses.bytes, "2 keys of Join (inner"));
    weir_close(run.query);
    rt_buffer_free(&snapshot);
    rt_buffer_free(&losses);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(restoring_survives_each_failure, (void *)&windowed_program),
        cmocka_unit_test_prestate(restoring_survives_each_failure, (void *)&joined_program),
        cmocka_unit_test_prestate(nonsense_is_refused_or_harmless, (void *)&windowed_program),
        cmocka_unit_test_prestate(nonsense_is_refused_or_harmless, (void *)&joined_program),
        cmocka_unit_test(windows_that_fell_due_meanwhile_close_with_the_clock),
        cmocka_unit_test(state_outlives_new_branches_and_filters),
        cmocka_unit_test(swapped_sides_and_a_dropped_aggregate_are_losses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
