/* Writes CSV that the decoder reads back as the same rows, or refuses a value that the dialect
 * cannot hold. A dialect that spells NULL like some text reads both back as one of them. */
#include "runtime/formats/csv/encoder.h"

#include <stdio.h>

#include "runtime/formats/csv/decoder.h"

enum { SEARCHED_ROWS = 20 }; /* how far a reader looks for a header */

static void add_names(RtCsvEncoder *csv)
{
    RtBuffer *out = csv->text;
    const weir_table *table = csv->base.table;
    if (csv->base.changelog)
        rt_buffer_add_string(out, RT_CHANGE_COLUMN);
    for (uint32_t i = 0; i < table->field_count; i++) {
        if (i || csv->base.changelog)
            rt_buffer_add_byte(out, (char)csv->dialect.delimiter);
        rt_csv_add_text(csv, out, table->fields[i].name, strlen(table->fields[i].name));
    }
    rt_buffer_add_byte(out, '\n');
}

/* A reader passes over a blank line and, under a header, over a line of delimiters. */
static void check_bare_rows(RtCsvEncoder *csv)
{
    if (csv->has_bare_row && (csv->has_header || csv->base.table->field_count == 1))
        rt_csv_refuse_bare(csv, "a row of empty fields");
}

static void add_header(RtCsvEncoder *csv)
{
    add_names(csv);
    csv->has_header = true;
    check_bare_rows(csv);
}

/* Whether the decoder takes every held row for a row. */
static bool reads_back(RtCsvEncoder *csv, RtCsvDecoder *decoder)
{
    size_t rows = 0;
    for (size_t fed = 0, size = 1; size; fed += size) {
        char *space = rt_csv_space(decoder, &size);
        if (!space) {
            csv->held.failed = true;
            return false;
        }
        size = size < csv->held.size - fed ? size : csv->held.size - fed;
        memcpy(space, csv->held.bytes + fed, size);
        if (size)
            rt_csv_fill(decoder, size);
        else
            rt_csv_end(decoder);
        weir_batch batch;
        weir_status status = WEIR_OK;
        while ((status = rt_csv_next(decoder, &batch)) == WEIR_OK && batch.rows)
            rows += batch.rows;
        csv->held.failed |= status == WEIR_NO_MEMORY;
        if (status != WEIR_OK)
            return false;
    }
    return rows == csv->held_rows;
}

static void convert(RtCsvEncoder *csv)
{
    enum { ROOM = 4096 };
    RtBuffer *out = &csv->base.out;
    out->failed |= csv->unconverted.failed;
    while (csv->unconverted.size && !out->failed) {
        size_t size = ROOM + 4 * csv->unconverted.size;
        char *end = rt_buffer_room(out, size);
        if (!end)
            return;
        if (!rt_csv_convert(csv->converter, &csv->unconverted, end, &size) || !size) {
            snprintf(
                csv->base.refusal, sizeof csv->base.refusal,
                "'%s' starts with a character that %.64s lacks; change 'csv.encoding'",
                rt_spell_excerpt(csv->unconverted.bytes, csv->unconverted.size, (char[32]){0}, 32),
                csv->dialect.encoding);
            return;
        }
        out->size += size;
    }
}

/* If one of the first rows would be taken for a header, a real one goes above them. */
static void release_rows(RtEncoder *encoder, bool settled)
{
    RtCsvEncoder *csv = (RtCsvEncoder *)encoder;
    if (!csv->holding || !csv->held_rows || !settled)
        return;
    RtCsvDialect dialect = csv->dialect;
    dialect.skip_lines = 0;
    dialect.encoding = NULL;
    RtCsvDecoder *decoder =
        rt_csv_open(encoder->out.memory, encoder->table, &dialect, RT_CSV_BEST_KERNEL);
    if (decoder && !reads_back(csv, decoder))
        add_header(csv);
    encoder->out.failed |= !decoder || csv->held.failed;
    rt_csv_close(decoder);
    rt_buffer_add(csv->text, csv->held.bytes, csv->held.size);
    rt_buffer_free(&csv->held);
    csv->holding = false;
    convert(csv);
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    RtCsvEncoder *csv = (RtCsvEncoder *)encoder;
    RtBuffer *out = csv->holding ? &csv->held : csv->text;
    size_t start = out->size;
    if (encoder->changelog) {
        rt_buffer_add_string(out, rt_spell_change(batch, row));
        rt_buffer_add_byte(out, (char)csv->dialect.delimiter);
    }
    rt_csv_add_fields(csv, out, batch, row);
    out->size -= out->size > start;                             /* the last delimiter */
    if (out->size - start == encoder->table->field_count - 1) { /* it has only delimiters */
        rt_csv_add_text(csv, out, "", 0);
        csv->has_bare_row |= csv->dialect.quote == RT_CSV_NO_CHARACTER;
        check_bare_rows(csv);
    }
    rt_end_line(encoder, out);
    encoder->out.failed |= out->failed;
    if (csv->holding && !out->failed)
        release_rows(encoder, ++csv->held_rows == SEARCHED_ROWS);
    else if (csv->converter)
        convert(csv);
}

static void start_table(RtEncoder *encoder)
{
    RtCsvEncoder *csv = (RtCsvEncoder *)encoder;
    RtCsvDialect dialect;
    rt_csv_read_dialect(encoder->table, &dialect, &(RtOptionProblem){0});
    rt_csv_adopt_dialect(csv, dialect);
    csv->marks_utc = true; /* Flink reads an instant only with its Z */
    csv->holding = dialect.header == RT_CSV_HEADER_AUTO;
    for (uint32_t i = 0; i < dialect.skip_lines; i++)
        add_names(csv);
    if (dialect.header == RT_CSV_HEADER_ALWAYS)
        add_header(csv);
    convert(csv);
}

static void start_result(RtEncoder *encoder)
{
    ((RtCsvEncoder *)encoder)->is_result = true;
    rt_csv_adopt_dialect((RtCsvEncoder *)encoder, rt_csv_default_dialect());
    add_header((RtCsvEncoder *)encoder);
}

static void close_encoder(RtEncoder *encoder)
{
    RtCsvEncoder *csv = (RtCsvEncoder *)encoder;
    rt_buffer_free(&csv->held);
    rt_buffer_free(&csv->nested);
    rt_buffer_free(&csv->unconverted);
    rt_csv_close_converter(csv->converter);
}

const RtEncoderKind rt_csv_encoder = {sizeof(RtCsvEncoder), start_table, add_row, release_rows,
                                      close_encoder};
const RtEncoderKind rt_csv_result_encoder = {
    .size = sizeof(RtCsvEncoder), .start = start_result, .row = add_row, .close = close_encoder};
