/* What becomes of a pattern's open attempts when its script or its engine changes. */
#include "tests/api/snapshots.h"

#include "awaited.h"
#include "awaited_brief.h"
#include "awaited_lower.h"
#include "awaited_patient.h"
#include "awaited_watched.h"
#include "paired.h"
#include "paired_higher.h"
#include "paired_overlapping.h"
#include "paired_watched.h"
#include "sagging.h"
#include "sagging_added.h"
#include "sagging_constants.h"
#include "sagging_deeper.h"
#include "sagging_dropped.h"
#include "sagging_reworded.h"
#include "sagging_starred.h"
#include "sagging_watched.h"

enum { SECOND = 1000 };

static void push(Listener *listener, int64_t id, int64_t amount, int64_t second)
{
    weir_batch batch = {(weir_column[]){{&id}, {&amount}, {&(int64_t){second * SECOND}}}, 1};
    assert_ok(listener->query, weir_push_batch(listener->query, 0, &batch));
}

static weir_status hand_over(Listener *listener, const weir_program *heir)
{
    Chain chain = {0};
    weir_snapshot_options options = add_layer(&chain);
    assert_ok(listener->query, weir_snapshot(listener->query, &options));
    weir_close(listener->query);
    listen_to(listener, heir, NULL);
    weir_status status = weir_restore(listener->query, chain.layers, 1, NULL);
    assert_int_equal(listener->results.count, 0);
    free_chain(&chain);
    return status;
}

/* Key 1 has had 50, 40 and 30, in the first three seconds. Key 2 has no attempt. */
static weir_status edit(Listener *listener, const weir_program *old, const weir_program *new)
{
    listen_to(listener, old, NULL);
    for (int64_t second = 0; second < 3; second++)
        push(listener, 1, 50 - 10 * second, second);
    push(listener, 2, 70, 3);
    assert_int_equal(listener->results.count, 0);
    return hand_over(listener, new);
}

static void expect_one_result(Listener *listener, int64_t count, int64_t high)
{
    assert_ok(listener->query, weir_flush(listener->query));
    assert_int_equal(listener->results.count, 1);
    assert_int_equal(listener->last[1], count);
    assert_int_equal(listener->last[2], high);
    weir_close(listener->query);
}

/* Two more rows end the attempt, whose middle variable has then had three. */
static void expect_match(const weir_program *old, const weir_program *new, int64_t low,
                         int64_t high)
{
    Listener heir;
    weir_status status = edit(&heir, old, new);
    assert_ok(heir.query, status);
    push(&heir, 1, low, 4);
    push(&heir, 1, high, 5);
    expect_one_result(&heir, 3, high);
}

static void expect_loss(const weir_program *old, const weir_program *new, const char *loss)
{
    Listener heir;
    weir_status status = edit(&heir, old, new);
    assert_fails(heir.query, status, WEIR_INCOMPATIBLE, loss);
    weir_close(heir.query);
}

static void counting_attempts_may_begin_and_end(void **state)
{
    (void)state;
    const weir_program *const pairs[][2] = {{&sagging_program, &sagging_watched_program},
                                            {&awaited_program, &awaited_watched_program},
                                            {&paired_program, &paired_watched_program}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        expect_match(pairs[i][0], pairs[i][1], 20, 100);
        expect_match(pairs[i][1], pairs[i][0], 20, 100);
    }
}

static void constants_may_change_and_measures_go(void **state)
{
    (void)state;
    expect_match(&sagging_program, &sagging_constants_program, 60, 80);
    expect_match(&sagging_program, &sagging_dropped_program, 20, 100);
    expect_match(&paired_program, &paired_higher_program, 20, 200);
    expect_match(&awaited_program, &awaited_lower_program, 20, 60);
}

static void an_attempt_has_the_new_time_limit(void **state)
{
    (void)state;
    Listener heir;
    assert_int_equal(edit(&heir, &awaited_program, &awaited_patient_program), WEIR_OK);
    push(&heir, 1, 100, 59);
    expect_one_result(&heir, 2, 100);

    assert_int_equal(edit(&heir, &awaited_patient_program, &awaited_program), WEIR_OK);
    push(&heir, 2, 70, 9);
    assert_int_equal(heir.results.count, 0);
    push(&heir, 2, 70, 11);
    expect_one_result(&heir, 2, 0);
}

/* Under a limit of two seconds, the attempt was over before its third row. */
static void what_is_overdue_comes_at_the_start_and_only_once(void **state)
{
    (void)state;
    Listener heir;
    assert_int_equal(edit(&heir, &awaited_program, &awaited_brief_program), WEIR_OK);
    expect_one_result(&heir, 1, 0);

    assert_int_equal(edit(&heir, &awaited_program, &awaited_brief_program), WEIR_OK);
    assert_int_equal(hand_over(&heir, &awaited_brief_program), WEIR_OK);
    push(&heir, 1, 70, 30);
    assert_ok(heir.query, weir_finish(heir.query));
    assert_int_equal(heir.results.count, 0);
    weir_close(heir.query);
}

static void what_was_not_kept_is_a_loss(void **state)
{
    (void)state;
    expect_loss(&sagging_program, &sagging_added_program, "needs MAX(L.amount)");
    expect_loss(&sagging_program, &sagging_reworded_program, "needs S.amount for L AS");
    expect_loss(&sagging_program, &sagging_deeper_program, "needs PREV(amount)");
    expect_loss(&sagging_program, &sagging_starred_program,
                "1 key of Match (S L+ H) SKIP PAST LAST ROW by id from moves");
    expect_loss(&paired_program, &paired_overlapping_program, "now needs the rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counting_attempts_may_begin_and_end),
        cmocka_unit_test(constants_may_change_and_measures_go),
        cmocka_unit_test(an_attempt_has_the_new_time_limit),
        cmocka_unit_test(what_is_overdue_comes_at_the_start_and_only_once),
        cmocka_unit_test(what_was_not_kept_is_a_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
