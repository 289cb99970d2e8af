/* Adds one part file to a folder. Rows go to a hidden draft, which gets its name once it is whole
 * and on the disk. Parts are numbered, so that name order is the order in which they were added. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"
#include "runtime/connectors/stream.h"
#include "runtime/formats/format.h"

#define PART_PREFIX "part-"
enum { PART_DIGITS = 10 };

typedef struct {
    RtSink base;
    RtIo *io;
    const RtFormat *format;
    const char *folder;
    char draft[PATH_MAX], part[PATH_MAX];
    int file;
    RtSink *stream;
    bool has_rows;
} FileSink;

static bool write_rows(RtSink *base, const weir_batch *batch)
{
    FileSink *sink = (FileSink *)base;
    sink->has_rows |= batch->rows > 0;
    return sink->stream->kind->write(sink->stream, batch);
}

static bool flush(RtSink *sink)
{
    (void)sink; /* nobody reads a draft */
    return true;
}

/* 0 for a name that no part has. */
static long long part_number(const char *name)
{
    if (strncmp(name, PART_PREFIX, strlen(PART_PREFIX)) != 0)
        return 0;
    const char *digits = name + strlen(PART_PREFIX);
    return strspn(digits, "0123456789") == PART_DIGITS ? strtoll(digits, NULL, 10) : 0;
}

static bool find_last_part(FileSink *sink, long long *last)
{
    RtListing listing;
    if (!rt_folder_list(sink->io, sink->folder, &listing))
        return false;
    *last = 0;
    for (int i = listing.count - 1; i >= 0 && !*last; i--)
        *last = part_number(listing.entries[i]->d_name);
    rt_listing_free(&listing);
    return true;
}

/* A link, unlike a rename, never replaces a part that another run has just added. */
static bool name_part(FileSink *sink, char path[PATH_MAX])
{
    long long number = 0;
    if (!find_last_part(sink, &number))
        return false;
    do {
        char name[NAME_MAX];
        snprintf(name, sizeof name, PART_PREFIX "%0*lld.%s", PART_DIGITS, ++number,
                 sink->format->name);
        if (!rt_folder_path(sink->io, sink->folder, name, path))
            return false;
        if (link(sink->draft, path) == 0)
            return true;
    } while (errno == EEXIST);
    return rt_io_cannot(sink->io, "create", path);
}

static bool finish(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    return !sink->has_rows ||
           (sink->stream->kind->finish(sink->stream) &&
            (fsync(sink->file) == 0 || rt_io_cannot(sink->io, "write to", sink->folder)));
}

static void withdraw(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    if (sink->has_rows)
        unlink(sink->part);
}

static bool publish(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    if (!sink->has_rows)
        return true;
    if (!name_part(sink, sink->part))
        return false;
    if (rt_folder_sync(sink->io, sink->folder))
        return true;
    withdraw(base); /* the run fails, so running it again must not double the rows */
    return false;
}

static void close_sink(RtSink *base)
{
    FileSink *sink = (FileSink *)base;
    if (sink->stream)
        sink->stream->kind->close(sink->stream);
    if (sink->file >= 0) {
        close(sink->file);
        unlink(sink->draft);
    }
    free(sink);
}

/* Not mkstemp, whose files only their owner can read. */
static bool create_draft(FileSink *sink)
{
    for (unsigned attempt = 0;; attempt++) {
        char name[NAME_MAX];
        snprintf(name, sizeof name, ".draft-%d-%u", getpid(), attempt);
        if (!rt_folder_path(sink->io, sink->folder, name, sink->draft))
            return false;
        sink->file = open(sink->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (sink->file >= 0 || errno != EEXIST)
            return sink->file >= 0 || rt_io_cannot(sink->io, "create a file in", sink->folder);
    }
}

RtSink *rt_file_sink_open(RtIo *io, const weir_table *table)
{
    static const RtSinkKind kind = {write_rows, flush, finish, close_sink, publish, withdraw};
    FileSink *sink = rt_io_allocate(io, sizeof *sink);
    if (!sink)
        return NULL;
    *sink = (FileSink){
        .base = {&kind, sink->draft},
        .io = io,
        .format = rt_format_of(table),
        .folder = rt_local_path(table, "path"),
        .file = -1,
    };
    if (rt_folder_make(io, sink->folder) && create_draft(sink)) {
        RtEncoder *encoder = rt_encoder_open(&io->memory, sink->format->encoder, table, false);
        sink->stream = rt_stream_open(io, sink->file, sink->folder, encoder);
    }
    if (sink->stream)
        return &sink->base;
    close_sink(&sink->base);
    return NULL;
}
