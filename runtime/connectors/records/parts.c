#include "runtime/connectors/records/parts.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/values/span.h"

#define KEY_FIELDS "key.fields"
#define KEY_PREFIX "key.fields-prefix"
#define FIELDS_INCLUDE "value.fields-include"

enum { MAX_REMARKS = 4 };

/* ---- Options ---- */

static void add_option(RtRecordPart *part, weir_option option, int place)
{
    part->options[part->table.option_count] = place;
    ((weir_option *)part->table.options)[part->table.option_count++] = option;
}

static void take_options(RtRecordPart *part, const weir_table *table, const char *format_key)
{
    int named = rt_option_find(table, format_key);
    if (named < 0)
        return;
    add_option(part, (weir_option){"format", table->options[named].value}, named);
    part->format = rt_format_of(&part->table);
    if (!part->format)
        return;
    size_t skip = strlen(part->prefix);
    for (int i = 0; i < (int)table->option_count; i++) {
        weir_option option = table->options[i];
        if (rt_begins_with(option.key, part->prefix) &&
            rt_begins_with(option.key + skip, part->format->option_prefix))
            add_option(part, (weir_option){option.key + skip, option.value}, i);
    }
    if (part->format->messages && part->format->messages->implied.key)
        add_option(part, part->format->messages->implied, named);
}

static bool begin_part(RtRecordParts *parts, RtRecordPart *part, const char *format_key)
{
    const weir_table *table = parts->table;
    RtArena *arena = &parts->arena;
    size_t fields = table->field_count + 1, options = table->option_count + 1;
    part->table = (weir_table){table->name, rt_arena_allocate(arena, fields * sizeof(weir_field)),
                               rt_arena_allocate(arena, options * sizeof(weir_option))};
    part->columns = rt_arena_allocate(arena, fields * sizeof *part->columns);
    part->options = rt_arena_allocate(arena, options * sizeof *part->options);
    if (!part->table.fields || !part->table.options || !part->columns || !part->options)
        return false;
    take_options(part, table, format_key);
    return true;
}

/* ---- Columns ---- */

static weir_field *add_column(RtRecordPart *part, const weir_table *table, uint32_t column)
{
    weir_field *field = (weir_field *)part->table.fields + part->table.field_count;
    part->columns[part->table.field_count++] = column;
    *field = table->fields[column];
    return field;
}

static bool has_column(const RtRecordPart *part, uint32_t column)
{
    for (uint32_t i = 0; i < part->table.field_count; i++)
        if (part->columns[i] == column)
            return true;
    return false;
}

static bool add_key_column(RtRecordParts *parts, uint32_t column, RtOptionProblem *problem)
{
    const weir_table *table = parts->table;
    const char *name = table->fields[column].name, *prefix = rt_option_text(table, KEY_PREFIX);
    if (has_column(&parts->key, column))
        return rt_refuse_value(problem, rt_option_find(table, KEY_FIELDS),
                               "the key has column %s twice", name);
    if (prefix && !rt_begins_with(name, prefix))
        return rt_refuse_value(problem, rt_option_find(table, KEY_PREFIX),
                               "column %s is in the key, but does not begin with '%s'", name,
                               prefix);
    weir_field *field = add_column(&parts->key, table, column);
    field->name += prefix ? strlen(prefix) : 0;
    field->unused |= parts->value_has_key && !parts->is_upsert;
    return true;
}

static bool add_named_key_column(RtRecordParts *parts, RtSpan name, RtOptionProblem *problem)
{
    const weir_table *table = parts->table;
    while (name.begin < name.end && *name.begin == ' ')
        name.begin++;
    while (name.begin < name.end && name.end[-1] == ' ')
        name.end--;
    size_t size = rt_span_size(name);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_field *field = &table->fields[i];
        if (!field->metadata && !strncmp(field->name, name.begin, size) && !field->name[size])
            return add_key_column(parts, i, problem);
    }
    rt_refuse_value(problem, rt_option_find(table, KEY_FIELDS),
                    "the table has no physical column '%.*s'", (int)size, name.begin);
    return memchr(name.begin, ',', size) &&
           rt_problem_help(problem, "put ; between the names, as in 'a;b'");
}

static bool add_key_columns(RtRecordParts *parts, RtOptionProblem *problem)
{
    const weir_table *table = parts->table;
    for (uint32_t i = 0; parts->is_upsert && table->has_key && i < table->key_count; i++)
        if (!add_key_column(parts, table->key[i], problem))
            return false;
    const char *rest = parts->is_upsert ? NULL : rt_option_text(table, KEY_FIELDS);
    for (const char *end = NULL; rest; rest = *end && end[1] ? end + 1 : NULL) {
        end = strchrnul(rest, ';');
        if (!add_named_key_column(parts, (RtSpan){rest, end}, problem))
            return false;
    }
    return true;
}

static bool divide_columns(RtRecordParts *parts, RtOptionProblem *problem)
{
    static const char *const strategies[] = {"ALL", "EXCEPT_KEY", NULL};
    const weir_table *table = parts->table;
    const char *prefix = rt_option_text(table, KEY_PREFIX);
    int strategy = 0;
    if (!rt_option_choice(table, FIELDS_INCLUDE, strategies, &strategy, problem))
        return false;
    parts->value_has_key = strategy == 0;
    if (prefix && *prefix && parts->value_has_key) {
        rt_refuse_key(problem, rt_option_find(table, KEY_PREFIX),
                      "the key's columns cannot have a prefix while the value holds them too");
        return rt_problem_help(problem, "set '" FIELDS_INCLUDE "' = 'EXCEPT_KEY'");
    }
    if (!add_key_columns(parts, problem))
        return false;
    for (uint32_t i = 0; i < table->field_count; i++)
        if (!table->fields[i].metadata && (parts->value_has_key || !has_column(&parts->key, i)))
            add_column(&parts->value, table, i);
    return true;
}

bool rt_record_parts_divide(RtRecordParts *parts, RtMemory *memory, const weir_table *table,
                            bool is_upsert, RtOptionProblem *problem)
{
    bool is_prefixed = !rt_option_text(table, "format");
    *parts = (RtRecordParts){{memory},
                             table,
                             is_upsert,
                             .key = {.role = "key", .prefix = "key."},
                             .value = {.role = "value", .prefix = is_prefixed ? "value." : ""}};
    if (!begin_part(parts, &parts->key, "key.format") ||
        !begin_part(parts, &parts->value, is_prefixed ? "value.format" : "format"))
        return rt_refuse_table(problem, "out of memory");
    return divide_columns(parts, problem);
}

/* ---- Hosts ---- */

/* A job may never end, so its first few remarks are told at once. Each reader may make the same. */
static void tell(void *host, const RtRemark *remark)
{
    RtRecordPart *part = host;
    if (part->remarks == MAX_REMARKS)
        return;
    uint64_t hash = XXH3_64bits(remark->message, strlen(remark->message));
    if (hash == part->last_remark)
        return;
    part->last_remark = hash;
    part->remarks++;
    rt_io_warn(part->io, part->table.name, "in a %s: %s", part->role, remark->message);
}

bool rt_record_part_fail(const RtRecordPart *part, const RtRemark *failure)
{
    if (failure->status == WEIR_NO_MEMORY)
        return rt_io_no_memory(part->io);
    return rt_io_fail(part->io, "table %s: %s", part->table.name, failure->message);
}

static bool open_part(RtRecordPart *part, RtIo *io, const char *topic)
{
    RtRemark failure = {0};
    part->host = (RtMessageHost){&io->memory, &part->table, .tell = tell};
    part->io = io;
    part->topic = topic;
    return !part->format || !part->format->messages->share ||
           part->format->messages->share(&part->host, &failure) ||
           rt_record_part_fail(part, &failure);
}

bool rt_record_parts_open(RtRecordParts *parts, RtIo *io, const weir_table *table, bool is_upsert,
                          const char *topic)
{
    RtOptionProblem problem;
    if (!rt_record_parts_divide(parts, &io->memory, table, is_upsert, &problem))
        return rt_io_fail(io, "%s", problem.message);
    if (!open_part(&parts->key, io, topic) || !open_part(&parts->value, io, topic))
        return false;
    parts->value.host.has_tombstones = is_upsert;
    return true;
}

static void close_part(RtRecordPart *part)
{
    if (part->host.shared)
        part->format->messages->unshare(&part->host);
}

void rt_record_parts_close(RtRecordParts *parts)
{
    close_part(&parts->key);
    close_part(&parts->value);
    rt_arena_free(&parts->arena);
}
