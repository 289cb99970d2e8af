/* UNNEST, as a pipeline that can make many rows from one. */
#pragma once

#include "compiler/codegen/pipeline.h"

/* Its RtPipelineSpec. */
IrValue gen_unnest(Gen *g, const Node *node);
