/* Random upserts through upserted.sql, against tables worked out from scratch. */
#include "tests/api/ticks.h"

#include <stdio.h>

#include "upserted.h"
#include "upserted_singly.h"

enum { BY_NAME, BY_TEAM, BY_SCORE, BY_RIVAL, OUTPUTS };
enum { NAMES = 40, TEAMS = 8, SCORES = 12, NAME_SIZE = 32, ROWS = 5000, ABSENT = -1 };

typedef struct {
    char bytes[NAMES][NAME_SIZE];
    int numbers[ROWS];
    weir_text names[ROWS];
    int64_t teams[ROWS], scores[ROWS];
    bool is_removal[ROWS];
    uint8_t changes[ROWS];
} Input;

typedef struct {
    int64_t tables[OUTPUTS][NAMES];
    uint64_t hashes[OUTPUTS]; /* of the changes, in order */
    size_t removals[OUTPUTS];
} Results;

static const Input *random_input(void)
{
    static Input input;
    uint64_t seed = 1;
    for (int row = 0; row < ROWS; row++) {
        int name = input.numbers[row] = random_below(&seed, NAMES);
        int size = sprintf(input.bytes[name], "%0*d", name % 20, name);
        bool removes = input.is_removal[row] = !random_below(&seed, 4);
        input.names[row] = weir_text_of(input.bytes[name], (uint32_t)size);
        input.teams[row] = removes ? 0 : 1 + (name + random_below(&seed, 2)) % TEAMS;
        input.scores[row] = removes ? 0 : random_below(&seed, SCORES);
        input.changes[row] = removes ? WEIR_DELETE : WEIR_UPDATE_AFTER;
    }
    return &input;
}

static Results no_results(void)
{
    Results results = {0};
    memset(results.tables, ABSENT, sizeof results.tables);
    return results;
}

/* Of players with one score, the table shows the one that changed last. */
static Results expected_after(const Input *in, size_t rows)
{
    int since[NAMES], latest[SCORES], members[TEAMS + 1] = {0};
    memset(since, ABSENT, sizeof since);
    memset(latest, ABSENT, sizeof latest);
    for (int row = 0; row < (int)rows; row++) {
        int *last = &since[in->numbers[row]];
        if (*last < 0 || in->teams[*last] != in->teams[row] || in->scores[*last] != in->scores[row])
            *last = in->is_removal[row] ? ABSENT : row;
    }
    Results expected = no_results();
    int64_t sums[TEAMS + 1] = {0};
    for (int name = 0; name < NAMES; name++) {
        int row = since[name];
        if (row < 0)
            continue;
        int64_t team = in->teams[row], score = in->scores[row];
        if (score > 2)
            expected.tables[BY_NAME][name] = 1000 / team + score;
        if (name && since[0] >= 0)
            expected.tables[BY_RIVAL][name] = in->scores[since[0]];
        sums[team] += score;
        if (++members[team] > 2)
            expected.tables[BY_TEAM][team] = sums[team];
        if (row > latest[score]) {
            latest[score] = row;
            expected.tables[BY_SCORE][score] = name;
        }
    }
    return expected;
}

static bool apply(void *user, uint32_t output, const weir_batch *batch)
{
    Results *results = user;
    for (size_t row = 0; row < batch->rows; row++) {
        const weir_text *text = (const weir_text *)batch->columns[0].values + row;
        char digits[NAME_SIZE] = {0};
        long key = strtol(memcpy(digits, weir_text_bytes(text), text->size), NULL, 10);
        bool removes = batch->changes[row] == WEIR_DELETE;
        assert_int_not_equal(batch->changes[row], WEIR_UPDATE_BEFORE);
        assert_true(!removes || results->tables[output][key] != ABSENT);
        int64_t value = removes ? ABSENT : ((const int64_t *)batch->columns[1].values)[row];
        results->tables[output][key] = value;
        results->removals[output] += removes;
        uint64_t change = (uint64_t)((value * NAMES + key) * 4 + batch->changes[row]);
        results->hashes[output] = results->hashes[output] * 1000003 + change;
    }
    return true;
}

static weir_status feed(weir_query *query, const Input *in, size_t first, size_t count)
{
    weir_column columns[] = {{in->names + first},
                             {in->teams + first, in->is_removal + first},
                             {in->scores + first, in->is_removal + first}};
    return weir_feed_batch(query, 0, &(weir_batch){columns, count, in->changes + first});
}

static void each_upsert_leaves_right_tables_with_no_needless_removal(void **state)
{
    const Input *input = random_input();
    Results results = no_results();
    weir_query *query = NULL;
    assert_ok(query, upserted_open(&(weir_options){.on_batch = apply, .user = &results}, &query));
    for (size_t row = 0; row < ROWS / 2; row++) {
        Results before = results, expected = expected_after(input, row + 1);
        assert_ok(query, feed(query, input, row, 1) || weir_flush(query));
        assert_memory_equal(results.tables, expected.tables, sizeof expected.tables);
        for (int output = 0; output < OUTPUTS; output++) {
            for (int key = 0; key < NAMES; key++)
                before.removals[output] +=
                    before.tables[output][key] != ABSENT && expected.tables[output][key] == ABSENT;
            assert_int_equal(results.removals[output], before.removals[output]);
        }
    }
    weir_close(query);
    (void)state;
}

static weir_status run(const weir_program *program, size_t step, TestHeap *heap, Results *results)
{
    const Input *input = random_input();
    *results = no_results();
    weir_query *query = NULL;
    weir_status status =
        weir_open(program, &(weir_options){test_allocator(heap), apply, .user = results}, &query);
    for (size_t first = 0; !status && first < ROWS; first += step)
        status = feed(query, input, first, step);
    status = status ? status : weir_finish(query);
    weir_close(query);
    assert_int_equal(heap->live_bytes, 0);
    return status;
}

static void the_changes_are_the_same_in_batches_of_any_size(void **state)
{
    Results whole, cut, expected = expected_after(random_input(), ROWS);
    assert_int_equal(run(&upserted_program, ROWS, &(TestHeap){0}, &whole), WEIR_OK);
    assert_memory_equal(whole.tables, expected.tables, sizeof expected.tables);
    for (size_t step = 1; step <= 1000; step *= 10) {
        const weir_program *program = step == 100 ? &upserted_singly_program : &upserted_program;
        assert_int_equal(run(program, step, &(TestHeap){0}, &cut), WEIR_OK);
        assert_memory_equal(&cut, &whole, sizeof whole);
    }
    (void)state;
}

static void any_allocation_may_fail(void **state)
{
    for (TestHeap heap = {.tripped = true}; heap.tripped;) {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        weir_status status = run(&upserted_program, ROWS / 10, &heap, &(Results){0});
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
    }
    (void)state;
}

static void only_a_removal_may_lack_a_value(void **state)
{
    const weir_table *tables[] = {weir_input(&upserted_program, 0),
                                  weir_output(&upserted_program, BY_SCORE)};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_true(tables[i]->is_upsert && tables[i]->key_count == 1 && tables[i]->key[0] == 0);
    weir_query *query = NULL;
    assert_ok(query, upserted_open(NULL, &query));
    weir_text name = weir_text_of("1", 1);
    weir_column columns[] = {{&name}, {&(int64_t){0}, &(bool){true}}, {&(int64_t){0}}};
    weir_batch batch = {columns, 1, &(uint8_t){WEIR_UPDATE_AFTER}};
    assert_fails(query, weir_push_batch(query, 0, &batch), WEIR_BAD_DATA, "team is NOT NULL");
    weir_close(query);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_upsert_leaves_right_tables_with_no_needless_removal),
        cmocka_unit_test(the_changes_are_the_same_in_batches_of_any_size),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(only_a_removal_may_lack_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
