/* A sink that takes changes, and keeps the table that they leave on the terminal, in the order of
 * its key. It shows the rows that fit while they change, and prints them all at the end. */
#pragma once

#include "runtime/connectors/io.h"

RtSink *rt_live_view_open(RtIo *io, const weir_table *table);
