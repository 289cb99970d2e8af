/* A node that stands before a keyed one. Once that has spilled, it holds rows back until a flush or
 * until they are many, and has all of their keys fetched together. A block of a run then serves
 * many keys, and the runs are read in order. Rows and watermarks go on just as they came. */
#pragma once

#include "runtime/core/node.h"

/* Gives the node one, if its only consumer could spill. All later nodes must be open, and no
 * earlier one. False if memory ran out. */
bool rt_backlog_open(RtNode *producer);
void rt_backlog_close(RtNode *producer);
