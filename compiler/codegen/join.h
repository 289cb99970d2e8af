/* The details of the nodes in runtime/core/join.h and latest.h. */
#pragma once

#include "compiler/codegen/keyed.h"

IrValue gen_join(Gen *g, const Node *node);
IrValue gen_latest(Gen *g, const Node *node);
