/* Arrow's structs, lists and maps, laid out as its specification gives them, in and out. */
#include "tests/api/ticks.h"

#include "trees.h"

#define OF(type, ...) ((type[]){__VA_ARGS__})
#define BUFFERS(...) \
    .buffers = OF(const void *, __VA_ARGS__), .n_buffers = COUNT_OF(OF(const void *, __VA_ARGS__))
#define CHILDREN(type, ...) \
    .children = OF(type *, __VA_ARGS__), .n_children = COUNT_OF(OF(type *, __VA_ARGS__))
#define SCHEMA(...) (&(struct ArrowSchema){__VA_ARGS__})
#define SCHEMAS(...) CHILDREN(struct ArrowSchema, __VA_ARGS__)
#define ARRAY(...) (&(struct ArrowArray){__VA_ARGS__})
#define ARRAYS(...) CHILDREN(struct ArrowArray, __VA_ARGS__)

/* The ROW's fields are in another order, and all but the keys start at an offset. */
static struct ArrowSchema *const schema =
    SCHEMA("+s", .release = keep_schema,
           SCHEMAS(SCHEMA("+L", "items",
                          SCHEMAS(SCHEMA("+s", SCHEMAS(SCHEMA("i", "n"), SCHEMA("u", "name"))))),
                   SCHEMA("+m", "fees", SCHEMAS(SCHEMA("+s", SCHEMAS(SCHEMA("u"), SCHEMA("c")))))));

static struct ArrowArray counts = {4, .offset = 1, BUFFERS(NULL, OF(int32_t, 9, 9, 1, 9, 3))};
static struct ArrowArray names = {
    4, 1, BUFFERS(OF(uint8_t, 0x7), OF(int32_t, 0, 0, 18, 18, 18), "longer than twelve")};
static struct ArrowArray item = {3, 1, 1, BUFFERS(OF(uint8_t, 0xB)), ARRAYS(&counts, &names)};
static int64_t item_offsets[] = {0, 0, 3, 3, 3};
static struct ArrowArray items = {3, 1, 1, BUFFERS(OF(uint8_t, 0xB), item_offsets), ARRAYS(&item)};

static struct ArrowArray keys = {4, BUFFERS(NULL, OF(int32_t, 0, 1, 2, 3, 4), "?bac")};
static struct ArrowArray values = {4, 1, BUFFERS(OF(uint8_t, 0x7), OF(int8_t, 9, 2, 1, 9))};
static struct ArrowArray entries = {3, .offset = 1, BUFFERS(NULL), ARRAYS(&keys, &values)};
static struct ArrowArray fees = {3, BUFFERS(NULL, OF(int32_t, 0, 2, 3, 3)), ARRAYS(&entries)};

static struct ArrowArray orders = {3, BUFFERS(NULL), ARRAYS(&items, &fees), .release = keep_array};

static const char expected[] = "([(longer than twelve, 1), NULL, (NULL, 3)], {a=1.0, b=2.0})"
                               "(NULL, {c=NULL})"
                               "([], {})";

static bool keep(void *user, struct ArrowArray *results)
{
    *(struct ArrowArray *)user = *results;
    results->release = NULL;
    return true;
}

static weir_status open_trees(TestHeap *heap, struct ArrowArray *results, weir_query **query)
{
    *results = (struct ArrowArray){0};
    weir_status status = trees_open(&(weir_options){test_allocator(heap), .user = results}, query);
    return status ? status : weir_on_arrow(*query, 0, keep);
}

static void assert_spelled_and_release(struct ArrowArray *results)
{
    const struct ArrowArray *spelled = results->children[trees_result_column_spelled];
    assert_int_equal(((const int64_t *)spelled->buffers[1])[spelled->length], strlen(expected));
    assert_memory_equal(spelled->buffers[2], expected, strlen(expected));
    results->release(results);
}

static void results_are_laid_out_as_arrow_has_them_and_can_be_pushed_again(void **state)
{
    (void)state;
    TestHeap heap = {0};
    struct ArrowArray results;
    struct ArrowSchema described;
    weir_query *query;
    assert_int_equal(open_trees(&heap, &results, &query), WEIR_OK);
    assert_ok(query, weir_push_arrow(query, 0, schema, &orders));
    assert_int_equal(weir_arrow_schema(weir_output(&trees_program, 0), NULL, &described), WEIR_OK);

    assert_string_equal(described.children[0]->format, "+l");
    assert_memory_equal(results.children[0]->buffers[1], OF(int32_t, 0, 3, 3, 3), 16);
    assert_int_equal(results.children[0]->children[0]->n_buffers, 1);
    assert_int_equal(results.children[0]->children[0]->null_count, 1);
    const struct ArrowSchema *entry = described.children[1]->children[0];
    assert_int_equal(entry->flags | entry->children[0]->flags, 0);
    assert_memory_equal(results.children[1]->children[0]->children[0]->buffers[2], "abc", 3);

    struct ArrowArray first = results;
    assert_ok(query, weir_push_arrow(query, 0, &described, &first));
    weir_close(query);
    described.release(&described);
    assert_spelled_and_release(&first);
    assert_spelled_and_release(&results);
    assert_int_equal(heap.live_bytes, 0);
}

static void assert_refused(weir_status status, const char *phrase)
{
    struct ArrowArray results;
    TestHeap heap = {0};
    weir_query *query;
    assert_int_equal(open_trees(&heap, &results, &query), WEIR_OK);
    assert_fails(query, weir_push_arrow(query, 0, schema, &orders), status, phrase);
    assert_null(results.release);
    weir_close(query);
}

/* Checks the refusal that one wrong field brings. */
#define REFUSED(place, wrong, status, phrase) \
    do {                                      \
        __auto_type right = (place);          \
        (place) = (wrong);                    \
        assert_refused(status, phrase);       \
        (place) = right;                      \
    } while (0)

static void what_does_not_fit_is_refused(void **state)
{
    (void)state;
    REFUSED(item_offsets[2], 4, WEIR_BAD_DATA, "lies outside");
    REFUSED(item_offsets[1], -1, WEIR_BAD_DATA, "lies outside");
    REFUSED(counts.buffers[1], OF(int32_t, 0, 0, 40000, 0, 0), WEIR_BAD_DATA, "out of range");
    REFUSED(counts.length, 3, WEIR_MISUSE, "too short");
    REFUSED(entries.n_children, 1, WEIR_MISUSE, "does not fit its schema");
    REFUSED(schema->children[0]->children[0]->children[0]->format, "n", WEIR_BAD_DATA,
            "holds a NULL");
    REFUSED(schema->children[0]->children[0]->children[0]->name, "m", WEIR_MISUSE,
            "no column named n");
    REFUSED(schema->children[1]->format, "+l", WEIR_MISUSE, "'+l' (list)");
    REFUSED(schema->children[1]->children[0]->children[0]->format, "n", WEIR_BAD_DATA,
            "a NULL key");
}

static void each_allocation_can_fail(void **state)
{
    (void)state;
    for (TestHeap heap = {.fail_at = 1};; heap = (TestHeap){.fail_at = heap.fail_at + 1}) {
        struct ArrowArray results;
        weir_query *query;
        weir_status status = open_trees(&heap, &results, &query);
        status = status ? status : weir_push_arrow(query, 0, schema, &orders);
        weir_close(query);
        if (results.release)
            results.release(&results);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        assert_int_equal(heap.live_bytes, 0);
        if (!heap.tripped)
            return;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_laid_out_as_arrow_has_them_and_can_be_pushed_again),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(each_allocation_can_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
