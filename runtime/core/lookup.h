/* A join that asks the host for the rows of the keys that it meets (weir_options.on_lookup). */
#pragma once

#include "runtime/core/node.h"

/* When a row also leaves with NULLs for the table's columns, after any partners. */
typedef enum { RT_PAD_NEVER, RT_PAD_IF_ALONE, RT_PAD_ALWAYS } RtPadding;

typedef struct {
    const uint32_t *key; /* the input's column for each of the table's lookup_key */
    RtPadding padding;
} RtLookupSpec;

/* Its results are its input's columns, a BOOLEAN that is FALSE if the row is padded, and the
 * table's fields that are used. The node before it in the program is that table's, and is idle. */
extern const RtNodeKind rt_lookup_node;

/* After RT_PAD_ALWAYS and a test of each pair: keeps the pairs that pass, and a padded row if none
 * of those before it did. */
typedef struct {
    uint32_t found_column, passes_column;
} RtSiftSpec;

extern const RtNodeKind rt_sift_node;
