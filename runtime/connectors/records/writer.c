/* Encodes a row's key and its value. */
#include <stdlib.h>

#include "runtime/connectors/records/parts.h"
#include "runtime/connectors/records/records.h"

typedef struct {
    RtRecordPart *part;
    RtEncoder *encoder; /* NULL if the records have no such part */
    size_t header_size; /* the encoder's output begins with that, and keeps it */
    weir_column *columns;
} PartWriter;

struct RtRecordWriter {
    RtRecordParts parts;
    PartWriter key, value;
};

static bool open_part(PartWriter *writer, RtRecordPart *part)
{
    if (!part->format)
        return true;
    const RtMessageKind *kind = part->format->messages;
    RtRemark failure = {0};
    writer->part = part;
    writer->encoder = kind->open_encoder ? kind->open_encoder(&part->host, &failure)
                                         : rt_encoder_open(part->host.memory, part->format->encoder,
                                                           &part->table, false);
    if (failure.status)
        return rt_record_part_fail(part, &failure);
    writer->columns = calloc(part->table.field_count + 1, sizeof *writer->columns);
    /* The room is so that an empty message has bytes. */
    if (!writer->encoder || !writer->columns || !rt_buffer_room(&writer->encoder->out, 1))
        return rt_io_no_memory(part->io);
    writer->encoder->unframed = true;
    writer->header_size = writer->encoder->out.size;
    return true;
}

RtRecordWriter *rt_record_writer_open(RtIo *io, const weir_table *table, bool is_upsert,
                                      const char *topic)
{
    RtRecordWriter *writer = rt_io_allocate(io, sizeof *writer);
    if (writer && rt_record_parts_open(&writer->parts, io, table, is_upsert, topic) &&
        open_part(&writer->key, &writer->parts.key) &&
        open_part(&writer->value, &writer->parts.value))
        return writer;
    rt_record_writer_close(writer);
    return NULL;
}

static void close_part(PartWriter *writer)
{
    rt_encoder_close(writer->encoder);
    free(writer->columns);
}

void rt_record_writer_close(RtRecordWriter *writer)
{
    if (!writer)
        return;
    close_part(&writer->key);
    close_part(&writer->value);
    rt_record_parts_close(&writer->parts);
    free(writer);
}

static bool write_part(PartWriter *writer, const weir_batch *batch, size_t row, RtBytes *message)
{
    const RtRecordPart *part = writer->part;
    RtEncoder *encoder = writer->encoder;
    for (uint32_t i = 0; i < part->table.field_count; i++)
        writer->columns[i] = batch->columns[part->columns[i]];
    if (part->format->messages->has_null && rt_column_is_null(writer->columns, row))
        return true;
    encoder->out.size = writer->header_size;
    weir_status status =
        rt_encode_row(encoder, &(weir_batch){writer->columns, batch->rows, batch->changes}, row);
    *message = (RtBytes){encoder->out.bytes, encoder->out.size};
    return rt_io_encoded(part->io, part->table.name, status, encoder->refusal);
}

bool rt_record_write(RtRecordWriter *writer, const weir_batch *batch, size_t row, RtRecord *record)
{
    bool deletes =
        writer->parts.is_upsert && batch->changes && weir_is_retraction(batch->changes[row]);
    *record = (RtRecord){0};
    return (!writer->key.encoder || write_part(&writer->key, batch, row, &record->key)) &&
           (deletes || write_part(&writer->value, batch, row, &record->value));
}
