/* The decoder's inner loops. They are written once, in lanes/, over a few primitives that each of
 * kernel_*.c supplies for its instruction set.
 *
 * A kernel may read RT_CSV_MARGIN bytes before and after the text that it is given. */
#pragma once

#include "runtime/formats/csv/decoder.h"

enum { RT_CSV_BLOCK = 64, RT_CSV_MARGIN = 64, RT_CSV_MAX_LANES = 8 };

/* ---- Finding fields ---- */

/* Added to the end of a field that is more than plain or plainly quoted text: it has a doubled
 * quote, an escape or something after its closing quote, or it is a comment. */
#define RT_CSV_ODD_FIELD 0x80000000U

/* What a scan has met, so that later passes can leave out the rest. */
enum {
    RT_CSV_SAW_QUOTE_OR_CR = 1, /* or may have */
    RT_CSV_SAW_NON_ASCII = 2,
    RT_CSV_SAW_ODD_FIELD = 4,
    RT_CSV_SAW_INNER_BREAK = 8, /* a line break inside a field */
};

/* What holds of the next byte to be scanned. */
typedef struct {
    bool starts_line, starts_field, follows_cr, follows_closing_quote;
    bool quoted, escaped, in_comment, in_odd_field;
} RtCsvCarry;

/* A scan begins at the start of a line, and can be resumed when more bytes have come. Field i lies
 * between the offsets ends[i] and ends[i + 1]. A CRLF is entered at its CR. */
typedef struct {
    uint32_t *ends;
    uint32_t capacity; /* of `ends` */
    uint32_t fields, lines;
    uint32_t at; /* the next byte */
    unsigned saw;
    RtCsvCarry carry;
} RtCsvScan;

static inline bool rt_csv_scan_has_room(const RtCsvScan *scan)
{
    return scan->fields + RT_CSV_BLOCK < scan->capacity;
}

/* Where the first `count` fields end. */
static inline uint32_t rt_csv_end_of(const RtCsvScan *scan, size_t count)
{
    return scan->ends[count] & ~RT_CSV_ODD_FIELD;
}

/* The meaning of a block's bytes, a bit for each. */
typedef struct {
    uint64_t quotes;  /* that open or close, as against those that are data */
    uint64_t hidden;  /* escaped or commented out */
    uint64_t odd;     /* escapes and the starts of comments */
    uint64_t padding; /* spaces to be trimmed from the start of a field */
} RtCsvMeaning;

/* Reads a block in which quotes do not simply alternate, stepping through `marks`, the bytes that
 * could mean anything. Of *carry it updates only `escaped` and `in_comment`. */
RtCsvMeaning rt_csv_walk_block(const RtCsvDialect *dialect, const char *block, unsigned size,
                               uint64_t marks, RtCsvCarry *carry);

/* ---- Reading fields ---- */

typedef struct {
    uint32_t start, end;
} RtCsvSpan;

/* `spans` and `values` reach to a multiple of RT_CSV_MAX_LANES rows. */
typedef struct {
    const char *bytes;
    const RtCsvSpan *spans;
    size_t rows;
    weir_type type;
    void *values;
    uint64_t *declined; /* a bit a row */
    bool lossless;      /* decline too what rt_type_keeps might not pass */
} RtCsvCells;

typedef struct {
    /* Goes on until `end`, or until `ends` is full or `lines` lines are found. It may find up to
     * RT_CSV_BLOCK - 1 more. */
    void (*scan)(RtCsvScan *scan, const RtCsvDialect *dialect, const char *bytes, uint32_t end,
                 uint32_t lines);

    /* Reads the usual spellings exactly as rt_parse_value would, and sets the bit of each other
     * row, whose value is then undefined. Takes any text as it is. */
    void (*parse)(const RtCsvCells *cells);

    bool (*is_utf8)(const char *bytes, size_t size);
} RtCsvKernels;

/* Each gives NULL where the CPU lacks its instructions. */
const RtCsvKernels *rt_csv_portable_kernels(void);
const RtCsvKernels *rt_csv_avx2_kernels(void);
const RtCsvKernels *rt_csv_avx512_kernels(void);

/* NULL if that kernel does not run here. */
const RtCsvKernels *rt_csv_find_kernels(RtCsvKernel kernel);
