/* The Union node: sends on the rows of all its ports as they come. Its watermark is the least of
 * those of the ports that have not finished. */
#pragma once

#include "runtime/core/node.h"

extern const RtNodeKind rt_union_node;
