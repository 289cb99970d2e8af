/* Changes that wait for a sink with a primary key, of which it needs only the last for each key.
 *
 * The plan gives such a sink *upserts*: a +I or a +U replaces the row with its key, a -D removes
 * it, and there is no -U. */
#pragma once

#include "runtime/connectors/io.h"

typedef struct RtUpserts RtUpserts;

/* The table is borrowed. If it has no key, every row is kept. */
RtUpserts *rt_upserts_open(RtIo *io, const weir_table *table);
void rt_upserts_close(RtUpserts *upserts); /* takes NULL too */

/* Copies `count` rows, from `first` on. */
bool rt_upserts_add(RtUpserts *upserts, const weir_batch *batch, size_t first, size_t count);

/* All that wait, in the order in which their keys first came. It lives until the next change.
 * Every column has NULL flags, and every row a kind of change. */
weir_batch rt_upserts_rows(RtUpserts *upserts);
void rt_upserts_clear(RtUpserts *upserts);
