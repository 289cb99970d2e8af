/* The nodes on either side of a cut between stages that rows with event time cross.
 *
 * Only its own input's watermark can tell that a row is late, and a later stage sees the least of
 * several. So the row carries the verdict, in a last column: how many ticks late it is, or 0.
 * Rows that have windows may have lost their time, so a column before that one has it. */
#pragma once

#include "runtime/core/node.h"

/* The first adds those columns and the second takes them off. The details of the second are the
 * number of the time column, as a uint32_t. */
extern const RtNodeKind rt_depart_node, rt_arrive_node;
