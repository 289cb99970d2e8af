#include "runtime/connectors/late_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"

#define KEPT "bytes kept"

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

static bool lies_in(const char *path, const struct stat *input)
{
    char copy[PATH_MAX], folder[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    char *slash = realpath(dirname(copy), folder) ? strchr(folder, '\0') : NULL;
    for (; slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        if (is_same_file(folder, input))
            return true;
    }
    return is_same_file(path, input);
}

static bool refuse_input(RtIo *io, const char *path)
{
    return rt_io_fail(io, "'" RT_LATE_ROWS_OPTION "' must lie outside the table's own input: %s",
                      path);
}

bool rt_late_file_open(RtLateFile *late, RtIo *io, const char *path, const char *input)
{
    struct stat status;
    bool missing =
        !input || (strcmp(input, "-") ? stat(input, &status) : fstat(STDIN_FILENO, &status));
    if (!missing && lies_in(path, &status))
        return refuse_input(io, path);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return rt_io_cannot(io, "write to", path);
    *late = (RtLateFile){.io = io, .path = path, .file = file};
    late->pending.memory = late->header.memory = late->tail.memory = &io->memory;
    return fstat(file, &late->status) == 0 || rt_io_cannot(io, "write to", path);
}

bool rt_late_file_check(const RtLateFile *late, const char *input)
{
    return !late->path || !is_same_file(input, &late->status) || refuse_input(late->io, late->path);
}

static void add_line(RtLateFile *late, RtBytes line)
{
    rt_buffer_add(&late->pending, line.bytes, line.size);
    rt_buffer_add_byte(&late->pending, '\n');
}

static bool begins_with_line(FILE *file, RtBytes line)
{
    for (size_t i = 0; i < line.size; i++) {
        int byte = getc(file);
        if (byte == EOF || byte != (unsigned char)line.bytes[i])
            return false;
    }
    int end = getc(file);
    return end == '\n' || end == '\r' || end == EOF;
}

/* Rows that are there already must have the same columns, and the last must be ended. */
static bool join_earlier_rows(RtLateFile *late, RtBytes header)
{
    FILE *earlier = fopen(late->path, "re");
    if (!earlier)
        return rt_io_cannot(late->io, "read", late->path);
    bool fits = !header.size || begins_with_line(earlier, header);
    if (fits && fseek(earlier, -1, SEEK_END) == 0 && getc(earlier) != '\n')
        rt_buffer_add_byte(&late->pending, '\n');
    fclose(earlier);
    return fits ||
           rt_io_fail(late->io,
                      "cannot add late rows to %s: it does not begin with the input's header",
                      late->path);
}

static bool start_rows(RtLateFile *late, RtBytes header)
{
    struct stat status;
    late->has_rows = true;
    if (header.size)
        rt_buffer_add(&late->header, header.bytes, header.size);
    if (fstat(late->file, &status) == 0 && status.st_size > 0)
        return join_earlier_rows(late, header);
    if (header.size)
        add_line(late, header);
    return true;
}

/* Rows come again in the same order, though other tables' may lie between them. So once one is not
 * found, no later one will be. */
static bool was_added(RtLateFile *late, RtBytes row)
{
    while (late->matched < late->tail.size) {
        const char *line = late->tail.bytes + late->matched;
        size_t left = late->tail.size - late->matched;
        if (row.size < left && line[row.size] == '\n' && memcmp(line, row.bytes, row.size) == 0) {
            late->matched += row.size + 1;
            return true;
        }
        late->matched += (size_t)((const char *)memchr(line, '\n', left) + 1 - line);
    }
    return false;
}

bool rt_late_file_add(RtLateFile *late, RtBytes header, RtBytes row)
{
    if (!late->has_rows && !start_rows(late, header))
        return false;
    if (late->header.failed)
        return rt_io_no_memory(late->io);
    if (header.size != late->header.size ||
        (header.size && memcmp(header.bytes, late->header.bytes, header.size) != 0))
        return rt_io_fail(late->io,
                          "cannot add late rows to %s: they come from files whose headers differ",
                          late->path);
    late->is_unsynced = true;
    if (!was_added(late, row))
        add_line(late, row);
    return !late->pending.failed || rt_io_no_memory(late->io);
}

bool rt_late_file_flush(RtLateFile *late)
{
    RtBytes bytes = {late->pending.bytes, late->pending.size};
    late->pending.size = 0;
    if (!bytes.size || rt_io_write(late->io, late->file, late->path, bytes))
        return true;
    late->io->reader_left = false; /* these rows are lost, which must not pass quietly */
    return false;
}

/* ---- Checkpoints ---- */

static bool is_regular(const RtLateFile *late)
{
    return late->path && S_ISREG(late->status.st_mode);
}

static bool sync_rows(RtLateFile *late)
{
    bool is_first = !late->has_synced;
    late->has_synced = true;
    late->is_unsynced = false;
    return (fdatasync(late->file) == 0 || rt_io_cannot(late->io, "write to", late->path)) &&
           (!is_first || rt_folder_sync_above(late->io, late->path));
}

bool rt_late_file_mark(RtLateFile *late, const char *name, RtBuffer *bookmarks)
{
    if (!rt_late_file_flush(late))
        return false;
    if (!is_regular(late))
        return true;
    int64_t kept = late->matched < late->tail.size ? late->tail_at + (int64_t)late->matched
                                                   : lseek(late->file, 0, SEEK_END);
    rt_add_bookmark(bookmarks, name, (RtFact[]){{KEPT, kept}, {0}});
    return !late->is_unsynced || sync_rows(late);
}

/* A last line with no end is half of a row that is to come again. */
static bool read_tail(RtLateFile *late)
{
    size_t size = (size_t)(late->status.st_size - late->tail_at);
    char *tail = rt_buffer_room(&late->tail, size);
    if (!tail)
        return rt_io_no_memory(late->io);
    FILE *file = fopen(late->path, "re");
    bool is_read = (file && fseeko(file, late->tail_at, SEEK_SET) == 0 &&
                    fread(tail, 1, size, file) == size) ||
                   rt_io_cannot(late->io, "read", late->path);
    if (file)
        fclose(file);
    if (!is_read)
        return false;
    const char *last = memrchr(tail, '\n', size);
    late->tail.size = last ? (size_t)(last + 1 - tail) : 0;
    return late->tail.size == size ||
           ftruncate(late->file, late->tail_at + (int64_t)late->tail.size) == 0 ||
           rt_io_cannot(late->io, "write to", late->path);
}

bool rt_late_file_resume(RtLateFile *late, const char *name)
{
    if (!is_regular(late))
        return true;
    RtWire rest = rt_wire_of(late->io->bookmarks);
    for (RtBookmark bookmark; rt_next_bookmark(&rest, &bookmark);) {
        late->tail_at = rt_bookmark_fact(&bookmark, KEPT, -1);
        if (late->tail_at >= 0 && strcmp(bookmark.name, name) == 0)
            return late->tail_at >= late->status.st_size || read_tail(late);
    }
    return true;
}

void rt_late_file_close(RtLateFile *late)
{
    if (!late->path)
        return;
    rt_late_file_flush(late);
    rt_buffer_free(&late->pending);
    rt_buffer_free(&late->header);
    rt_buffer_free(&late->tail);
    close(late->file);
}
