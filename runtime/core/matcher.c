#include "runtime/core/matcher.h"

enum { FEWEST_KEYS_TO_SWEEP = 4096, LEAST_TEXT_TO_SWEEP = 1 << 20, LEAST_ITEM_BYTES = 256 };

static const RtMatcherSpec *spec_of(const RtMatcher *matcher)
{
    return matcher->stage.node.spec->details;
}

static RtMatchKey *key_in(const RtMatcher *matcher, char *state)
{
    return (RtMatchKey *)(state + spec_of(matcher)->key.words * sizeof(uint64_t));
}

static RtMatchKey *key_at(const RtMatcher *matcher, size_t slot)
{
    return key_in(matcher, rt_keys_state(&matcher->keys, slot));
}

/* ---- For generated code ---- */

static void free_items(RtMatcher *matcher, RtItems *items)
{
    size_t size = spec_of(matcher)->item_size;
    if (size)
        rt_resize_aligned(matcher->stage.node.memory, &items->bytes, items->capacity * size, 0);
}

RtFault rt_matcher_grow(RtMatcher *matcher, RtItems *items, size_t count)
{
    size_t size = spec_of(matcher)->item_size;
    size_t capacity = count + count / 2 + LEAST_ITEM_BYTES / size;
    if (!rt_resize_aligned(matcher->stage.node.memory, &items->bytes, items->capacity * size,
                           capacity * size))
        return RT_NO_MEMORY;
    memset(items->bytes + items->capacity * size, 0, (capacity - items->capacity) * size);
    items->capacity = capacity;
    return RT_OK;
}

static RtFault add_timer(RtMatcher *matcher, const RtMatchKey *key, int64_t due)
{
    size_t slot =
        (size_t)((const char *)key - matcher->keys.table.states) / spec_of(matcher)->key.state_size;
    RtTimer timer = {due, key->arrival, slot};
    return rt_timers_add(&matcher->timers, matcher->stage.node.memory, timer) ? RT_OK
                                                                              : RT_NO_MEMORY;
}

RtFault rt_matcher_arm(RtMatcher *matcher, RtMatchKey *key, int64_t start, int64_t within)
{
    key->armed = true;
    return add_timer(matcher, key, start > INT64_MAX - within ? INT64_MAX : start + within);
}

RtFault rt_matcher_fire(RtMatcher *matcher, int64_t time)
{
    RtFault fault = RT_OK;
    for (RtTimer timer; !fault && rt_timers_take(&matcher->timers, time, &timer);) {
        RtMatchKey *key = key_at(matcher, timer.slot);
        key->armed = false;
        matcher->now = timer.due;
        fault = spec_of(matcher)->expire(matcher, key, timer.due);
    }
    return fault;
}

/* ---- Freeing idle keys and dead text ---- */

static bool keep_key(void *context, char *state)
{
    RtMatcher *matcher = context;
    RtMatchKey *key = key_in(matcher, state);
    if (key->armed || spec_of(matcher)->has_attempts(key, matcher->now))
        return true;
    free_items(matcher, &key->items);
    return false;
}

static bool drop_idle_keys(RtMatcher *matcher)
{
    /* Slots are about to change, so each key remembers which timer is its own. */
    RtTimer *timers = matcher->timers.heap;
    for (size_t i = 0; i < matcher->timers.count; i++)
        key_at(matcher, timers[i].slot)->armed = (uint32_t)i + 1;
    if (!rt_keys_retain(&matcher->keys, keep_key, matcher))
        return false;
    for (size_t slot = 0; matcher->timers.count && slot < matcher->keys.count; slot++)
        if (key_at(matcher, slot)->armed)
            timers[key_at(matcher, slot)->armed - 1].slot = slot;
    return true;
}

static bool move_live_text(RtMatcher *matcher)
{
    const RtMatcherSpec *spec = spec_of(matcher);
    RtArena *heap = &matcher->keys.heap;
    RtArena old = *heap;
    *heap = (RtArena){.memory = old.memory};
    RtOutcome outcome = RT_OK;
    size_t walked = 0;
    for (size_t slot = 0; !outcome && slot < matcher->keys.count; slot++) {
        const RtMatchKey *key = key_at(matcher, slot);
        outcome = rt_heap_keep_fields(heap, rt_keys_state(&matcher->keys, slot), spec->state_texts);
        size_t items = spec->item_texts.count ? key->count : 0;
        for (size_t i = 0; !outcome && i < items; i++)
            outcome =
                rt_heap_keep_fields(heap, key->items.bytes + i * spec->item_size, spec->item_texts);
        walked += spec->key.state_size + items * spec->item_size;
    }
    rt_arena_free(&old);
    matcher->sweep_at_text = 2 * heap->used + walked + LEAST_TEXT_TO_SWEEP;
    return !outcome;
}

/* Runs only when the keys or the text have doubled, so its cost for each row is constant. */
static bool sweep(RtMatcher *matcher)
{
    RtKeys *keys = &matcher->keys;
    if (keys->count >= matcher->sweep_at_keys && !spec_of(matcher)->keeps_history) {
        if (!drop_idle_keys(matcher))
            return false;
        matcher->sweep_at_keys = 2 * keys->count + FEWEST_KEYS_TO_SWEEP;
    }
    return keys->heap.used < matcher->sweep_at_text || move_live_text(matcher);
}

/* ---- The node ---- */

static size_t workspace_size(const RtMatcher *matcher)
{
    return spec_of(matcher)->workspace_size + 1;
}

static weir_status open_matcher(RtNode *node)
{
    RtMatcher *matcher = (RtMatcher *)node;
    rt_keys_open(&matcher->keys, node->memory, &spec_of(matcher)->key);
    matcher->timers = rt_no_timers();
    matcher->now = matcher->watermark = INT64_MIN;
    matcher->sweep_at_keys = FEWEST_KEYS_TO_SWEEP;
    matcher->sweep_at_text = LEAST_TEXT_TO_SWEEP;
    matcher->workspace = rt_allocate_zeroed(node->memory, workspace_size(matcher));
    return matcher->workspace ? rt_stage_open(node) : WEIR_NO_MEMORY;
}

static void close_matcher(RtNode *node)
{
    RtMatcher *matcher = (RtMatcher *)node;
    for (size_t slot = 0; slot < matcher->keys.count; slot++)
        free_items(matcher, &key_at(matcher, slot)->items);
    free_items(matcher, &matcher->spare);
    if (matcher->workspace)
        rt_free(node->memory, matcher->workspace, workspace_size(matcher));
    rt_timers_free(&matcher->timers, node->memory);
    rt_keys_close(&matcher->keys);
    rt_stage_close(node);
}

static RtFault take_found_rows(RtMatcher *matcher, const RtMatchLoops *loops)
{
    size_t rows = matcher->stage.input_rows;
    for (size_t i = 0; i < RT_PREFETCH_DISTANCE; i++)
        matcher->found[rows + i] = matcher->found[0];
    RtFault fault = loops->take_rows(&matcher->stage);
    matcher->arrivals += rows;
    return fault;
}

static weir_status take_rows(RtNode *node, const weir_batch *batch)
{
    RtMatcher *matcher = (RtMatcher *)node;
    if (!sweep(matcher) || !rt_keys_reserve(&matcher->keys, batch->rows))
        return WEIR_NO_MEMORY;
    const RtMatcherSpec *spec = spec_of(matcher);
    const RtMatchLoops *loops =
        rt_has_nulls(node, batch) ? &spec->with_nulls : &spec->without_nulls;
    RtFault fault = RT_OK;
    for (size_t first = 0; !fault && first < batch->rows; first += RT_MATCH_ROWS) {
        rt_stage_read(&matcher->stage, batch, first, RT_MATCH_ROWS);
        fault = loops->find_keys(&matcher->stage);
        fault = fault ? fault : take_found_rows(matcher, loops);
    }
    return rt_stage_conclude(&matcher->stage, fault);
}

static weir_status pass_time(RtMatcher *matcher, int64_t time)
{
    matcher->watermark = time;
    if (time < matcher->timers.next_due)
        return WEIR_OK;
    return rt_stage_conclude(&matcher->stage, rt_matcher_fire(matcher, time));
}

static weir_status take_watermark(RtNode *node, int64_t time)
{
    RtMatcher *matcher = (RtMatcher *)node;
    if (spec_of(matcher)->follows_clock)
        return WEIR_OK;
    weir_status status = pass_time(matcher, time);
    int64_t unit = spec_of(matcher)->ticks_per_result_tick;
    return status ? status
                  : rt_send_watermark(node, unit == 1 ? time : time / unit - (time % unit < 0));
}

static weir_status take_clock(RtNode *node, int64_t now)
{
    RtMatcher *matcher = (RtMatcher *)node;
    return spec_of(matcher)->follows_clock ? pass_time(matcher, now) : WEIR_OK;
}

/* Rows that wait for NEXT are let through by rows of NULLs, which themselves only wait. */
static RtFault end_key(RtMatcher *matcher, RtMatchKey *key)
{
    static const weir_int128 zero;
    static const bool null = true;
    const RtMatcherSpec *spec = spec_of(matcher);
    RtStage *stage = &matcher->stage;
    RtFault fault = RT_OK;
    for (uint32_t row = 0; !fault && row < spec->lookahead; row++) {
        for (uint32_t i = 0; i < stage->node.spec->input_count; i++)
            stage->inputs[i] = (weir_column){&zero, &null};
        if (spec->time_column != RT_NO_TIME_COLUMN)
            stage->inputs[spec->time_column].values = &matcher->now;
        stage->input_rows = 1;
        matcher->found[0] = key;
        fault = take_found_rows(matcher, &spec->with_nulls);
        stage->failed_row = SIZE_MAX;
    }
    return fault ? fault : spec->expire(matcher, key, INT64_MAX);
}

/* Keys end in the order of their last rows, which does not depend on when they were swept. */
static RtFault end_keys(RtMatcher *matcher)
{
    const RtMatcherSpec *spec = spec_of(matcher);
    RtFault fault = RT_OK;
    if (matcher->now < matcher->watermark)
        matcher->now = matcher->watermark;
    for (size_t slot = 0; !fault && slot < matcher->keys.count; slot++)
        if (spec->lookahead || spec->has_attempts(key_at(matcher, slot), INT64_MIN))
            fault = add_timer(matcher, key_at(matcher, slot), 0);
    for (RtTimer timer; !fault && rt_timers_take(&matcher->timers, 0, &timer);)
        fault = end_key(matcher, key_at(matcher, timer.slot));
    return fault;
}

static weir_status finish(RtNode *node)
{
    RtMatcher *matcher = (RtMatcher *)node;
    RtFault fault =
        spec_of(matcher)->ends_by_timers ? rt_matcher_fire(matcher, INT64_MAX) : end_keys(matcher);
    weir_status status = rt_stage_conclude(&matcher->stage, fault);
    return status ? status : rt_send_finish(node);
}

const RtNodeKind rt_match_node = {.size = sizeof(RtMatcher),
                                  .open = open_matcher,
                                  .rows = take_rows,
                                  .watermark = take_watermark,
                                  .clock = take_clock,
                                  .finish = finish,
                                  .close = close_matcher};
