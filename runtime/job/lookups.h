/* Tables that joins ask for their rows. To the loop that reads inputs, each is a source that has
 * ended. */
#pragma once

#include "runtime/connectors/io.h"

RtSource *rt_lookup_source_open(RtIo *io, const weir_table *table);

/* For weir_options.on_lookup. */
bool rt_lookup_source_answer(RtSource *source, weir_query *query, const weir_batch *keys);
