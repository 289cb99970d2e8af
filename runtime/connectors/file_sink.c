/* Writes rows into part files, with a folder for each partition.
 *
 * A partition has at most one part under way, which *rolls* when it is large or, in a live
 * statement, old or idle. A live statement publishes parts as they roll; any other, all at its end.
 * With checkpoints, all parts roll at each, and only its commit publishes them.
 * The rows of a partitioned table wait in chains, so that each visit to a draft adds many. */
#include <stdlib.h>

#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"
#include "runtime/connectors/part_commit.h"
#include "runtime/connectors/partition_path.h"
#include "runtime/connectors/row_chains.h"
#include "runtime/connectors/sink_options.h"
#include "runtime/connectors/stored.h"
#include "runtime/core/keys.h"
#include "runtime/formats/format.h"

#define WAITED "success file awaited, ms"

enum {
    WRITE_BYTES = 64 << 10,
    CHAINED_BYTES = 16 << 20,
    ENCODER_BYTES = 64 << 20, /* when all encoders together hold more, parts roll early */
};

typedef struct Partition {
    RtPartFolder folder;
    RtChain chain;
    struct Partition *next_chained, *next_active;
    bool is_active; /* it has rows that are not sealed, or is owed a success file */
    int64_t active_since, first_row_at, last_row_at;

    /* The part under way, if `encoder` is not NULL. */
    RtEncoder *encoder;
    uint64_t draft, bytes_written;
} Partition;

typedef struct {
    weir_text name;
    Partition *partition;
} Entry;

typedef struct {
    RtSink base;
    RtIo *io;
    const weir_table *table;
    RtSinkOptions options;
    RtParts parts;
    uint64_t draft_count;
    bool has_failed;
    int64_t now, checked_at; /* these stand still unless the statement is live */

    const RtEncoderKind *format;
    RtMemory encoder_memory;
    weir_table stored; /* the table without its partition columns */
    weir_column *stored_columns;
    const char *default_partition;

    Partition whole; /* the only one, if the table is not partitioned */
    Partition *chained, *active;
    RtKeys entries;
    RtBuffer name;
    RtRowChains chains;
    RtArena arena;
} FileSink;

/* ---- A part ---- */

static bool drain(FileSink *sink, Partition *partition)
{
    RtBuffer *out = &partition->encoder->out;
    RtBytes bytes = {out->bytes, out->size};
    bool is_new = !partition->draft;
    if (is_new)
        partition->draft = ++sink->draft_count;
    partition->bytes_written += bytes.size;
    out->size = 0;
    return rt_draft_append(&sink->parts.drafts, partition->draft, is_new, bytes);
}

static bool encoded(FileSink *sink, const RtEncoder *encoder, weir_status status)
{
    return rt_io_encoded(sink->io, sink->parts.drafts.table_path, status, encoder->refusal);
}

static bool roll(FileSink *sink, Partition *partition)
{
    RtEncoder *encoder = partition->encoder;
    if (!encoder)
        return true;
    if (!encoded(sink, encoder, rt_encode_flush(encoder, true)) || !drain(sink, partition) ||
        !rt_parts_seal(&sink->parts, partition->draft, &partition->folder))
        return false;
    rt_encoder_close(encoder);
    partition->encoder = NULL;
    partition->draft = partition->bytes_written = 0;
    partition->first_row_at = partition->last_row_at;
    return true;
}

static bool encode(FileSink *sink, Partition *partition, const weir_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        if (!partition->encoder)
            partition->encoder =
                rt_encoder_open(&sink->encoder_memory, sink->format, &sink->stored, false);
        RtEncoder *encoder = partition->encoder;
        if (!encoder)
            return rt_io_no_memory(sink->io);
        if (!encoded(sink, encoder, rt_encode_row(encoder, batch, row)))
            return false;
        bool is_full =
            partition->bytes_written + encoder->out.size >= (uint64_t)sink->options.file_size;
        if (is_full ? !roll(sink, partition)
                    : encoder->out.size >= WRITE_BYTES && !drain(sink, partition))
            return false;
    }
    return true;
}

/* ---- Partitions ---- */

static void note_row(FileSink *sink, Partition *partition)
{
    if (!partition->encoder && !partition->chain.first)
        partition->first_row_at = sink->now;
    partition->last_row_at = sink->now;
    if (partition->is_active)
        return;
    partition->is_active = true;
    partition->active_since = sink->now;
    partition->next_active = sink->active;
    sink->active = partition;
}

static Partition *add_partition(FileSink *sink)
{
    char path[PATH_MAX];
    rt_buffer_add_byte(&sink->name, '\0');
    if (sink->name.failed ||
        !rt_folder_path(sink->io, sink->parts.drafts.table_path, sink->name.bytes, path))
        return NULL;
    Partition partition = {.folder.path = rt_arena_copy(&sink->arena, path, strlen(path) + 1)};
    return partition.folder.path ? rt_arena_copy(&sink->arena, &partition, sizeof partition) : NULL;
}

/* The one with the sink's `name`. Room for its entry has been reserved. */
static Partition *find_partition(FileSink *sink)
{
    weir_text name = weir_text_of(sink->name.bytes, (uint32_t)sink->name.size);
    uint64_t key[sizeof name / sizeof(uint64_t)];
    memcpy(key, &name, sizeof name);
    Entry *entry = (Entry *)rt_keys_find_or_add(&sink->entries, key);
    if (entry && !entry->partition)
        entry->partition = add_partition(sink);
    if (entry && entry->partition)
        return entry->partition;
    rt_io_no_memory(sink->io);
    return NULL;
}

/* Between visits a partition keeps only its encoder, without the bytes that it gave. */
static bool write_chain(FileSink *sink, Partition *partition)
{
    for (weir_batch batch; (batch = rt_chains_take(&sink->chains, &partition->chain)).rows;)
        if (!encode(sink, partition, &batch))
            return false;
    if (!partition->encoder)
        return true;
    if (sink->encoder_memory.held > ENCODER_BYTES)
        return roll(sink, partition);
    RtBuffer *out = &partition->encoder->out;
    if (out->size && !drain(sink, partition))
        return false;
    rt_buffer_free(out);
    *out = (RtBuffer){&sink->encoder_memory};
    return true;
}

static bool write_chains(FileSink *sink)
{
    if (!sink->chained)
        return true;
    for (; sink->chained; sink->chained = sink->chained->next_chained)
        if (!write_chain(sink, sink->chained))
            return false;
    rt_chains_clear(&sink->chains);
    return true;
}

static bool chain_rows(FileSink *sink, const weir_batch *batch)
{
    for (uint32_t i = 0, count = 0; i < sink->table->field_count; i++)
        if (rt_column_is_stored(sink->table, i))
            sink->stored_columns[count++] = batch->columns[i];
    uint32_t first = sink->chains.rows;
    if (!rt_keys_reserve(&sink->entries, batch->rows) ||
        !rt_chains_add(&sink->chains,
                       &(weir_batch){sink->stored_columns, batch->rows, batch->changes}))
        return rt_io_no_memory(sink->io);
    Partition *partition = NULL;
    for (size_t row = 0; row < batch->rows; row++) {
        if (!partition || !rt_same_partition(sink->table, batch, row - 1, row)) {
            bool is_spelt = rt_spell_partition(sink->io, &sink->name, sink->table,
                                               sink->default_partition, batch, row);
            partition = is_spelt ? find_partition(sink) : NULL;
            if (!partition)
                return false;
            note_row(sink, partition);
        }
        if (!partition->chain.first) {
            partition->next_chained = sink->chained;
            sink->chained = partition;
        }
        rt_chains_link(&sink->chains, &partition->chain, first + (uint32_t)row);
    }
    return rt_chains_bytes(&sink->chains) < CHAINED_BYTES || write_chains(sink);
}

/* ---- Rolling ---- */

typedef enum { ROLL_DUE, ROLL_ALL, ROLL_AND_MARK_ALL } Sweep;

static bool is_due(const FileSink *sink, const Partition *partition)
{
    return sink->now - partition->first_row_at >= sink->options.rollover_interval ||
           sink->now - partition->last_row_at >= sink->options.inactivity_interval;
}

/* A success file waits for its delay, and for a moment when the partition has no hidden rows.
 * Checkpoints do not bring it forward from the end of a statement that has one. */
static bool sweep_partition(FileSink *sink, Partition *partition, Sweep sweep)
{
    const char *mark = sink->options.success_file;
    if ((sweep != ROLL_DUE || is_due(sink, partition)) && !roll(sink, partition))
        return false;
    bool is_delayed =
        mark && sweep != ROLL_AND_MARK_ALL &&
        (!sink->io->is_live || sink->now - partition->active_since < sink->options.commit_delay);
    partition->is_active = partition->encoder || is_delayed;
    return partition->is_active || !mark || rt_parts_mark(&sink->parts, mark, &partition->folder);
}

static bool sweep_partitions(FileSink *sink, Sweep sweep)
{
    if (!write_chains(sink))
        return false;
    for (Partition **link = &sink->active; *link;) {
        if (!sweep_partition(sink, *link, sweep))
            return false;
        if ((*link)->is_active)
            link = &(*link)->next_active;
        else
            *link = (*link)->next_active;
    }
    return true;
}

static void read_clock(FileSink *sink)
{
    if (sink->io->is_live)
        sink->now = rt_milliseconds();
}

static bool show_rolled_parts(FileSink *sink)
{
    if (!sink->io->is_live || sink->io->job)
        return true;
    if (sink->now - sink->checked_at >= sink->options.check_interval) {
        sink->checked_at = sink->now;
        if (!sweep_partitions(sink, ROLL_DUE))
            return false;
    }
    if (!rt_parts_prepare(&sink->parts) || !rt_parts_publish(&sink->parts))
        return false;
    rt_parts_settle(&sink->parts);
    return true;
}

/* ---- The sink ---- */

/* After a failure a draft may end in half a row, and must never be shown. */
static bool note_outcome(FileSink *sink, bool succeeded)
{
    sink->has_failed |= !succeeded;
    return succeeded;
}

static bool take_rows(FileSink *sink, const weir_batch *batch)
{
    if (sink->table->partition_key_count)
        return chain_rows(sink, batch);
    note_row(sink, &sink->whole);
    return encode(sink, &sink->whole, batch);
}

static bool write_rows(RtSink *base, const weir_batch *batch)
{
    FileSink *sink = (FileSink *)base;
    read_clock(sink);
    return note_outcome(sink, !batch->rows || (take_rows(sink, batch) && show_rolled_parts(sink)));
}

static bool flush(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    read_clock(sink);
    return note_outcome(sink, !sink->has_failed && show_rolled_parts(sink));
}

static bool prepare_all(RtSink *base, Sweep sweep)
{
    FileSink *sink = (FileSink *)base;
    read_clock(sink);
    return note_outcome(sink, !sink->has_failed && sweep_partitions(sink, sweep) &&
                                  rt_parts_prepare(&sink->parts));
}

static bool finish(RtSink *base)
{
    return prepare_all(base, ROLL_AND_MARK_ALL);
}

static bool publish(RtSink *base)
{
    return rt_parts_publish(&((FileSink *)base)->parts);
}

static bool stop(RtSink *base)
{
    return prepare_all(base, ROLL_ALL) && publish(base);
}

static bool prepare(RtSink *base, uint64_t checkpoint, bool is_last, RtBuffer *bookmarks,
                    RtCommit **commit)
{
    (void)checkpoint;
    FileSink *sink = (FileSink *)base;
    read_clock(sink);
    if (sink->has_failed || !sweep_partitions(sink, is_last ? ROLL_AND_MARK_ALL : ROLL_ALL) ||
        !rt_parts_hand_over(&sink->parts, bookmarks, commit))
        return note_outcome(sink, false);
    for (const Partition *partition = sink->active; partition; partition = partition->next_active)
        rt_add_bookmark(bookmarks, rt_partition_name(&sink->parts, &partition->folder),
                        (RtFact[]){{WAITED, sink->now - partition->active_since}, {0}});
    return true;
}

static void withdraw(RtSink *base)
{
    rt_parts_withdraw(&((FileSink *)base)->parts);
}

static void abandon(const RtSink *base)
{
    rt_drafts_remove(&((const FileSink *)base)->parts.drafts);
}

static void close_sink(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    for (Partition *partition = sink->active; partition; partition = partition->next_active)
        rt_encoder_close(partition->encoder);
    rt_parts_close(&sink->parts);
    rt_chains_close(&sink->chains);
    rt_keys_close(&sink->entries);
    rt_buffer_free(&sink->name);
    rt_arena_free(&sink->arena);
    free(sink);
}

static bool open_chains(FileSink *sink)
{
    uint32_t most = sink->table->field_count;
    weir_field *fields = rt_arena_allocate(&sink->arena, most * sizeof *fields);
    sink->stored_columns = rt_arena_allocate(&sink->arena, most * sizeof(weir_column));
    if (!fields || !sink->stored_columns)
        return false;
    sink->stored = rt_stored_table(sink->table, fields);
    return rt_chains_open(&sink->chains, &sink->io->memory, fields, sink->stored.field_count);
}

/* Takes up the partitions that are still owed a success file. */
static bool resume(FileSink *sink)
{
    read_clock(sink);
    RtWire rest = rt_wire_of(sink->io->bookmarks);
    for (RtBookmark bookmark; rt_next_bookmark(&rest, &bookmark);) {
        int64_t waited = rt_bookmark_fact(&bookmark, WAITED, -1);
        if (waited < 0)
            continue;
        sink->name.size = 0;
        rt_buffer_add_string(&sink->name, bookmark.name);
        if (sink->name.failed || !rt_keys_reserve(&sink->entries, 1))
            return rt_io_no_memory(sink->io);
        Partition *partition = *bookmark.name ? find_partition(sink) : &sink->whole;
        if (!partition)
            return false;
        note_row(sink, partition);
        partition->active_since -= waited;
    }
    return true;
}

RtSink *rt_file_sink_open(RtIo *io, const weir_table *table)
{
    static const RtSinkKind kind = {write_rows, flush, finish,  close_sink, publish,
                                    withdraw,   stop,  abandon, prepare};
    static const RtKeyShape entry_shape = {1, 2, 2, sizeof(Entry)};
    const RtFormat *format = rt_format_of(table);
    const char *path = rt_local_path(table, "path");
    FileSink *sink = rt_io_allocate(io, sizeof *sink);
    if (!sink)
        return NULL;
    *sink = (FileSink){.base = {&kind},
                       .io = io,
                       .table = table,
                       .parts = rt_no_parts(io, path, format->name),
                       .format = format->encoder,
                       .stored = *table,
                       .default_partition = rt_default_partition(table),
                       .whole.folder.path = path,
                       .name.memory = &io->memory,
                       .arena.memory = &io->memory};
    rt_sink_read_options(table, &sink->options, &(RtOptionProblem){0});
    rt_keys_open(&sink->entries, &io->memory, &entry_shape);
    if (rt_drafts_open(&sink->parts.drafts) && resume(sink) &&
        (!table->partition_key_count || open_chains(sink) || rt_io_no_memory(io)))
        return &sink->base;
    close_sink(&sink->base);
    return NULL;
}
