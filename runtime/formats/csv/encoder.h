/* What encoder.c, which lays out a file, shares with write.c, which writes its fields. */
#pragma once

#include "runtime/formats/csv/dialect.h"
#include "runtime/formats/csv/encoding.h"
#include "runtime/formats/encoder.h"
#include "runtime/formats/put.h"

typedef uint8_t RtCsvChunk __attribute__((vector_size(16), aligned(1)));

enum { RT_CSV_DAYS = 8 };

typedef struct {
    RtEncoder base;
    RtCsvDialect dialect;
    bool special[256];                      /* bytes that a field cannot hold bare */
    bool plain_spellings;                   /* values other than text never hold one */
    bool usual_spellings;                   /* and are as rt_spell_value has them */
    RtCsvChunk delimiters, quotes, escapes; /* each byte is that character, or else LF */
    bool has_long_text;
    RtDay days[RT_CSV_DAYS];
    uint32_t day_columns[RT_CSV_DAYS]; /* whose they are */
    bool marks_utc;
    bool is_result;  /* it has no table to be read back with, and may hold any nested value */
    RtBuffer nested; /* the field being put together */
    bool has_header, has_bare_row;

    RtBuffer *text;    /* where UTF-8 goes: the output, or else `unconverted` */
    iconv_t converter; /* NULL for UTF-8 */
    RtBuffer unconverted;

    /* The first rows wait here until it is known whether they need a header above them. */
    bool holding;
    RtBuffer held;
    size_t held_rows;
} RtCsvEncoder;

void rt_csv_adopt_dialect(RtCsvEncoder *csv, RtCsvDialect dialect);

void rt_csv_refuse_bare(RtCsvEncoder *csv, const char *what);
void rt_csv_add_text(RtCsvEncoder *csv, RtBuffer *out, const char *text, size_t size);

/* Adds each of a row's fields, and a delimiter after each. */
void rt_csv_add_fields(RtCsvEncoder *csv, RtBuffer *out, const weir_batch *batch, size_t row);
