/* Makes the rows of a table from parsed JSON objects, and gathers them into a batch. */
#pragma once

#include "runtime/formats/buffer.h"
#include "runtime/formats/decoder.h"
#include "runtime/formats/json/options.h"
#include "runtime/formats/json/parser.h"
#include "runtime/values/outcome.h"

enum { RT_JSON_BATCH_ROWS = 1024 };

typedef struct {
    const RtJsonOptions *options;
    struct RtJsonShape *shape;
    weir_column *columns;
    size_t count;
    RtArena layout; /* holds the shape and the columns */
    RtArena values; /* holds the batch's long text and nested values */
    RtBuffer compact;

    /* These tell of the last rt_json_rows_add: */
    uint32_t bad_fields; /* values that were read as NULL, under ignore-parse-errors */
    RtRemark problem;    /* with the first of them, or with the row; its line is not set */
} RtJsonRows;

/* The table and the options are borrowed. Close it even if this says that memory ran out. */
bool rt_json_rows_open(RtJsonRows *rows, RtMemory *memory, const weir_table *table,
                       const RtJsonOptions *options);
void rt_json_rows_close(RtJsonRows *rows);
void rt_json_rows_clear(RtJsonRows *rows);

/* There must be room for it. Gives RT_OK, RT_BAD_TEXT or RT_NO_MEMORY. */
RtOutcome rt_json_rows_add(RtJsonRows *rows, const RtJson *object);
