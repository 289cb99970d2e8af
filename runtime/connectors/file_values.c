#include "runtime/connectors/file_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime/connectors/file_list.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/stored.h"
#include "runtime/values/spelling.h"
#include "runtime/values/type.h"
#include "runtime/values/utf8.h"

enum { PATH, NAME, SIZE, MODIFICATION_TIME, KEY_COUNT };

const weir_field rt_file_metadata[KEY_COUNT + 1] = {
    [PATH] = {"file.path", {WEIR_STRING}},
    [NAME] = {"file.name", {WEIR_STRING}},
    [SIZE] = {"file.size", {WEIR_BIGINT}},
    [MODIFICATION_TIME] = {"file.modification-time", {WEIR_TIMESTAMP_LTZ, 3}},
};

typedef struct {
    RtIo *io;
    RtFileValues *values;
    const RtFileReader *file;
    const char *path; /* absolute, and in the storage */
} Finder;

static bool set_value(const Finder *finder, uint32_t column, const void *value, size_t size)
{
    finder->values->values[column] = rt_arena_copy(&finder->values->storage, value, size);
    return finder->values->values[column] || rt_io_no_memory(finder->io);
}

static bool set_text(const Finder *finder, uint32_t column, RtSpan span)
{
    const weir_field *field = &finder->values->table->fields[column];
    weir_text text = rt_text_of_span(span);
    if (field->type.kind == WEIR_STRING && !rt_is_utf8(span))
        return rt_io_fail(finder->io, "%s: the path is not UTF-8, so it cannot fill column %s",
                          finder->file->name, field->name);
    return set_value(finder, column, &text, sizeof text);
}

static bool find_metadata(const Finder *finder, uint32_t column, const char *key)
{
    const struct stat *status = &finder->file->status;
    const char *end = strchr(finder->path, '\0');
    if (!strcmp(key, rt_file_metadata[PATH].name))
        return set_text(finder, column, (RtSpan){finder->path, end});
    if (!strcmp(key, rt_file_metadata[NAME].name))
        return set_text(finder, column, (RtSpan){basename(finder->path), end});
    int64_t number = !strcmp(key, rt_file_metadata[SIZE].name)
                         ? status->st_size
                         : rt_milliseconds_of(status->st_mtim);
    return set_value(finder, column, &number, sizeof number);
}

/* ---- Partitions ---- */

/* Turns each %XX into its byte. `out` has room for all of the text. */
static RtSpan unescape(const char *at, const char *end, char *out)
{
    size_t size = 0;
    for (; at < end; at++) {
        bool is_escape = *at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
        out[size++] = (char)(is_escape ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    return (RtSpan){out, out + size};
}

/* The value of the innermost folder that is called NAME=VALUE. `begin` is NULL if there is none. */
static RtSpan find_folder(const char *path, const char *name,
                          int (*compare)(const char *, const char *, size_t), char *room)
{
    RtSpan value = {0};
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals)
            continue;
        char key[PATH_MAX];
        size_t size = rt_span_size(unescape(path, equals, key));
        if (size == strlen(name) && compare(key, name, size) == 0)
            value = unescape(equals + 1, end, room);
    }
    return value;
}

/* Flink writes a DATE as a number of days. Five digits, from 1997 to 2243, can be taken neither for
 * a year nor for a date without its dashes. */
static bool parse_day_number(const weir_type *type, RtSpan text, void *value)
{
    size_t size = rt_span_size(text);
    return type->kind == WEIR_DATE && size == 5 && *text.begin >= '1' &&
           rt_parse_value(&(weir_type){WEIR_INT}, RT_READ_AS_FIELD, text.begin, size, value) ==
               RT_OK;
}

static bool find_partition(const Finder *finder, uint32_t column)
{
    const weir_table *table = finder->values->table;
    const weir_field *field = &table->fields[column];
    char *room = rt_arena_allocate(&finder->values->storage, strlen(finder->path));
    if (!room)
        return rt_io_no_memory(finder->io);
    RtSpan text = find_folder(finder->path, field->name, strncmp, room);
    if (!text.begin) /* Hive puts names in lower case */
        text = find_folder(finder->path, field->name, strncasecmp, room);
    if (!text.begin)
        return rt_io_fail(finder->io,
                          "%s: the table is partitioned by %s, but the file is in no "
                          "folder called %s=VALUE",
                          finder->file->name, field->name, field->name);
    size_t size = rt_span_size(text);
    const char *null_name = rt_default_partition(table);
    bool is_null = size == strlen(null_name) && memcmp(text.begin, null_name, size) == 0;
    if (is_null && field->type.nullable)
        return true;
    if (rt_type_is_view(field->type)) /* an empty text is written as a NULL is */
        return set_text(finder, column, is_null ? (RtSpan){room, room} : text);
    weir_int128 value = 0;
    char type[RT_SPELLING_MAX];
    if (parse_day_number(&field->type, text, &value) ||
        rt_parse_value(&field->type, RT_READ_AS_FIELD, text.begin, size, &value) == RT_OK)
        return set_value(finder, column, &value, sizeof value);
    return rt_io_fail(finder->io, "%s: cannot read '%.*s' as %s, for partition column %s",
                      finder->file->name, (int)size, text.begin, rt_spell_type(&field->type, type),
                      field->name);
}

/* ---- Batches ---- */

static const char *keep_path(RtArena *storage, RtIo *io, const char *path)
{
    if (strcmp(path, "-") == 0)
        return path;
    char *absolute = rt_absolute_path(io, path);
    const char *kept = absolute ? rt_arena_copy(storage, absolute, strlen(absolute) + 1) : NULL;
    free(absolute);
    return kept;
}

bool rt_file_values_open(RtFileValues *values, const weir_table *table, const char *path,
                         const RtFileReader *file)
{
    RtArena *storage = &values->storage;
    uint32_t count = table->field_count;
    *values = (RtFileValues){table, {.memory = &file->io->memory}};
    values->values = (const void **)rt_arena_allocate(storage, count * sizeof(void *));
    values->columns = rt_arena_allocate(storage, count * sizeof(weir_column));
    weir_field *fields = rt_arena_copy(storage, table->fields, count * sizeof *fields);
    Finder finder = {file->io, values, file, keep_path(storage, file->io, path)};
    if (!values->values || !values->columns || !fields || !finder.path)
        return rt_io_no_memory(file->io);
    for (uint32_t i = 0; i < count; i++) {
        values->values[i] = NULL;
        fields[i].unused |= rt_column_is_stored(table, i);
        if (!fields[i].unused &&
            !(fields[i].metadata ? find_metadata(&finder, i, fields[i].metadata)
                                 : find_partition(&finder, i)))
            return false;
    }
    return rt_columns_open(&values->room, file->io, fields, count);
}

void rt_file_values_close(RtFileValues *values)
{
    rt_columns_close(&values->room);
    rt_arena_free(&values->storage);
}

void rt_file_values_add(RtFileValues *values, weir_batch *batch)
{
    const weir_column *stored = batch->columns;
    for (uint32_t i = 0; i < values->table->field_count; i++) {
        for (size_t row = values->filled; !values->room.fields[i].unused && row < batch->rows;
             row++)
            rt_columns_put(&values->room, i, row, values->values[i]);
        weir_column own = values->room.columns[i];
        own.nulls = values->values[i] ? NULL : own.nulls;
        values->columns[i] = rt_column_is_stored(values->table, i) ? *stored++ : own;
    }
    values->filled = batch->rows > values->filled ? batch->rows : values->filled;
    batch->columns = values->columns;
}
