/* A file sink's share of a checkpoint. The parts that were sealed for it keep a folder of drafts to
 * themselves, and are owed for as long as that is there. */
#pragma once

#include "runtime/connectors/parts.h"

/* Takes the sealed parts, which must be all that have drafts, and adds their bookmarks. If there
 * are none, *commit is left alone. */
bool rt_parts_hand_over(RtParts *parts, RtBuffer *bookmarks, RtCommit **commit);

/* What follows the table's own path in that of a partition; "" for the table's folder. */
const char *rt_partition_name(const RtParts *parts, const RtPartFolder *folder);
