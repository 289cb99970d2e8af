/* Writes an object a line: a row or, in Debezium's format, a change to one. */
#include "runtime/formats/encoder.h"

#include <stdio.h>

#include "runtime/formats/json/write.h"

typedef struct {
    RtEncoder base;
    RtArena arena; /* holds the form */
    RtJsonForm *form;
    RtJsonOptions options;
    bool has_options;
} JsonEncoder;

static void start(RtEncoder *encoder)
{
    JsonEncoder *json = (JsonEncoder *)encoder;
    const weir_table *table = encoder->table;
    json->arena.memory = encoder->out.memory;
    json->form =
        rt_json_form(&json->arena, &(weir_type){WEIR_ROW, .member_count = table->field_count,
                                                .members = table->fields});
    encoder->out.failed = !json->form;
}

static void start_table(RtEncoder *encoder)
{
    JsonEncoder *json = (JsonEncoder *)encoder;
    json->has_options = rt_json_read_options(encoder->table, &json->options, &(RtOptionProblem){0});
    start(encoder);
}

static void add_fields(JsonEncoder *json, const weir_batch *batch, size_t row, bool first)
{
    RtEncoder *encoder = &json->base;
    const weir_field *refused =
        rt_json_write_fields(&encoder->out, json->has_options ? &json->options : NULL, json->form,
                             batch->columns, row, first);
    if (refused)
        snprintf(encoder->refusal, sizeof encoder->refusal,
                 "column %s holds a map with a NULL key; set '%sjson.map-null-key.mode' to "
                 "'DROP' or 'LITERAL'",
                 refused->name, json->options.debezium ? "debezium-" : "");
}

/* As in Flink, an update is written as a delete and then an insert. */
static void add_change(JsonEncoder *json, const weir_batch *batch, size_t row)
{
    bool retracts = batch->changes && weir_is_retraction(batch->changes[row]);
    RtBuffer *out = &json->base.out;
    rt_buffer_add_string(out, retracts ? "{\"before\":{" : "{\"before\":null,\"after\":{");
    add_fields(json, batch, row, true);
    rt_buffer_add_string(out, retracts ? "},\"after\":null,\"op\":\"d\"}" : "},\"op\":\"c\"}");
    rt_end_line(&json->base, out);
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
    add_fields(json, batch, row, !encoder->changelog);
    rt_buffer_add_byte(out, '}');
    rt_end_line(encoder, out);
}

static void close_encoder(RtEncoder *encoder)
{
    rt_arena_free(&((JsonEncoder *)encoder)->arena);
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
