/* Makes upserts of changes, among which no two rows with one key ever stand at once.
 *
 * A -U waits, and is dropped if a new row has its key. Several may wait, as a join takes back all
 * of a row's pairs before it makes the new ones. They leave as -Ds at the first change that is
 * neither a -U nor such a row, or when the host flushes. A snapshot holds them. */
#pragma once

#include "runtime/core/node.h"

typedef struct {
    const uint32_t *key;
    uint32_t key_count;
} RtUpsertsSpec;

extern const RtNodeKind rt_upserts_node;
