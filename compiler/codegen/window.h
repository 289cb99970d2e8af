/* The operators of plan/window.h. Each function gives the details of a node. */
#pragma once

#include "compiler/codegen/pipeline.h"

IrValue gen_spread(Gen *g, const Node *node);
