/* What describe.c, which finds the types of a file's columns, and layout.c share. */
#pragma once

#include "runtime/formats/csv/state.h"
#include "runtime/formats/sample.h"

RtDescribe rt_csv_describe;

/* A sample's lines, without those that are blank or that the dialect passes over. */
typedef struct {
    RtCsvDecoder *decoder;
    RtBytes rest;
    bool whole;
    uint32_t left; /* lines that are scanned and not yet given */
    RtCsvRow line;
} RtCsvLines;

/* False if memory ran out. Either way, close the decoder afterwards. */
bool rt_csv_open_lines(RtCsvLines *lines, const RtSample *sample, RtCsvDialect dialect);

/* False at their end, or at the decoder's failure. */
bool rt_csv_next_line(RtCsvLines *lines);

/* A field of the line, which lives as long as that does. Past its end it is empty. */
RtSpan rt_csv_cell(RtCsvLines *lines, uint32_t position);

/* Whether it is a usual word for a missing value, such as N/A. */
bool rt_csv_is_null_word(RtSpan text);

typedef struct {
    int delimiter;
    bool has_header;
    bool is_padded;  /* with a space after each delimiter */
    uint32_t titles; /* lines above the header */
} RtCsvLayout;

/* False if memory ran out. */
bool rt_csv_find_layout(const RtSample *sample, const RtCsvDialect *dialect, RtCsvLayout *layout);
