#include "runtime/core/spill/shelf.h"

#include "runtime/core/query.h"

/* A key is sought in every run, while rows are read only once. */
enum { FEWEST_TO_MERGE = 4, FEWEST_OF_ROWS_TO_MERGE = 32 };

enum { LARGE_BLOCK = 16 << 10 }; /* for a run in which a search is likely to need most blocks */

/* Lets go of the runs from `first` up to `end`, and puts one in their place, if it is given. */
static void replace(RtShelf *shelf, size_t first, size_t end, RtSortedRun *run)
{
    RtSortedRun **runs = rt_shelf_runs(shelf);
    for (size_t i = first; i < end; i++)
        rt_run_release(runs[i]);
    if (run)
        runs[first++] = run;
    memmove((void *)(runs + first), (void *)(runs + end),
            (rt_shelf_count(shelf) - end) * sizeof *runs);
    shelf->runs.size -= (end - first) * sizeof *runs;
    shelf->saved -= end <= shelf->saved ? end - first : 0;
}

void rt_shelf_clear(RtShelf *shelf)
{
    if (!shelf->runs.bytes)
        return;
    replace(shelf, 0, rt_shelf_count(shelf), NULL);
    rt_buffer_free(&shelf->runs);
    shelf->saved = 0;
}

uint64_t rt_shelf_records(const RtShelf *shelf, size_t runs)
{
    uint64_t records = 0;
    for (size_t i = 0; i < runs; i++)
        records += rt_shelf_runs(shelf)[i]->records;
    return records;
}

void rt_shelf_begin(const RtShelf *shelf, RtRunWriter *writer, uint64_t records, uint64_t bytes)
{
    rt_run_begin(writer, shelf->query, shelf->runs.memory, shelf->kind == RT_SHELF_OF_KEYS, records,
                 bytes);
    if (shelf->kind == RT_SHELF_OF_KEYS && shelf->keys_a_search * LARGE_BLOCK > bytes &&
        !shelf->query->pressure.is_eager && writer->block_size < LARGE_BLOCK)
        writer->block_size = LARGE_BLOCK;
}

static void scan_some(const RtShelf *shelf, RtScan *scan, size_t first, size_t end)
{
    rt_scan_open(scan, shelf->runs.memory, first < end ? rt_shelf_runs(shelf) + first : NULL,
                 end - first, shelf->kind != RT_SHELF_OF_ROWS);
}

void rt_shelf_scan(const RtShelf *shelf, RtScan *scan, size_t first)
{
    scan_some(shelf, scan, first, rt_shelf_count(shelf));
}

/* That a key is gone must be kept while an older run or a snapshot may have it. */
static bool merge(RtShelf *shelf, size_t first, size_t end)
{
    bool keeps_gone = first || (shelf->is_chained && end > shelf->saved);
    uint64_t records = 0, bytes = 0;
    for (size_t i = first; i < end; i++) {
        RtSortedRun *run = rt_shelf_runs(shelf)[i];
        records += run->records;
        bytes += run->bytes;
        rt_run_free_filter(run);
    }
    RtScan scan;
    RtRunWriter writer;
    scan_some(shelf, &scan, first, end);
    rt_shelf_begin(shelf, &writer, records, bytes);
    for (const RtRecord *record; !writer.has_failed && (record = rt_scan_next(&scan));)
        if (keeps_gone || !record->entry.is_gone)
            rt_run_add(&writer, record);
    writer.has_failed |= scan.has_failed;
    rt_scan_close(&scan);
    RtSortedRun *run = rt_run_end(&writer);
    if (run)
        replace(shelf, first, end, run);
    return run;
}

/* Takes in each older run that is not much larger than all those after it. */
static bool merge_if_many(RtShelf *shelf, size_t oldest, size_t end)
{
    RtSortedRun **runs = rt_shelf_runs(shelf);
    size_t first = end;
    for (uint64_t bytes = 0;
         first > oldest && (first == end || runs[first - 1]->bytes <= bytes + bytes / 4);)
        bytes += runs[--first]->bytes;
    size_t fewest = shelf->kind == RT_SHELF_OF_ROWS ? FEWEST_OF_ROWS_TO_MERGE : FEWEST_TO_MERGE;
    return end - first < fewest || merge(shelf, first, end);
}

bool rt_shelf_end(RtShelf *shelf, RtRunWriter *writer)
{
    writer->has_failed |= !rt_buffer_room(&shelf->runs, sizeof(RtSortedRun *));
    RtSortedRun *run = rt_run_end(writer);
    if (!run)
        return false;
    rt_buffer_add(&shelf->runs, (void *)&run, sizeof(RtSortedRun *));
    return merge_if_many(shelf, 0, shelf->saved) &&
           merge_if_many(shelf, shelf->saved, rt_shelf_count(shelf));
}

void rt_shelf_note_saved(RtShelf *shelf)
{
    shelf->is_chained = true;
    shelf->saved = rt_shelf_count(shelf);
}

void rt_shelf_drop_used(RtShelf *shelf)
{
    for (size_t i = rt_shelf_count(shelf); i-- > 0;)
        if (rt_shelf_runs(shelf)[i]->first_block == rt_run_blocks(rt_shelf_runs(shelf)[i]))
            replace(shelf, i, i + 1, NULL);
}
