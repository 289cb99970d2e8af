/* Judges the options that describe a table's records, by Flink's rules. */
#include <stdio.h>

#include "runtime/connectors/records/parts.h"
#include "runtime/connectors/records/records.h"

static const char *const own_keys[] = {
    "format",       "key.fields", "key.fields-prefix", "key.format", "value.fields-include",
    "value.format", NULL,
};

/* The name of Flink's format that a key, with no prefix, is an option of; or NULL. */
static const char *format_of_key(const char *key)
{
    for (const char *const *name = rt_format_names; *name; name++)
        if (rt_begins_with(key, *name) && key[strlen(*name)] == '.')
            return *name;
    return NULL;
}

static const char *without_prefix(const char *key)
{
    return rt_begins_with(key, "key.") || rt_begins_with(key, "value.") ? strchr(key, '.') + 1
                                                                        : key;
}

bool rt_is_record_option(const weir_table *table, const char *key)
{
    (void)table;
    return rt_is_listed(own_keys, key) || without_prefix(key) != key || format_of_key(key);
}

/* ---- Which options there are ---- */

static bool has(const weir_table *table, const char *key)
{
    return rt_option_find(table, key) >= 0;
}

static bool refuse(const weir_table *table, const char *key, const char *message, const char *help,
                   RtOptionProblem *problem)
{
    rt_refuse_key(problem, rt_option_find(table, key), "%s", message);
    return rt_problem_help(problem, "%s", help);
}

static bool require(const weir_table *table, const char *key, RtOptionProblem *problem)
{
    if (has(table, key))
        return true;
    rt_refuse_table(problem, "the table has no '%s' option", key);
    return rt_problem_help(problem, "add '%s' = 'json'", key);
}

static bool check_conflicts(const weir_table *table, bool is_upsert, RtOptionProblem *problem)
{
    if (is_upsert && has(table, "format"))
        return refuse(table, "format", "an upsert table has no option 'format'",
                      "set 'key.format' and 'value.format'", problem);
    if (is_upsert && has(table, "key.fields"))
        return refuse(table, "key.fields", "an upsert table has no option 'key.fields'",
                      "its key is the PRIMARY KEY", problem);
    return !has(table, "format") || !has(table, "value.format") ||
           refuse(table, "value.format", "'format' and 'value.format' cannot go together",
                  "they mean the same, so keep one", problem);
}

static bool check_complete(const weir_table *table, bool is_upsert, RtOptionProblem *problem)
{
    if (is_upsert && !(table->has_key && table->key_count)) {
        rt_refuse_table(problem, "an upsert table needs a PRIMARY KEY");
        return rt_problem_help(problem, "add PRIMARY KEY (column) NOT ENFORCED after the columns");
    }
    if (is_upsert)
        return require(table, "key.format", problem) && require(table, "value.format", problem);
    if (has(table, "key.fields") && !has(table, "key.format"))
        return refuse(table, "key.fields", "'key.fields' needs a 'key.format'",
                      "add 'key.format' = 'json', or 'raw' for one column", problem);
    if (has(table, "key.format") && !has(table, "key.fields"))
        return refuse(table, "key.format", "'key.format' needs 'key.fields'",
                      "name the key's columns, as in 'key.fields' = 'a;b'", problem);
    return has(table, "value.format") || require(table, "format", problem);
}

static bool takes_option(const RtRecordPart *part, const char *key)
{
    /* Without its format, there is no telling a part's keys from misspelt ones. */
    return rt_begins_with(key, part->prefix) &&
           (part->format ? rt_begins_with(key + strlen(part->prefix), part->format->option_prefix)
                         : format_of_key(key + strlen(part->prefix)) != NULL);
}

static bool refuse_stray(const RtRecordParts *parts, int option, RtOptionProblem *problem)
{
    const char *key = parts->table->options[option].key, *bare = without_prefix(key);
    const char *name = format_of_key(bare);
    const RtRecordPart *part = rt_begins_with(key, "key.") ? &parts->key : &parts->value;
    rt_refuse_key(problem, option, "unknown option '%s'", key);
    if (!name)
        problem->choices = own_keys;
    else if (part->format && strcmp(part->format->name, name) == 0)
        rt_problem_help(problem, "with '%sformat', write it as '%s%s'", part->prefix, part->prefix,
                        bare);
    else
        rt_problem_help(problem, "it is for the format '%s', which the %s does not have", name,
                        part->role);
    return false;
}

static bool check_keys(const RtRecordParts *parts, RtTableUse use, RtOptionProblem *problem)
{
    const weir_table *table = parts->table;
    bool may_have_key = use == RT_TABLE_DECLARED || parts->key.format;
    for (int i = 0; i < (int)table->option_count; i++) {
        const char *key = table->options[i].key;
        bool may_be_taken = !parts->value.format && format_of_key(without_prefix(key));
        if (rt_is_record_option(table, key) && !rt_is_listed(own_keys, key) && !may_be_taken &&
            !takes_option(&parts->value, key) && !(may_have_key && takes_option(&parts->key, key)))
            return refuse_stray(parts, i, problem);
    }
    return true;
}

/* ---- A part ---- */

/* Gives each of the format's keys that a text quotes the prefix that it must have here. */
static void restore_prefix(const RtRecordPart *part, char *text, size_t capacity)
{
    size_t size = strlen(part->prefix);
    for (char *at = text; (at = strchr(at, '\'')) && strlen(text) + size < capacity;) {
        if (!rt_begins_with(++at, part->format->option_prefix))
            continue;
        memmove(at + size, at, strlen(at) + 1);
        memcpy(at, part->prefix, size);
    }
}

/* Turns a problem with a part into one with the whole table. Returns false. */
static bool restate(const RtRecordPart *part, RtOptionProblem *problem)
{
    if (problem->option >= 0)
        problem->option = part->options[problem->option];
    if (!part->format || !*part->prefix)
        return false;
    restore_prefix(part, problem->message, sizeof problem->message);
    restore_prefix(part, problem->help, sizeof problem->help);
    if (problem->choices && !problem->in_value)
        problem->choices_prefix = part->prefix;
    return false;
}

static bool check_no_file_keys(const RtRecordPart *part, RtOptionProblem *problem)
{
    const RtMessageKind *kind = part->format->messages;
    int stated = (int)part->table.option_count - (kind->implied.key != NULL);
    for (int i = 0; kind->file_keys && i < stated; i++)
        if (rt_is_listed(kind->file_keys, part->table.options[i].key))
            return rt_refuse_key(problem, i, "'%s' is for files, and not for messages",
                                 part->table.options[i].key);
    return true;
}

static bool check_format(const RtRecordPart *part, RtTableUse use, RtOptionProblem *problem)
{
    const RtFormat *format = part->format;
    const weir_table *table = &part->table;
    if (!format)
        return !table->option_count || (use == RT_TABLE_DECLARED && rt_names_known_format(table)) ||
               rt_format_check(NULL, table, problem);
    if (!format->messages)
        return rt_refuse_value(problem, 0, "the format '%s' is for files", format->name);
    if (!check_no_file_keys(part, problem) || !format->check(table, problem))
        return false;
    if (use != RT_TABLE_DECLARED && !table->field_count && format->needs_a_column)
        return rt_refuse_value(problem, 0, "the format '%s' needs a column, and the %s has none",
                               format->name, part->role);
    return use == RT_TABLE_DECLARED || !format->check_use ||
           format->check_use(table, use == RT_TABLE_WRITTEN, problem);
}

static bool check_part(const RtRecordPart *part, bool may_hold_changes, RtTableUse use,
                       RtOptionProblem *problem)
{
    if (part->format && part->format->holds_changes && !may_hold_changes)
        return rt_refuse_value(problem, *part->options,
                               "the format '%s' holds changes, and this table's %ss must be rows",
                               part->format->name, part->role);
    return check_format(part, use, problem) || restate(part, problem);
}

/* ---- Columns ---- */

static bool check_metadata(const RtRecordParts *parts, RtOptionProblem *problem)
{
    const RtFormat *format = parts->value.format;
    for (uint32_t i = 0; format && i < parts->table->field_count; i++) {
        const char *key = parts->table->fields[i].metadata;
        if (key && rt_begins_with(key, "value.") && rt_message_metadata(format->messages, key) < 0)
            return rt_refuse_value(problem, *parts->value.options,
                                   "the format '%s' has no metadata '%s'", format->name, key);
    }
    return true;
}

static bool check_primary_key(const RtRecordParts *parts, RtOptionProblem *problem)
{
    const RtFormat *format = parts->value.format;
    if (parts->is_upsert || !parts->table->has_key || !format || format->holds_changes)
        return true;
    rt_refuse_value(problem, *parts->value.options,
                    "the format '%s' only inserts rows, so it cannot keep to a PRIMARY KEY",
                    format->name);
    return rt_problem_help(problem,
                           "for the last row of each key, use 'connector' = 'upsert-kafka'");
}

bool rt_records_check(const weir_table *table, bool is_upsert, RtTableUse use,
                      RtOptionProblem *problem)
{
    RtMemory memory = {0};
    RtRecordParts parts = {0};
    bool fits = check_conflicts(table, is_upsert, problem) &&
                (use == RT_TABLE_DECLARED || check_complete(table, is_upsert, problem)) &&
                rt_record_parts_divide(&parts, &memory, table, is_upsert, problem) &&
                check_keys(&parts, use, problem) && check_part(&parts.key, false, use, problem) &&
                check_part(&parts.value, !is_upsert, use, problem) &&
                check_metadata(&parts, problem) &&
                (use == RT_TABLE_DECLARED || check_primary_key(&parts, problem));
    rt_record_parts_close(&parts);
    return fits;
}
