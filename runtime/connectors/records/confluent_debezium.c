/* The format 'debezium-avro-confluent': 'avro-confluent', where a datum is a change to a row. */
#include "runtime/connectors/columns.h"
#include "runtime/connectors/records/confluent.h"
#include "runtime/connectors/records/parts.h"
#include "runtime/connectors/records/registry_settings.h"
#include "runtime/formats/avro/problems.h"
#include "runtime/formats/debezium.h"
#include "runtime/values/nested.h"

enum { BEFORE, AFTER, OP, ENVELOPE_FIELDS };

static bool wrap(RtArena *arena, weir_table *table)
{
    weir_type row = {WEIR_ROW, .nullable = true, .member_count = table->field_count,
                     .members = table->fields};
    const weir_field fields[] = {
        {"before", row}, {"after", row}, {"op", {WEIR_STRING, .nullable = true}}};
    table->fields = rt_arena_copy(arena, fields, sizeof fields);
    table->field_count = ENVELOPE_FIELDS;
    return table->fields;
}

/* ---- Reading ---- */

typedef struct {
    RtAvroMessageDecoder avro;
    RtColumns room;
    size_t count;
    uint32_t origins[RT_MESSAGE_ROWS];
    uint8_t changes[RT_MESSAGE_ROWS];
} Decoder;

static const weir_text *cell(const Decoder *d, int field, size_t row)
{
    const weir_column *column = &d->avro.base.batch.columns[field];
    return rt_column_is_null(column, row) ? NULL : (const weir_text *)column->values + row;
}

static void add_image(Decoder *d, const weir_text *image, weir_change change, uint32_t origin)
{
    RtElements rest = rt_elements(rt_span_of(image));
    for (uint32_t i = 0; i < d->room.count; i++) {
        RtElement element = rt_take_element(&rest);
        RtValue value = rt_element_value(&d->room.fields[i].type, element);
        if (!d->room.fields[i].unused)
            rt_columns_put(&d->room, i, d->count, element.begin ? &value : NULL);
    }
    d->origins[d->count] = origin;
    d->changes[d->count++] = (uint8_t)change;
}

static bool add_change(Decoder *d, size_t row)
{
    RtMessageDecoder *decoder = &d->avro.base;
    const weir_text *before = cell(d, BEFORE, row), *after = cell(d, AFTER, row),
                    *op = cell(d, OP, row);
    RtDebeziumChange change = rt_debezium_change(op ? rt_span_of(op) : (RtSpan){0}, before, after);
    if (change.problem) {
        decoder->taken = decoder->origins[row];
        return rt_avro_fail(&decoder->failure, WEIR_BAD_DATA, "%s%s", change.problem, change.help);
    }
    if (change.retracts)
        add_image(d, before, change.inserts ? WEIR_UPDATE_BEFORE : WEIR_DELETE,
                  decoder->origins[row]);
    if (change.inserts)
        add_image(d, after, change.retracts ? WEIR_UPDATE_AFTER : WEIR_INSERT,
                  decoder->origins[row]);
    return true;
}

static void decode(RtMessageDecoder *decoder, RtMessages messages)
{
    Decoder *d = (Decoder *)decoder;
    RtBytes present[RT_MESSAGE_ROWS / 2]; /* an empty message is a tombstone too */
    size_t count = messages.count < RT_MESSAGE_ROWS / 2 ? messages.count : RT_MESSAGE_ROWS / 2;
    for (size_t i = 0; i < count; i++)
        present[i] = rt_message(messages, i).size ? rt_message(messages, i) : (RtBytes){0};
    rt_confluent_decode(decoder, (RtMessages){present, 1, count});
    d->count = 0;
    for (size_t row = 0; row < decoder->batch.rows && add_change(d, row);)
        row++;
    memcpy(decoder->origins, d->origins, d->count * sizeof *d->origins);
    decoder->batch = (weir_batch){d->room.columns, d->count, d->changes};
}

static bool start(RtMessageDecoder *decoder)
{
    const RtRecordPart *part = (RtRecordPart *)decoder->host;
    return rt_confluent_start(decoder) &&
           rt_columns_open(&((Decoder *)decoder)->room, part->io, part->table.fields,
                           part->table.field_count);
}

static void close_decoder(RtMessageDecoder *decoder)
{
    rt_columns_close(&((Decoder *)decoder)->room);
    rt_avro_close_messages(decoder);
}

/* ---- Writing. As in Flink, an update is a delete and then an insert. ---- */

typedef struct {
    RtEncoder base;
    RtEncoder *datums;
    size_t header_size;
    RtArena arena;
} Encoder;

static RtOutcome pack_row(Encoder *e, const weir_batch *batch, size_t row, weir_text *image)
{
    const weir_table *table = e->base.table;
    RtBuilder out;
    rt_arena_reset(&e->arena);
    rt_build_begin(&out, &e->arena);
    for (uint32_t i = 0; i < table->field_count; i++) {
        const weir_column *column = &batch->columns[i];
        const weir_type *type = &table->fields[i].type;
        rt_build_value(&out, type,
                       rt_column_is_null(column, row) ? NULL : rt_column_value(column, *type, row));
    }
    return rt_build_finish(&out, &e->datums->table->fields->type, image);
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    Encoder *e = (Encoder *)encoder;
    bool retracts = batch->changes && weir_is_retraction(batch->changes[row]), inserts = !retracts;
    weir_text image, op = weir_text_of(retracts ? "d" : "c", 1);
    RtOutcome outcome = pack_row(e, batch, row, &image);
    if (outcome != RT_OK) {
        encoder->out.failed = outcome == RT_NO_MEMORY;
        strcpy(encoder->refusal, "the row is too long");
        return;
    }
    weir_column columns[] = {{&image, &inserts}, {&image, &retracts}, {&op}};
    RtBuffer *message = &e->datums->out;
    message->size = e->header_size;
    if (rt_encode_row(e->datums, &(weir_batch){columns, 1}, 0) == WEIR_OK)
        rt_buffer_add(&encoder->out, message->bytes, message->size);
    encoder->out.failed |= message->failed;
    memcpy(encoder->refusal, e->datums->refusal, sizeof encoder->refusal);
}

static void close_encoder(RtEncoder *encoder)
{
    rt_encoder_close(((Encoder *)encoder)->datums);
    rt_arena_free(&((Encoder *)encoder)->arena);
}

static RtEncoder *open_encoder(RtMessageHost *host, RtRemark *failure)
{
    static const RtEncoderKind kind = {sizeof(Encoder), .row = add_row, .close = close_encoder};
    Encoder *e = (Encoder *)rt_encoder_open(host->memory, &kind, host->table, false);
    if (!e)
        return NULL;
    e->arena.memory = host->memory;
    e->datums = rt_confluent_open_encoder(host, failure);
    if (!e->datums) {
        rt_encoder_close(&e->base);
        return NULL;
    }
    e->header_size = e->datums->out.size;
    return &e->base;
}

/* ---- The format ---- */

static const RtConfluentDialect dialect = {&rt_debezium_avro_confluent_format, wrap};

static bool check(const weir_table *table, RtOptionProblem *problem)
{
    return rt_confluent_check(&dialect, table, problem);
}

static bool check_use(const weir_table *table, bool written, RtOptionProblem *problem)
{
    return rt_confluent_check_use(&dialect, table, written, problem);
}

static bool share(RtMessageHost *host, RtRemark *failure)
{
    return rt_confluent_share(&dialect, host, failure);
}

const RtFormat rt_debezium_avro_confluent_format = {
    .name = "debezium-avro-confluent",
    .option_prefix = "debezium-avro-confluent.",
    .option_keys = (const char *const[]){RT_REGISTRY_KEYS("debezium-avro-confluent."), NULL},
    .holds_changes = true,
    .is_binary = true,
    .check = check,
    .check_use = check_use,
    .messages =
        &(const RtMessageKind){
            .size = sizeof(Decoder),
            .start = start,
            .close = close_decoder,
            .decode = decode,
            .share = share,
            .unshare = rt_confluent_unshare,
            .open_encoder = open_encoder,
        },
};
