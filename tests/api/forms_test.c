/* Every form of rows gives the model's results, on any thread and whenever memory runs out. */
#include "tests/api/ticks.h"

#include <limits.h>
#include <pthread.h>

static void assert_digests_equal(Digest found, Digest expected)
{
    assert_true(expected.count > 0);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.hash, expected.hash);
}

static void every_form_agrees_with_the_model(void **state)
{
    static const size_t steps[] = {1, 7, 1024, 2500, 100000};
    const Ticks *ticks = *state;
    for (size_t s = 0; s < COUNT_OF(subjects); s++) {
        Digest expected = model(ticks, subjects[s]);
        for (Form in = 0; in < FORMS; in++) {
            for (size_t i = 0; i < COUNT_OF(steps); i++) {
                Host host = {subjects[s], in, (in + i) % FORMS};
                assert_int_equal(host_run(&host, ticks, steps[i]), WEIR_OK);
                assert_digests_equal(host.results, expected);
            }
        }
    }
}

/* The size of each request in a run that succeeds. */
typedef struct {
    TestHeap heap;
    size_t sizes[1 << 16];
} Trace;

static void *trace_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    Trace *trace = user;
    assert_true(trace->heap.requests < (long)COUNT_OF(trace->sizes));
    trace->sizes[trace->heap.requests] = new_size;
    return test_heap_resize(&trace->heap, block, old_size, new_size);
}

/* Fails each request in turn, though only so many of one size. */
static void fail_each_allocation(Host plan, const Ticks *ticks, size_t step, long most_alike)
{
    static Trace trace;
    trace.heap = (TestHeap){0};
    Host host = plan;
    host.allocator = (weir_allocator){trace_resize, &trace};
    assert_int_equal(host_run(&host, ticks, step), WEIR_OK);
    assert_digests_equal(host.results, model(ticks, host.subject));
    assert_int_equal(trace.heap.live_bytes, 0);

    for (long request = 0; request < trace.heap.requests; request++) {
        long alike = 0;
        for (long earlier = 0; earlier < request && alike < most_alike; earlier++)
            alike += trace.sizes[earlier] == trace.sizes[request];
        if (alike == most_alike)
            continue;
        TestHeap heap = {.fail_at = request + 1};
        host = plan;
        host.allocator = test_allocator(&heap);
        assert_int_equal(host_run(&host, ticks, step), WEIR_NO_MEMORY);
        assert_int_equal(heap.live_bytes, 0);
    }
}

/* The shared ticks have enough keys and text for both to be swept. Each of their thousands of keys
 * makes the same request, which the next test fails every time. */
static void each_allocation_can_fail_in_bulk(void **state)
{
    for (Form form = 0; form < FORMS; form++)
        fail_each_allocation((Host){subjects[form], form, form}, *state, 3000, 16);
}

/* Disorder then goes through a heap, and not a sort. */
static void each_allocation_can_fail_row_by_row(void **state)
{
    (void)state;
    Ticks ticks = make_ticks(1200, true, 2);
    for (Form form = 0; form < FORMS; form++)
        fail_each_allocation((Host){subjects[FORMS - 1 - form], form, form % 2}, &ticks, 1,
                             LONG_MAX);
    free_ticks(&ticks);
}

static void a_steady_state_allocates_nothing(void **state)
{
    (void)state;
    enum { WARM = 30000, COUNT = 40000 };
    Ticks ticks = make_ticks(COUNT, false, 3);
    for (Form in = 0; in < FORMS; in++) {
        TestHeap heap = {0};
        Host host = {subjects[in % 2], in, in % 2, test_allocator(&heap)};
        assert_ok(host.query, host_open(&host));
        for (size_t row = 0; row < COUNT; row++) {
            if (row == WARM)
                heap.requests = 0;
            assert_ok(host.query, host_push(&host, &ticks, row, 1));
        }
        assert_int_equal(heap.requests, 0);
        weir_close(host.query);
    }
    free_ticks(&ticks);
}

static void queries_in_one_program_are_independent(void **state)
{
    const Ticks *ticks = *state;
    Host hosts[] = {{subjects[0]}, {subjects[2]}, {subjects[2], AS_ARROW, AS_ARROW}};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        assert_ok(hosts[i].query, host_open(&hosts[i]));
    for (size_t row = 0; row < ticks->count; row += 100)
        for (size_t i = 0; i < COUNT_OF(hosts); i++)
            assert_ok(hosts[i].query, host_push(&hosts[i], ticks, row, 100));
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_ok(hosts[i].query, weir_finish(hosts[i].query));
        weir_close(hosts[i].query);
        assert_digests_equal(hosts[i].results, model(ticks, hosts[i].subject));
    }
}

typedef struct {
    Host host;
    const Ticks *ticks;
    pthread_t thread;
    weir_status status;
} Worker;

static void *work(void *argument)
{
    Worker *worker = argument;
    worker->status = host_run(&worker->host, worker->ticks, 3);
    return NULL;
}

static void handles_run_on_threads_of_their_own(void **state)
{
    Worker workers[2 * FORMS];
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (Worker){{subjects[i / 2], i % FORMS, i % FORMS}, *state};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        assert_int_equal(workers[i].status, WEIR_OK);
        assert_digests_equal(workers[i].host.results, model(*state, workers[i].host.subject));
    }
}

int main(void)
{
    Ticks ticks = make_ticks(14000, true, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_form_agrees_with_the_model, &ticks),
        cmocka_unit_test_prestate(each_allocation_can_fail_in_bulk, &ticks),
        cmocka_unit_test(each_allocation_can_fail_row_by_row),
        cmocka_unit_test(a_steady_state_allocates_nothing),
        cmocka_unit_test_prestate(queries_in_one_program_are_independent, &ticks),
        cmocka_unit_test_prestate(handles_run_on_threads_of_their_own, &ticks),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free_ticks(&ticks);
    return failures;
}
