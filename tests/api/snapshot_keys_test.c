/* Snapshots of so many keys that they are written in steps, against a model. */
#include "tests/api/snapshots.h"

#include "tallied.h"

enum { KEYS = 200000, TTL = 60000, BATCH = 1000, GROUPS = 128 };

typedef struct {
    int64_t rows, total, renewed;
} Account;

typedef struct {
    Account accounts[KEYS];
    int64_t clock;
} Model;

typedef struct {
    weir_query *query;
    Model *model;
    uint64_t seed;
    Chain chain;
} Bank;

static Account account_of(const Model *model, int64_t id)
{
    Account account = model->accounts[id];
    return account.renewed + TTL > model->clock ? account : (Account){0};
}

static Model *copy_of(const Model *model)
{
    return memcpy(malloc(sizeof *model), model, sizeof *model);
}

/* Moves each of some keys once. So many in a hundred are taken back. */
static void push(Bank *bank, int first, int count, int retractions)
{
    int64_t ids[BATCH], amounts[BATCH];
    uint8_t changes[BATCH];
    for (int done = 0; done < count; done += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            ids[i] = (first + done + i) % KEYS;
            amounts[i] = random_below(&bank->seed, 1000);
            int sign = random_below(&bank->seed, 100) < retractions ? -1 : 1;
            changes[i] = sign < 0 ? WEIR_DELETE : WEIR_INSERT;
            Account old = account_of(bank->model, ids[i]);
            bank->model->accounts[ids[i]] =
                old.rows + sign > 0
                    ? (Account){old.rows + sign, old.total + sign * amounts[i], bank->model->clock}
                    : (Account){0};
        }
        weir_batch batch = {(weir_column[]){{ids}, {amounts}}, BATCH, changes};
        assert_ok(bank->query, weir_push_batch(bank->query, 0, &batch));
    }
}

static void wait_for(Bank *bank, int64_t milliseconds)
{
    assert_ok(bank->query, weir_advance_clock(bank->query, bank->model->clock += milliseconds));
}

static int open_bank(void **state)
{
    Bank *bank = *state = calloc(1, sizeof *bank);
    *bank = (Bank){.model = calloc(1, sizeof(Model)), .seed = 1};
    weir_open(&tallied_program, NULL, &bank->query);
    wait_for(bank, TTL);
    push(bank, 0, KEYS, 0);
    return 0;
}

static int close_bank(void **state)
{
    Bank *bank = *state;
    weir_close(bank->query);
    free_chain(&bank->chain);
    free(bank->model);
    free(bank);
    return 0;
}

static void take_layer(Bank *bank)
{
    assert_ok(bank->query, begin_layer(bank->query, &bank->chain));
    assert_ok(bank->query, end_layer(bank->query));
}

/* ---- Reading a restored query: each key gets one more row, of nothing ---- */

static bool note_accounts(void *user, uint32_t output, const weir_batch *batch)
{
    (void)output;
    const int64_t *ids = batch->columns[0].values, *rows = batch->columns[1].values,
                  *totals = batch->columns[2].values;
    for (size_t i = 0; i < batch->rows; i++)
        ((Model *)user)->accounts[ids[i]] = (Account){rows[i] - 1, totals[i]};
    return true;
}

static int64_t *all_ids(void)
{
    int64_t *ids = malloc(KEYS * sizeof *ids);
    for (int id = 0; id < KEYS; id++)
        ids[id] = id;
    return ids;
}

/* Restores each chain, into the stage that groups if there is a range, and lets some time pass.
 * Keys whose `is_absent` is set must not be there; it may be NULL. */
static void expect_accounts(Model *model, const Chain *chains, size_t count, weir_group_range range,
                            const bool *is_absent)
{
    Model *seen = calloc(1, sizeof *seen);
    weir_query *query;
    weir_open(range.count ? weir_stage(&tallied_program, 1) : &tallied_program,
              &(weir_options){.on_batch = note_accounts, .user = seen}, &query);
    for (const Chain *chain = chains; chain < chains + count; chain++)
        assert_ok(query,
                  weir_restore(query, chain->layers, chain->count, &(weir_restore_options){range}));
    assert_ok(query, weir_advance_clock(query, model->clock));
    int64_t *ids = all_ids(), *zeros = calloc(KEYS, sizeof *zeros);
    weir_batch batch = {(weir_column[]){{ids}, {zeros}}, KEYS,
                        memset(malloc(KEYS), WEIR_INSERT, KEYS)};
    assert_ok(query, weir_push_batch(query, 0, &batch));
    for (int id = 0; id < KEYS; id++) {
        Account wanted = is_absent && is_absent[id] ? (Account){0} : account_of(model, id);
        assert_int_equal(seen->accounts[id].rows, wanted.rows);
        assert_int_equal(seen->accounts[id].total, wanted.total);
    }
    weir_close(query);
    free(seen), free(ids), free(zeros), free((void *)batch.changes);
}

static void expect_chain(Model *model, const Chain *chain)
{
    expect_accounts(model, chain, 1, (weir_group_range){0}, NULL);
}

/* ---- Tests ---- */

static void stir(Bank *bank)
{
    push(bank, random_below(&bank->seed, KEYS), BATCH * random_below(&bank->seed, 30), 45);
    wait_for(bank, random_below(&bank->seed, TTL / 12));
}

static void each_layer_is_of_one_instant_while_keys_change_and_expire(void **state)
{
    Bank *bank = *state;
    for (int round = 0; round < 10; round++) {
        Model *then = copy_of(bank->model);
        assert_ok(bank->query, begin_layer(bank->query, &bank->chain));
        for (bool is_done = false; !is_done;) {
            stir(bank);
            assert_ok(bank->query, weir_continue_snapshot(bank->query, &is_done));
        }
        then->clock += round % 2 * TTL / 2;
        expect_chain(then, &bank->chain);
        free(then);
        stir(bank);
    }
}

static void changes_are_small_when_few(void **state)
{
    Bank *bank = *state;
    take_layer(bank);
    take_layer(bank);
    Chain aside = {0};
    weir_snapshot_options options = add_layer(&aside);
    push(bank, KEYS / 2, BATCH, 50);
    assert_ok(bank->query, weir_snapshot(bank->query, &options));
    take_layer(bank);
    const weir_bytes *layers = bank->chain.layers;
    assert_in_range(layers[1].size, 1, 1000);
    assert_in_range(layers[2].size, BATCH, layers[0].size / 100);
    expect_chain(bank->model, &bank->chain);
    expect_chain(bank->model, &aside);
    free_chain(&aside);
}

static void keys_that_have_gone_are_written_in_steps(void **state)
{
    Bank *bank = *state;
    take_layer(bank);
    wait_for(bank, TTL / 2);
    push(bank, 0, KEYS / 2, 0);
    take_layer(bank);
    Model *before = copy_of(bank->model);
    wait_for(bank, TTL / 2);
    assert_ok(bank->query, begin_layer(bank->query, &bank->chain));
    assert_in_range(bank->chain.layers[2].size, 1, 1000);
    assert_ok(bank->query, end_layer(bank->query));
    assert_true(bank->chain.layers[2].size > KEYS);
    expect_chain(bank->model, &bank->chain);
    bank->chain.count--;
    expect_chain(before, &bank->chain);
    bank->chain.count++;
    free(before);
}

static void a_snapshot_outlasts_the_end_of_input(void **state)
{
    Bank *bank = *state;
    Model *then = copy_of(bank->model);
    assert_ok(bank->query, begin_layer(bank->query, &bank->chain));
    push(bank, 0, KEYS / 4, 50);
    assert_ok(bank->query, weir_finish(bank->query));
    assert_ok(bank->query, end_layer(bank->query));
    expect_chain(then, &bank->chain);
    assert_fails(bank->query, weir_flush(bank->query), WEIR_MISUSE, "after weir_finish");
    free(then);
}

static bool *keys_outside(weir_group_range range)
{
    int64_t *ids = all_ids();
    uint32_t *groups = malloc(KEYS * sizeof *groups);
    bool *is_outside = malloc(KEYS);
    weir_batch batch = {(weir_column[]){{ids}, {ids}}, KEYS};
    assert_true(weir_key_groups(weir_stage(&tallied_program, 1), 0, &batch, GROUPS, groups));
    for (int id = 0; id < KEYS; id++)
        is_outside[id] = groups[id] < range.first || groups[id] >= range.end;
    free(ids), free(groups);
    return is_outside;
}

static void ranges_of_groups_are_cut_and_joined(void **state)
{
    Bank *bank = *state;
    const weir_group_range saved[] = {{0, 40, GROUPS}, {40, 41, GROUPS}, {41, GROUPS, GROUPS}};
    Chain chains[COUNT_OF(saved)] = {0};
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        for (int layer = 0; layer < 2; layer++) {
            weir_snapshot_options options = add_layer(&chains[i]);
            options.groups = saved[i];
            assert_ok(bank->query, weir_begin_snapshot(bank->query, &options, layer));
            assert_ok(bank->query, end_layer(bank->query));
        }
    }
    expect_accounts(bank->model, chains, COUNT_OF(chains), (weir_group_range){0}, NULL);
    bool *is_absent = keys_outside((weir_group_range){20, 41, GROUPS});
    expect_accounts(bank->model, chains, 2, (weir_group_range){20, 100, GROUPS}, is_absent);
    free(is_absent);
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        free_chain(&chains[i]);
}

#define bank_test(name) cmocka_unit_test_setup_teardown(name, open_bank, close_bank)

int main(void)
{
    const struct CMUnitTest tests[] = {
        bank_test(each_layer_is_of_one_instant_while_keys_change_and_expire),
        bank_test(changes_are_small_when_few),
        bank_test(keys_that_have_gone_are_written_in_steps),
        bank_test(a_snapshot_outlasts_the_end_of_input),
        bank_test(ranges_of_groups_are_cut_and_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
