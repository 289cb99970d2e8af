/* The RtOverSpec of an Over node. */
#pragma once

#include "compiler/codegen/keyed.h"

IrValue gen_over(Gen *g, const Node *node);
