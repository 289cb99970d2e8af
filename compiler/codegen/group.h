/* Each gives the RtKeyedSpec of its operator. */
#pragma once

#include "compiler/codegen/keyed.h"

IrValue gen_group(Gen *g, const Node *node);
IrValue gen_tally(Gen *g, const Node *node);
