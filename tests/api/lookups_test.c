/* A host that is asked for rows, under each kind of cache. Item i has i % 4 parts. */
#include "tests/api/ticks.h"

#include <stdio.h>

#include "asked.h"

enum { ORDERS, PARTS };
enum { MOST_ROWS = 3000, LABEL_SIZE = 48, NO_ITEM = -1 };

typedef struct {
    weir_query *query;
    TestHeap heap;
    int version; /* of the table, which its labels show */
    size_t trips, keys_asked;
    int64_t items[MOST_ROWS]; /* of the orders being pushed */
    int64_t next_serial, next_place;
    int seen_version;
} Shop;

static weir_text label_of(char *bytes, int64_t item, int version)
{
    int size = sprintf(bytes, "%d %0*d", version, (int)(item % 30), (int)item);
    return weir_text_of(bytes, (uint32_t)size);
}

static bool give_parts(Shop *shop, int32_t item)
{
    for (int64_t place = 0; place < item % 4; place++) {
        char bytes[LABEL_SIZE];
        weir_text label = label_of(bytes, item, shop->version);
        weir_column columns[] = {{&label}, {&item}, {0}, {&place}};
        if (weir_answer(shop->query, &(weir_batch){columns, 1}))
            return false;
    }
    return true;
}

static bool on_lookup(void *user, uint32_t input, const weir_batch *keys)
{
    Shop *shop = user;
    assert_int_equal(input, PARTS);
    shop->trips++;
    shop->keys_asked += keys->rows;
    bool given = give_parts(shop, INT32_MAX); /* which was not asked for */
    for (size_t row = keys->rows; given && row-- > 0;)
        given = give_parts(shop, ((const int32_t *)keys->columns[0].values)[row]);
    return given;
}

/* The place of an order's first partner from `place` on, or -1. */
static int64_t partner_from(const Shop *shop, int64_t serial, int64_t place)
{
    int64_t item = shop->items[serial];
    place += place == serial % 3;
    return item >= 0 && item <= INT32_MAX && place < item % 4 ? place : -1;
}

static bool check_pairs(void *user, uint32_t output, const weir_batch *batch)
{
    Shop *shop = user;
    for (size_t row = 0; row < batch->rows; row++) {
        int64_t serial = shop->next_serial, place = partner_from(shop, serial, shop->next_place);
        assert_int_equal(((const int64_t *)batch->columns[0].values)[row], serial);
        assert_int_equal(batch->columns[1].nulls[row], place < 0);
        assert_int_equal(batch->columns[2].nulls[row], place < 0);
        if (place >= 0) {
            const weir_text *label = (const weir_text *)batch->columns[2].values + row;
            shop->seen_version = weir_text_bytes(label)[0] - '0';
            char bytes[LABEL_SIZE];
            assert_int_equal(label->size,
                             label_of(bytes, shop->items[serial], shop->seen_version).size);
            assert_memory_equal(weir_text_bytes(label), bytes, label->size);
            assert_int_equal(((const int64_t *)batch->columns[1].values)[row], place);
        }
        bool has_more = place >= 0 && partner_from(shop, serial, place + 1) >= 0;
        shop->next_place = has_more ? place + 1 : 0;
        shop->next_serial += !has_more;
    }
    return !output;
}

/* `options` are keys and values in turn, and then NULL. */
static weir_status open_shop(Shop *shop, const weir_program *program, const char *const *options)
{
    weir_override overrides[4];
    size_t count = 0;
    for (; *options; options += 2)
        overrides[count++] = (weir_override){"parts", options[0], options[1]};
    weir_options given = {test_allocator(&shop->heap), check_pairs, .user = shop,
                          .overrides = overrides,      count,       .on_lookup = on_lookup};
    return weir_open(program, &given, &shop->query);
}

#define NO_CACHE ((const char *[]){NULL})
#define CACHE(...) ((const char *[]){"lookup.cache", "PARTIAL", __VA_ARGS__, NULL})

static void close_shop(Shop *shop)
{
    weir_close(shop->query);
    assert_int_equal(shop->heap.live_bytes, 0);
}

static weir_status push_orders(Shop *shop, size_t count)
{
    int64_t serials[MOST_ROWS];
    bool nulls[MOST_ROWS];
    for (size_t row = 0; row < count; row++) {
        serials[row] = (int64_t)row;
        nulls[row] = shop->items[row] == NO_ITEM;
    }
    shop->next_serial = 0;
    weir_column columns[] = {{serials}, {shop->items, nulls}};
    weir_status status = weir_push_batch(shop->query, ORDERS, &(weir_batch){columns, count});
    assert_true(status || shop->next_serial == (int64_t)count);
    return status;
}

static weir_status push_random(Shop *shop, uint64_t *seed, int items, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        int64_t too_large = random_below(seed, 50) ? 0 : INT64_C(1) << 32;
        shop->items[row] = random_below(seed, 20) ? random_below(seed, items) + too_large : NO_ITEM;
    }
    return push_orders(shop, count);
}

/* Whether an order for the item, at that time, had to ask. */
static bool asks(Shop *shop, int64_t item, int64_t now)
{
    size_t trips = shop->trips;
    shop->items[0] = item;
    assert_ok(shop->query, weir_advance_clock(shop->query, now) || push_orders(shop, 1));
    return shop->trips > trips;
}

static void a_batch_asks_once_for_its_different_keys(void **state)
{
    Shop shop = {0};
    assert_ok(shop.query, open_shop(&shop, &asked_program, NO_CACHE));
    for (shop.version = 1; shop.version <= 2; shop.version++) {
        for (int row = 0; row < 1000; row++)
            shop.items[row] = row % 11 - 1;
        assert_ok(shop.query, push_orders(&shop, 1000));
        assert_int_equal(shop.trips, shop.version);
        assert_int_equal(shop.keys_asked, 10 * shop.version);
        assert_int_equal(shop.seen_version, shop.version);
    }
    assert_false(asks(&shop, NO_ITEM, 0));
    close_shop(&shop);
    (void)state;
}

static void rows_expire_after_writing_or_after_their_last_use(void **state)
{
    const char *const *caches[] = {CACHE("lookup.partial-cache.expire-after-write", "10 s"),
                                   (const char *[]){"lookup.cache.max-rows", "100", NULL},
                                   CACHE("lookup.partial-cache.expire-after-access", "10 s")};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        Shop shop = {0};
        assert_ok(shop.query, open_shop(&shop, &asked_program, caches[i]));
        assert_true(asks(&shop, 3, 0) && asks(&shop, 4, 0));
        shop.version = 1;
        assert_false(asks(&shop, 3, 9999) || asks(&shop, 4, 9999) || shop.seen_version);
        assert_int_equal(asks(&shop, 3, 10000), i < 2);
        assert_true(asks(&shop, 3, 20000) && shop.seen_version == 1);
        close_shop(&shop);
    }
    (void)state;
}

static void a_missing_key_need_not_be_kept(void **state)
{
    Shop shop = {0};
    assert_ok(shop.query, open_shop(&shop, &asked_program,
                                    CACHE("lookup.partial-cache.max-rows", "100",
                                          "lookup.partial-cache.cache-missing-key", "false")));
    assert_true(asks(&shop, 4, 0) && asks(&shop, 4, 0) && asks(&shop, 3, 0));
    assert_false(asks(&shop, 3, 0));
    close_shop(&shop);
    (void)state;
}

static void the_rows_used_last_stay_and_memory_is_bounded(void **state)
{
    Shop shop = {0};
    assert_ok(shop.query,
              open_shop(&shop, &asked_program, CACHE("lookup.partial-cache.max-rows", "5000")));
    assert_true(asks(&shop, 3, 0) && asks(&shop, 7, 0));
    for (int round = 1; round <= 300; round++) {
        for (int row = 0; row < 1000; row++)
            shop.items[row] = round * 1000 + row;
        assert_ok(shop.query, push_orders(&shop, 1000));
        assert_false(asks(&shop, 3, 0));
    }
    assert_true(asks(&shop, 7, 0));
    assert_true(shop.heap.peak_bytes < 3 << 20);
    close_shop(&shop);
    (void)state;
}

static void random_orders_survive_each_failure(void **state)
{
    const char *const *caches[] = {NO_CACHE, CACHE("lookup.partial-cache.max-rows", "1"),
                                   CACHE("lookup.partial-cache.max-rows", "300",
                                         "lookup.partial-cache.expire-after-write", "2 s")};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        for (long n = 1, tripped = true; tripped; n++) {
            Shop shop = {.heap.fail_at = n};
            uint64_t seed = 1;
            weir_status status = open_shop(&shop, &asked_program, caches[i]);
            for (int64_t round = 0; !status && round < 8; round++) {
                status = push_random(&shop, &seed, 400, round % 4 ? 100 : MOST_ROWS);
                status = status ? status : weir_advance_clock(shop.query, round * 1000);
            }
            status = status ? status : weir_finish(shop.query);
            tripped = shop.heap.tripped;
            assert_int_equal(status, tripped ? WEIR_NO_MEMORY : WEIR_OK);
            close_shop(&shop);
        }
    }
    (void)state;
}

static void a_stage_asks_as_the_whole_query_does(void **state)
{
    Shop shop = {0};
    const weir_program *stage = weir_stage(&asked_program, 0);
    assert_null(weir_stage(&asked_program, 1));
    assert_int_equal(weir_stage_route(stage, PARTS)->table, PARTS);
    assert_ok(shop.query, open_shop(&shop, stage, NO_CACHE));
    assert_ok(shop.query, push_random(&shop, &(uint64_t){1}, 100, MOST_ROWS));
    close_shop(&shop);
    (void)state;
}

static void misuse_is_refused(void **state)
{
    weir_query *query = NULL;
    weir_status status = asked_open(NULL, &query);
    assert_fails(query, status, WEIR_MISUSE, "asks table parts for its rows");
    weir_close(query);

    weir_options options = {.on_lookup = on_lookup};
    assert_ok(query, asked_open(&options, &query));
    assert_fails(query, weir_answer(query, &(weir_batch){0}), WEIR_MISUSE, "only for on_lookup");
    weir_close(query);
    assert_ok(query, asked_open(&options, &query));
    assert_fails(query, weir_push_batch(query, PARTS, &(weir_batch){0}), WEIR_MISUSE, "not pushed");
    weir_close(query);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_asks_once_for_its_different_keys),
        cmocka_unit_test(rows_expire_after_writing_or_after_their_last_use),
        cmocka_unit_test(a_missing_key_need_not_be_kept),
        cmocka_unit_test(the_rows_used_last_stay_and_memory_is_bounded),
        cmocka_unit_test(random_orders_survive_each_failure),
        cmocka_unit_test(a_stage_asks_as_the_whole_query_does),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
