/* The connectors or the formats that some scans and sinks name, as a constant array that ends in
 * NULL. These references are what make a linker take them from the runtime. */
#pragma once

#include "compiler/codegen/ir.h"
#include "compiler/plan/plan.h"

IrValue gen_connector_list(Ir *ir, PlanList tables);
IrValue gen_path_filter_list(Ir *ir, PlanList tables);
IrValue gen_format_list(Ir *ir, PlanList tables);
