/* Runs the CSV decoder over text and writes down what comes out, a line for each row:
 *
 *     LINE:VALUE|VALUE|...
 *
 * with ~ for NULL and _ for an unused column. */
#pragma once

#include "unit.h"

#include <stdio.h>

#include "runtime/formats/csv/decoder.h"
#include "runtime/values/spelling.h"
#include "runtime/values/type.h"

#define FOR_EACH_KERNEL(kernel)                                                   \
    for (RtCsvKernel kernel = RT_CSV_PORTABLE; kernel <= RT_CSV_AVX512; kernel++) \
        if (rt_csv_kernel_runs_here(kernel))

typedef struct {
    char *rows; /* the caller frees it */
    size_t size;
    weir_status status;
    RtCsvProblem failure;
    RtCsvReport report;
} Decoded;

static inline void write_value(FILE *out, weir_type type, const void *value)
{
    char text[RT_SPELLING_MAX];
    if (type.kind == WEIR_STRING)
        fwrite(weir_text_bytes(value), 1, ((const weir_text *)value)->size, out);
    else
        fwrite(text, 1, rt_spell_value(&type, value, text), out);
}

static inline void write_cell(FILE *out, const weir_field *field, const weir_column *column,
                              size_t row)
{
    static const char zeros[16];
    if (field->unused) {
        fputc('_', out);
        return;
    }
    const void *value = rt_column_value(column, field->type, row);
    if (rt_column_is_null(column, row)) {
        assert_memory_equal(value, zeros, rt_type_size(field->type));
        fputc('~', out);
        return;
    }
    if (field->type.kind == WEIR_STRING) {
        const weir_text *text = value;
        weir_text canonical = weir_text_of(weir_text_bytes(text), text->size);
        assert_memory_equal(text, &canonical, sizeof canonical);
    }
    write_value(out, field->type, value);
}

static inline weir_status drain(RtCsvDecoder *decoder, const weir_table *table, FILE *out)
{
    for (;;) {
        weir_batch batch;
        weir_status status = rt_csv_next(decoder, &batch);
        if (status != WEIR_OK || !batch.rows)
            return status;
        assert_in_range(batch.rows, 1, RT_CSV_BATCH_ROWS);
        for (size_t row = 0; row < batch.rows; row++) {
            fprintf(out, "%llu", (unsigned long long)rt_csv_row_line(decoder, row));
            for (uint32_t i = 0; i < table->field_count; i++) {
                fputc(i ? '|' : ':', out);
                write_cell(out, &table->fields[i], &batch.columns[i], row);
            }
            fputc('\n', out);
        }
    }
}

/* Each read is of a random size up to `longest_read`. */
static inline Decoded decode_with(RtCsvDecoder *decoder, const weir_table *table, RtCsvText input,
                                  int longest_read)
{
    Decoded result = {0};
    uint64_t seed = input.size;
    FILE *out = open_memstream(&result.rows, &result.size);
    for (bool ended = false; !ended && result.status == WEIR_OK;) {
        size_t capacity = 0;
        char *space = rt_csv_space(decoder, &capacity);
        if (!space) {
            result.status = WEIR_NO_MEMORY;
            break;
        }
        size_t size = 1 + (size_t)random_below(&seed, longest_read);
        size = size < capacity ? size : capacity;
        size = size < input.size ? size : input.size;
        memcpy(space, input.bytes, size);
        input = (RtCsvText){input.bytes + size, input.size - size};
        ended = !size;
        if (ended)
            rt_csv_end(decoder);
        else
            rt_csv_fill(decoder, size);
        result.status = drain(decoder, table, out);
    }
    fclose(out);
    result.failure = *rt_csv_failure(decoder);
    result.report = *rt_csv_report(decoder);
    return result;
}

static inline Decoded decode(const weir_table *table, const RtCsvDialect *dialect,
                             RtCsvKernel kernel, RtCsvText input, int longest_read)
{
    RtMemory memory = {0};
    RtCsvDecoder *decoder = rt_csv_open(&memory, table, dialect, kernel);
    Decoded result = decode_with(decoder, table, input, longest_read);
    rt_csv_close(decoder);
    assert_int_equal(memory.held, 0);
    return result;
}
