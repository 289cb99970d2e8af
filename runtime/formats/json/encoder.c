/* Writes an object a line: a row or, in Debezium's format, a change to one. */
#include "runtime/formats/encoder.h"

#include <stdio.h>

#include "runtime/formats/json/write.h"

typedef struct {
    RtEncoder base;
    RtBuffer keys; /* for each field, its name and a colon as they are written, and a terminator */
    RtJsonOptions options;
    bool has_options;
} JsonEncoder;

static void start(RtEncoder *encoder)
{
    RtBuffer *keys = &((JsonEncoder *)encoder)->keys;
    keys->memory = encoder->out.memory;
    for (uint32_t i = 0; i < encoder->table->field_count; i++) {
        const char *name = encoder->table->fields[i].name;
        rt_json_write_string(keys, name, strlen(name));
        rt_buffer_add(keys, ":", sizeof ":");
    }
    encoder->out.failed = keys->failed;
}

static void start_table(RtEncoder *encoder)
{
    JsonEncoder *json = (JsonEncoder *)encoder;
    json->has_options = rt_json_read_options(encoder->table, &json->options, &(RtOptionProblem){0});
    start(encoder);
}

static void add_fields(JsonEncoder *json, const weir_batch *batch, size_t row)
{
    RtEncoder *encoder = &json->base;
    const RtJsonOptions *options = json->has_options ? &json->options : NULL;
    const char *key = json->keys.bytes;
    for (uint32_t i = 0; i < encoder->table->field_count; i++) {
        const weir_field *field = &encoder->table->fields[i];
        const weir_column *column = &batch->columns[i];
        const void *value =
            rt_column_is_null(column, row) ? NULL : rt_column_value(column, field->type, row);
        size_t key_size = strlen(key);
        key += key_size + 1;
        if (!value && json->options.ignore_null_fields)
            continue;
        rt_json_separate(&encoder->out);
        rt_buffer_add(&encoder->out, key - key_size - 1, key_size);
        if (!rt_json_write_value(&encoder->out, options, &field->type, value))
            snprintf(encoder->refusal, sizeof encoder->refusal,
                     "column %s holds a map with a NULL key; set '%sjson.map-null-key.mode' to "
                     "'DROP' or 'LITERAL'",
                     field->name, json->options.debezium ? "debezium-" : "");
    }
}

/* As in Flink, an update is written as a delete and then an insert. */
static void add_change(JsonEncoder *json, const weir_batch *batch, size_t row)
{
    bool retracts = batch->changes && weir_is_retraction(batch->changes[row]);
    RtBuffer *out = &json->base.out;
    rt_buffer_add_string(out, retracts ? "{\"before\":{" : "{\"before\":null,\"after\":{");
    add_fields(json, batch, row);
    rt_buffer_add_string(out, retracts ? "},\"after\":null,\"op\":\"d\"}\n" : "},\"op\":\"c\"}\n");
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    JsonEncoder *json = (JsonEncoder *)encoder;
    RtBuffer *out = &encoder->out;
    if (json->options.debezium) {
        add_change(json, batch, row);
        return;
    }
    rt_buffer_add_byte(out, '{');
    if (encoder->changelog) {
        rt_buffer_add_string(out, "\"" RT_CHANGE_COLUMN "\":\"");
        rt_buffer_add_string(out, rt_spell_change(batch, row));
        rt_buffer_add_byte(out, '"');
    }
    add_fields(json, batch, row);
    rt_buffer_add_string(out, "}\n");
}

static void close_encoder(RtEncoder *encoder)
{
    rt_buffer_free(&((JsonEncoder *)encoder)->keys);
}

const RtEncoderKind rt_json_encoder = {
    .size = sizeof(JsonEncoder),
    .start = start,
    .row = add_row,
    .close = close_encoder,
};

const RtEncoderKind rt_json_table_encoder = {
    .size = sizeof(JsonEncoder),
    .start = start_table,
    .row = add_row,
    .close = close_encoder,
};
