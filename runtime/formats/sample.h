/* Finding a table's columns from the start of its file, for FROM 'file' and DESCRIBE 'file'.
 *
 * The compiler reads the sample, unpacked if it was compressed, and picks the format by the file's
 * extension or a 'format' hint. What the format then gives is printed as a CREATE TABLE, and read
 * as that table would be. So a type must lose nothing of any value in the sample. */
#pragma once

#include "runtime/formats/decoder.h"

enum { RT_SAMPLE_BYTES = 4 << 20, RT_MAX_IMPLIED_OPTIONS = 8, RT_MAX_SAMPLE_WARNINGS = 3 };

typedef struct {
    RtArena *arena;          /* for the description and any scratch; the caller frees it */
    const weir_table *table; /* the options so far, which are checked; it has no fields */
    RtBytes bytes;           /* up to RT_SAMPLE_BYTES, and never empty */
    bool whole;              /* if not, the bytes may end in the middle of a row */
} RtSample;

/* All zeros to begin with. */
typedef struct {
    weir_field *fields; /* at least one, each with a type and a name of its own, in UTF-8 */
    uint32_t field_count;
    weir_option
        options[RT_MAX_IMPLIED_OPTIONS]; /* more that the table needs, such as a delimiter */
    uint32_t option_count;
    RtRemark warnings[RT_MAX_SAMPLE_WARNINGS];
    uint32_t warning_count;
} RtDescription;

/* False with a message, and its line if it has one, in *failure. */
typedef bool RtDescribe(const RtSample *sample, RtDescription *description, RtRemark *failure);
