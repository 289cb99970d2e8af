/* Reads a file, a pipe, or the files that a folder holds when the source is opened. Bytes go
 * straight into the decoder's buffer. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"
#include "runtime/connectors/late_file.h"
#include "runtime/formats/format.h"

enum { READ_BYTES = 64 << 10 }; /* so that they are still in the cache when they are decoded */

typedef struct {
    RtSource base;
    RtIo *io;
    const RtDecoderKind *format;
    void *decoder;
    RtLateFile late;

    const char *path;
    RtListing listing; /* empty unless the path is a folder */
    int next_entry;
    char entry_path[PATH_MAX];

    int file; /* -1 between files */
    const char *name;
    bool file_ended;
} FileSource;

static void warn(void *user, const RtRemark *remark)
{
    FileSource *source = user;
    source->io->warn(source->name, remark->line, remark->message);
}

/* Opening a named pipe must not wait for its writer, as that would hold up the other inputs. */
static bool open_file(FileSource *source, const char *path)
{
    source->name = path;
    source->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return source->file >= 0 || rt_io_cannot(source->io, "read", path);
}

static void close_file(FileSource *source)
{
    source->format->report(source->decoder, warn, source);
    source->format->reset(source->decoder);
    close(source->file);
    source->file = -1;
    source->file_ended = false;
}

static bool find_entry(FileSource *source, int entry)
{
    return rt_folder_path(source->io, source->path, source->listing.entries[entry]->d_name,
                          source->entry_path);
}

static bool next(RtSource *base, weir_batch *batch)
{
    FileSource *source = (FileSource *)base;
    RtRemark failure;
    if (!source->format->next(source->decoder, batch, &failure))
        return rt_io_fail(source->io, "%s:%" PRIu64 ": %s", source->name, failure.line,
                          failure.message);
    if (batch->rows)
        return true;
    if (source->file_ended)
        close_file(source);
    base->ended = source->file < 0 && source->next_entry == source->listing.count;
    return rt_late_file_flush(&source->late);
}

static bool read_bytes(RtSource *base)
{
    FileSource *source = (FileSource *)base;
    if (source->file < 0 &&
        !(find_entry(source, source->next_entry++) && open_file(source, source->entry_path)))
        return false;
    size_t capacity = 0;
    char *space = source->format->space(source->decoder, &capacity);
    if (!space)
        return rt_io_no_memory(source->io);
    ssize_t size = read(source->file, space, capacity < READ_BYTES ? capacity : READ_BYTES);
    if (size < 0)
        return errno == EINTR || errno == EAGAIN || rt_io_cannot(source->io, "read", source->name);
    source->format->fill(source->decoder, (size_t)size);
    source->file_ended = size == 0;
    base->bytes_done += (uint64_t)size;
    return true;
}

static RtRowOrigin origin(RtSource *base, size_t row)
{
    FileSource *source = (FileSource *)base;
    return (RtRowOrigin){source->name, source->format->row_line(source->decoder, row),
                         source->format->row_text(source->decoder, row)};
}

static bool keep_late_row(RtSource *base, size_t row)
{
    FileSource *source = (FileSource *)base;
    return rt_late_file_add(&source->late, source->format->header_text(source->decoder),
                            source->format->row_text(source->decoder, row));
}

static void close_source(RtSource *base)
{
    FileSource *source = (FileSource *)base;
    if (source->file >= 0)
        close_file(source);
    if (source->decoder)
        source->format->close(source->decoder);
    rt_late_file_close(&source->late);
    rt_listing_free(&source->listing);
    free(source);
}

/* Files are read one after another, so under a watermark one would make the next one's rows late.
 */
static bool check_entries(FileSource *source, bool event_time)
{
    int filled = 0;
    for (int entry = 0; entry < source->listing.count; entry++) {
        struct stat status;
        if (!find_entry(source, entry))
            return false;
        if (stat(source->entry_path, &status) != 0)
            return rt_io_cannot(source->io, "read", source->entry_path);
        if (!S_ISREG(status.st_mode))
            return rt_io_fail(source->io,
                              "cannot read %s: weir does not support folders or pipes within a "
                              "table's folder yet",
                              source->entry_path);
        filled += status.st_size > 0;
        source->base.bytes_total += (uint64_t)status.st_size;
    }
    return !event_time || filled <= 1 ||
           rt_io_fail(
               source->io,
               "%s holds %d files, and weir does not support merging files by event time yet; "
               "remove the table's WATERMARK to have all rows sorted",
               source->path, filled);
}

static bool open_input(FileSource *source, const weir_table *table, struct stat *status)
{
    if (rt_table_reads_standard_input(table)) {
        source->name = "standard input";
        source->file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (!open_file(source, source->path)) {
        return false;
    }
    if (source->file < 0 || fstat(source->file, status) != 0)
        return rt_io_cannot(source->io, "read", source->name);
    if (!S_ISDIR(status->st_mode)) {
        source->base.live = !S_ISREG(status->st_mode);
        source->base.descriptor = source->file;
        source->base.bytes_total = source->base.live ? 0 : (uint64_t)status->st_size;
        return true;
    }
    close_file(source);
    return rt_folder_list(source->io, source->path, &source->listing) &&
           check_entries(source, table->event_time);
}

static bool start(FileSource *source, const weir_table *table)
{
    struct stat input;
    const char *late_path = source->base.late_rows_path;
    source->decoder = source->format->open(&source->io->memory, table);
    if (!source->decoder)
        return rt_io_no_memory(source->io);
    return open_input(source, table, &input) &&
           (!late_path || rt_late_file_open(&source->late, source->io, late_path, &input));
}

RtSource *rt_file_source_open(RtIo *io, const weir_table *table)
{
    static const RtSourceKind kind = {next, read_bytes, origin, keep_late_row, close_source};
    FileSource *source = rt_io_allocate(io, sizeof *source);
    if (!source)
        return NULL;
    *source = (FileSource){
        .base = {.kind = &kind, .late_rows_path = rt_local_path(table, RT_LATE_ROWS_OPTION)},
        .io = io,
        .format = rt_format_of(table)->decoder,
        .path = rt_local_path(table, "path"),
        .file = -1,
    };
    if (start(source, table))
        return &source->base;
    close_source(&source->base);
    return NULL;
}
