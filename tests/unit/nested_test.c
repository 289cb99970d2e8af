/* The layout of nested values, the calls of weir.h for them, and running out of memory. */
#include <math.h>

#include "runtime/values/collections.h"
#include "tests/unit/unit.h"

static const weir_field int_members[] = {{"key", {WEIR_INT, .nullable = true}},
                                         {"value", {WEIR_INT, .nullable = true}}};
static const weir_type int_array = {WEIR_ARRAY, .member_count = 1, .members = int_members};
static const weir_type int_map = {WEIR_MAP, .member_count = 2, .members = int_members};

static const weir_field row_members[] = {{"name", {WEIR_STRING, .nullable = true}},
                                         {"weight", {WEIR_DOUBLE}}};
static const weir_type row = {WEIR_ROW, .member_count = 2, .members = row_members};

static int32_t int_at(const weir_text *nested, size_t index)
{
    uint32_t size = 0;
    const char *bytes = weir_element_bytes(nested, index, &size);
    int32_t value = 0;
    assert_int_equal(size, sizeof value);
    if (bytes)
        memcpy(&value, bytes, sizeof value);
    return value;
}

static void assert_same_bytes(const weir_text *a, const weir_text *b)
{
    assert_int_equal(a->size, b->size);
    assert_memory_equal(weir_text_bytes(a), weir_text_bytes(b), a->size);
}

static void the_bytes_are_as_the_header_says(void **state)
{
    (void)state;
    const void *elements[] = {&(int32_t){7}, NULL, &(int32_t){9}};
    const uint32_t expected[] = {7, 9, 4, 4 | WEIR_ELEMENT_IS_NULL, 8};
    char buffer[sizeof expected];
    weir_text array;
    assert_int_equal(weir_build(&int_array, elements, 3, buffer, sizeof buffer, &array), WEIR_OK);
    assert_int_equal(array.size, sizeof expected);
    assert_memory_equal(weir_text_bytes(&array), expected, sizeof expected);
    assert_int_equal(weir_element_count(&array), 3);
    assert_int_equal(int_at(&array, 2), 9);
    assert_null(weir_element_bytes(&array, 1, &(uint32_t){0}));
    assert_null(weir_element_bytes(&array, 3, &(uint32_t){0}));
    assert_int_equal(weir_build(&int_array, elements, 3, buffer, sizeof buffer - 1, &array),
                     WEIR_LIMIT);
    assert_int_equal(weir_build(&int_array, NULL, 0, NULL, 0, &array), WEIR_OK);
    assert_int_equal(array.size, 0);
}

static void elements_that_do_not_fit_the_type_are_refused(void **state)
{
    (void)state;
    const void *elements[] = {NULL, NULL, NULL};
    weir_text built;
    assert_int_equal(weir_build(&int_map, elements, 3, NULL, 0, &built), WEIR_MISUSE);
    assert_int_equal(weir_build(&row, elements, 2, NULL, 0, &built), WEIR_MISUSE);
    assert_int_equal(weir_build(&row, elements, 0, NULL, 0, &built), WEIR_MISUSE);
    assert_int_equal(weir_build(&row_members[1].type, elements, 1, NULL, 0, &built), WEIR_MISUSE);
}

static void equal_reals_have_equal_bytes(void **state)
{
    (void)state;
    const double pairs[][2] = {{0.0, -0.0}, {NAN, -NAN}};
    weir_text name = weir_text_of("", 0);
    for (size_t i = 0; i < 2; i++) {
        char buffers[2][16];
        weir_text rows[2];
        for (size_t j = 0; j < 2; j++)
            assert_int_equal(weir_build(&row, (const void *[]){&name, &pairs[i][j]}, 2, buffers[j],
                                        sizeof buffers[j], &rows[j]),
                             WEIR_OK);
        assert_same_bytes(&rows[0], &rows[1]);
        assert_non_null(weir_element_bytes(&rows[0], 0, &(uint32_t){0})); /* empty, but not NULL */
    }
}

enum { KEYS = 200 };

/* Adds entries at random. latest[key + KEYS / 2] is the key's last value, or 0. */
static RtOutcome random_map(RtArena *arena, uint64_t seed, int32_t latest[KEYS], weir_text *map)
{
    RtBuilder out;
    rt_build_begin(&out, arena);
    memset(latest, 0, KEYS * sizeof *latest);
    for (int32_t value = random_below(&seed, 2000); value > 0; value--) {
        int32_t key = random_below(&seed, KEYS) - KEYS / 2;
        latest[key + KEYS / 2] = value;
        rt_build_value(&out, &int_members[0].type, &key);
        rt_build_value(&out, &int_members[1].type, &value);
    }
    return rt_build_finish(&out, &int_map, map);
}

static void assert_map_is(const weir_text *map, const int32_t latest[KEYS])
{
    int64_t position = 0;
    for (int32_t key = -KEYS / 2; key < KEYS / 2; key++) {
        int64_t found = rt_map_find(map, &int_members[0].type, &key);
        if (!latest[key + KEYS / 2]) {
            assert_int_equal(found, 0);
            continue;
        }
        position += 2;
        assert_int_equal(found, position);
        assert_int_equal(int_at(map, (size_t)found - 1), latest[key + KEYS / 2]);
    }
    assert_int_equal(weir_element_count(map), position);
}

static void a_map_is_sorted_and_survives_each_allocation_failing(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        TestHeap heap = {.tripped = true};
        while (heap.tripped) {
            heap = (TestHeap){.fail_at = heap.fail_at + 1};
            RtMemory memory = {test_allocator(&heap)};
            RtArena arena = {.memory = &memory};
            int32_t latest[KEYS];
            weir_text map = {0};
            RtOutcome outcome = random_map(&arena, seed, latest, &map);
            assert_int_equal(outcome, heap.tripped ? RT_NO_MEMORY : RT_OK);
            if (outcome == RT_OK)
                assert_map_is(&map, latest);
            rt_arena_free(&arena);
            assert_int_equal(heap.live_bytes, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_the_header_says),
        cmocka_unit_test(elements_that_do_not_fit_the_type_are_refused),
        cmocka_unit_test(equal_reals_have_equal_bytes),
        cmocka_unit_test(a_map_is_sorted_and_survives_each_allocation_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
