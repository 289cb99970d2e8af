#include "compiler/codegen/step.h"

Step step_begin(Gen *g, IrValue is_null, Span site)
{
    return (Step){.g = g, .ir = g->ir, .site = site, .is_null = is_null};
}

void step_fail_if(Step *step, IrValue failed, RtOutcome outcome)
{
    Ir *ir = step->ir;
    if (step->lenient)
        step->is_null = ir_or(ir, step->is_null, failed);
    else
        gen_check(step->g, ir_and(ir, failed, ir_not(ir, step->is_null)), outcome, step->site);
}

IrValue step_call(Step *step, IrType type, const char *name, IrValue *arguments, int count)
{
    Ir *ir = step->ir;
    IrValue slot = ir_stack(ir, sizeof(weir_int128), "result");
    for (int i = 0; i < count; i++)
        if (arguments[i] == STEP_RESULT)
            arguments[i] = slot;

    IrVariable payload = ir_variable(ir, LLVMConstNull(type), "payload");
    IrVariable absent = ir_variable(ir, ir_bool(ir, true), "absent");
    IrIf wanted = ir_if(ir, ir_and(ir, ir_not(ir, step->is_null), step->g->guard), name);
    IrValue outcome = ir_call_function(ir, ir_runtime_function(ir, name), arguments, count);
    if (!step->lenient)
        gen_check_outcome(step->g, outcome, step->site);
    IrValue none = ir_nonzero(ir, outcome);
    ir_set(ir, payload, ir_select(ir, none, LLVMConstNull(type), ir_load(ir, type, slot)));
    ir_set(ir, absent, none);
    ir_end_if(ir, &wanted);

    if (step->lenient || step->may_be_null)
        step->is_null = ir_get(ir, absent);
    return ir_get(ir, payload);
}
