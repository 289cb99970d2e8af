/* The parts of the connector 'jdbc'. */
#pragma once

#include "runtime/connectors/io.h"

RtSource *rt_jdbc_source_open(RtIo *io, const weir_table *table);
RtLookup *rt_jdbc_lookup_open(RtIo *io, const weir_table *table);
RtSink *rt_jdbc_sink_open(RtIo *io, const weir_table *table);
