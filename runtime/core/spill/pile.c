#include "runtime/core/spill/pile.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/core/sort.h"

enum { RANK, KEY, START, COLUMNS };
enum { KEPT_BYTES = 64 << 10, PREFETCH_DISTANCE = 8 };

bool rt_pile_open(RtPile *pile, RtMemory *memory)
{
    static const weir_field fields[] = {[RANK] = {.type = {WEIR_BIGINT}},
                                        [KEY] = {.type = {WEIR_BYTES}},
                                        [START] = {.type = {WEIR_BIGINT}}};
    *pile = (RtPile){{memory}};
    return rt_row_queue_open(&pile->index, memory, fields, COLUMNS);
}

static void free_working_memory(RtPile *pile)
{
    rt_scratch_free(pile->entries.memory, &pile->order);
    rt_scratch_free(pile->entries.memory, &pile->sorting);
    rt_buffer_free(&pile->entries);
}

void rt_pile_close(RtPile *pile)
{
    if (!pile->entries.memory)
        return;
    rt_row_queue_close(&pile->index);
    free_working_memory(pile);
}

bool rt_pile_clear(RtPile *pile)
{
    if (rt_pile_weight(pile) <= KEPT_BYTES) {
        pile->entries.size = 0;
        return rt_row_queue_keep(&pile->index, NULL, 0);
    }
    rt_pile_close(pile);
    return rt_pile_open(pile, pile->entries.memory);
}

int64_t rt_rank_of(RtSpan key)
{
    return (int64_t)(XXH3_64bits(key.begin, rt_span_size(key)) >> (64 - RT_RANK_BITS));
}

static inline void read_entry(const RtPile *pile, size_t start, RtEntry *entry)
{
    const char *bytes = pile->entries.bytes;
    rt_wire_take_entry(&(RtWire){bytes + start, bytes + pile->entries.size}, entry);
}

static bool note(RtPile *pile, uint64_t start, int64_t rank, RtSpan key)
{
    weir_text text = weir_text_of(key.begin, (uint32_t)rt_span_size(key));
    weir_column columns[] = {[RANK] = {&rank}, [KEY] = {&text}, [START] = {&start}};
    return rt_row_queue_append(&pile->index, &(weir_batch){columns, 1});
}

bool rt_pile_note(RtPile *pile, size_t start, int64_t rank)
{
    if (pile->entries.failed)
        return false;
    RtEntry entry;
    read_entry(pile, start, &entry);
    return note(pile, start, rank, entry.key);
}

bool rt_pile_note_keys(RtPile *pile, size_t start)
{
    while (!pile->entries.failed && start < pile->entries.size) {
        RtEntry entry;
        read_entry(pile, start, &entry);
        if (!note(pile, start, rt_rank_of(entry.key), entry.key))
            return false;
        start += rt_span_size(entry.whole);
    }
    return !pile->entries.failed;
}

/* The records' numbers in their order, equal ones as they came; NULL after a failure. */
static uint32_t *sort(RtPile *pile)
{
    static const RtSortKey keys[] = {{RANK}, {KEY}};
    uint32_t count = pile->index.count;
    if (!rt_scratch_reserve(pile->entries.memory, &pile->order, (count + 1) * sizeof(uint32_t)))
        return NULL;
    uint32_t *order = pile->order.bytes;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    return rt_sort_rows(&pile->index, keys, 2, order, count, &pile->sorting) ? order : NULL;
}

static const int64_t *column_of(const RtPile *pile, int column)
{
    return (const int64_t *)pile->index.columns[column].values.cells;
}

static void read_record(const RtPile *pile, uint32_t number, RtRecord *record)
{
    record->rank = column_of(pile, RANK)[number];
    read_entry(pile, (size_t)column_of(pile, START)[number], &record->entry);
}

/* The sort has left the records where they were. `left` counts from order[0]. */
__attribute__((always_inline)) static inline void fetch_ahead(const RtPile *pile,
                                                              const uint32_t *order, size_t left)
{
    if (left <= 2 * (size_t)PREFETCH_DISTANCE)
        return;
    __builtin_prefetch(column_of(pile, RANK) + order[2 * (size_t)PREFETCH_DISTANCE]);
    __builtin_prefetch(column_of(pile, START) + order[2 * (size_t)PREFETCH_DISTANCE]);
    __builtin_prefetch(pile->entries.bytes + column_of(pile, START)[order[PREFETCH_DISTANCE]]);
}

bool rt_pile_shelve(RtPile *pile, RtShelf *shelf)
{
    size_t count = rt_pile_count(pile);
    if (!count)
        return true;
    const uint32_t *order = sort(pile);
    if (!order)
        return false;
    RtRunWriter writer;
    rt_shelf_begin(shelf, &writer, count, pile->entries.size);
    RtRecord pair[2];
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(pile, order + i, count - i);
        read_record(pile, order[i], &pair[i % 2]);
        if (i && rt_compare_records(&pair[0], &pair[1]))
            rt_run_add(&writer, &pair[(i - 1) % 2]);
    }
    rt_run_add(&writer, &pair[(count - 1) % 2]);
    writer.has_failed |= !rt_pile_clear(pile);
    return rt_shelf_end(shelf, &writer);
}

/* ---- Fetching ---- */

typedef struct {
    const RtPile *pile;
    bool (*take)(void *user, const RtEntry *entry);
    void *user;
    RtBuffer bytes;

    uint32_t *wanted;
    int64_t *ranks;           /* of those */
    size_t count, next, kept; /* the first `kept` are not in this run */
} Search;

/* Lists the next few blocks that may have a wanted key. */
static size_t choose_blocks(const Search *search, const RtSortedRun *run, size_t *numbers,
                            size_t *end)
{
    const RtFence *fences = (const RtFence *)run->fences.bytes;
    size_t count = 0;
    for (*end = search->next; *end < search->count; ++*end) {
        int64_t rank = search->ranks[*end];
        if (run->filter.count && *end + PREFETCH_DISTANCE < search->count)
            __builtin_prefetch(
                rt_filter_word(&run->filter, search->ranks[*end + PREFETCH_DISTANCE]));
        if ((count && rank <= fences[numbers[count - 1]].last_rank) ||
            !rt_filter_passes(&run->filter, rank))
            continue;
        if (count == RT_BLOCKS_AT_ONCE)
            break;
        numbers[count] = rt_run_find_block(run, count ? numbers[count - 1] : 0, rank);
        count += numbers[count] < rt_run_blocks(run);
    }
    return count;
}

static bool find(const Search *search, const weir_block *block, RtEntry *found)
{
    int64_t rank = search->ranks[search->next];
    RtBlockCursor cursor = rt_block_seek(block, rank);
    while (rt_block_next(&cursor) && cursor.record.rank <= rank) {
        if (cursor.record.rank < rank)
            continue;
        RtRecord wanted;
        read_record(search->pile, search->wanted[search->next], &wanted);
        if (!rt_compare_records(&cursor.record, &wanted)) {
            *found = cursor.record.entry;
            return true;
        }
    }
    return false;
}

static bool search_blocks(Search *search, const RtSortedRun *run)
{
    const RtFence *fences = (const RtFence *)run->fences.bytes;
    size_t numbers[RT_BLOCKS_AT_ONCE], end;
    weir_block blocks[RT_BLOCKS_AT_ONCE];
    size_t count = choose_blocks(search, run, numbers, &end);
    if (count && !rt_run_read(run, numbers, count, &search->bytes, blocks))
        return false;
    for (size_t block = 0; search->next < end; search->next++) {
        int64_t rank = search->ranks[search->next];
        if (count)
            fetch_ahead(search->pile, search->wanted + search->next, search->count - search->next);
        while (block < count && fences[numbers[block]].last_rank < rank)
            block++;
        RtEntry found;
        if (block == count || !rt_filter_passes(&run->filter, rank) ||
            !find(search, &blocks[block], &found)) {
            search->ranks[search->kept] = rank;
            search->wanted[search->kept++] = search->wanted[search->next];
        } else if (!found.is_gone && !search->take(search->user, &found)) {
            return false;
        }
    }
    return true;
}

bool rt_pile_fetch(RtPile *pile, const RtShelf *shelf,
                   bool (*take)(void *user, const RtEntry *entry), void *user)
{
    Search search = {
        pile, take, user, {pile->entries.memory}, sort(pile), .count = rt_pile_count(pile)};
    bool done = search.wanted && rt_scratch_reserve(pile->entries.memory, &pile->sorting,
                                                    search.count * sizeof(int64_t));
    search.ranks = pile->sorting.bytes;
    for (size_t i = 0; done && i < search.count; i++)
        search.ranks[i] = column_of(pile, RANK)[search.wanted[i]];
    for (size_t i = rt_shelf_count(shelf); done && search.count && i-- > 0;) {
        for (search.next = search.kept = 0; done && search.next < search.count;)
            done = search_blocks(&search, rt_shelf_runs(shelf)[i]);
        search.count = search.kept;
    }
    rt_buffer_free(&search.bytes);
    return done && rt_pile_clear(pile);
}
