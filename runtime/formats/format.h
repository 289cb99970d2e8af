/* The formats that a table's 'format' option can name. */
#pragma once

#include "runtime/formats/decoder.h"
#include "runtime/formats/encoder.h"
#include "runtime/formats/options.h"

typedef struct {
    const char *name;
    const char *option_prefix;
    const char *const *option_keys; /* ending in NULL */
    bool holds_changes;             /* of any kind, and not only rows to insert */
    bool (*check)(const weir_table *table, RtOptionProblem *problem);
    const RtDecoderKind *decoder;
    const RtEncoderKind *encoder;
} RtFormat;

/* The compiler spells each one's symbol from its name, with _ for -. */
extern const RtFormat rt_csv_format, rt_json_format, rt_debezium_json_format;

/* Those in this program, and then NULL. */
extern const RtFormat *const rt_formats[];

/* The table's format, or NULL if it names none that is built. */
const RtFormat *rt_format_of(const weir_table *table);

/* Whether it names one of Flink's that is not built yet. */
bool rt_format_comes_later(const weir_table *table);

/* Checks the 'format' option, which must be there, and the format's own. */
bool rt_format_check(const weir_table *table, RtOptionProblem *problem);
