#include "runtime/formats/json/options.h"

#include <stdio.h>

#define SHARED_KEYS(prefix)                                                                       \
    prefix "ignore-parse-errors", prefix "timestamp-format.standard", prefix "map-null-key.mode", \
        prefix "map-null-key.literal", prefix "encode.decimal-as-plain-number",                   \
        prefix "encode.ignore-null-fields", prefix "decode.json-parser.enabled"

const char *const rt_json_keys[] = {SHARED_KEYS("json."), "json.fail-on-missing-field",
                                    "json.lossless", NULL};
const char *const rt_debezium_json_keys[] = {SHARED_KEYS("debezium-json."),
                                             "debezium-json.schema-include", NULL};

typedef struct {
    const weir_table *table;
    const char *prefix;
    RtOptionProblem *problem;
    char key[64];
} Reading;

static const char *key_of(Reading *r, const char *name)
{
    snprintf(r->key, sizeof r->key, "%s%s", r->prefix, name);
    return r->key;
}

static bool read_boolean(Reading *r, const char *name, bool *value)
{
    return rt_option_boolean(r->table, key_of(r, name), value, r->problem);
}

bool rt_json_read_options(const weir_table *table, RtJsonOptions *options, RtOptionProblem *problem)
{
    static const char *const standards[] = {"SQL", "ISO-8601", NULL};
    static const char *const null_key_modes[] = {"FAIL", "DROP", "LITERAL", NULL};
    bool debezium = strcmp(rt_option_text(table, "format"), "json") != 0;
    Reading r = {table, debezium ? "debezium-json." : "json.", problem};
    RtOptionKeys keys = {.prefix = r.prefix,
                         .known = debezium ? rt_debezium_json_keys : rt_json_keys};
    int standard = 0;
    int null_key_mode = 0;
    bool without_effect = false;
    *options = (RtJsonOptions){.debezium = debezium};
    if (!rt_option_check_keys(table, &keys, problem) ||
        !read_boolean(&r, "schema-include", &options->schema_include) ||
        !read_boolean(&r, "ignore-parse-errors", &options->ignore_parse_errors) ||
        !read_boolean(&r, "fail-on-missing-field", &options->fail_on_missing_field) ||
        !read_boolean(&r, "lossless", &options->lossless) ||
        !read_boolean(&r, "encode.ignore-null-fields", &options->ignore_null_fields) ||
        !read_boolean(&r, "encode.decimal-as-plain-number", &without_effect) ||
        !read_boolean(&r, "decode.json-parser.enabled", &without_effect) ||
        !rt_option_choice(table, key_of(&r, "timestamp-format.standard"), standards, &standard,
                          problem) ||
        !rt_option_choice(table, key_of(&r, "map-null-key.mode"), null_key_modes, &null_key_mode,
                          problem))
        return false;
    options->iso_8601 = standard;
    options->null_key_mode = (RtNullKeyMode)null_key_mode;
    const char *literal = rt_option_text(table, key_of(&r, "map-null-key.literal"));
    options->null_key_literal = literal ? literal : "null";
    if (!options->ignore_parse_errors || !options->fail_on_missing_field)
        return true;
    return rt_refuse_key(problem, rt_option_find(table, key_of(&r, "fail-on-missing-field")),
                         "'%s' and 'json.ignore-parse-errors' cannot both be true", r.key);
}
