/* Generates First and Top. Each returns an RtKeyedSpec. */
#pragma once

#include "compiler/codegen/keyed.h"

IrValue gen_first(Gen *g, const Node *node);
IrValue gen_top(Gen *g, const Node *node);
