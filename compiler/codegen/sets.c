/* A long IN list: its constants are sorted now, and searched at run time. */
#include <stdlib.h>

#include "compiler/codegen/step.h"
#include "runtime/values/set.h"

static int order_integers(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int order_texts(const void *first, const void *second)
{
    const weir_text *a = first;
    const weir_text *b = second;
    return rt_set_text_order(weir_text_bytes(a), a->size, weir_text_bytes(b), b->size);
}

static IrValue search_texts(Gen *g, const weir_text *sorted, int count, IrValue sought)
{
    Ir *ir = g->ir;
    Buffer bytes = {.arena = g->arena};
    int64_t *offsets = NEW_ARRAY(g->arena, int64_t, count + 1);
    for (int i = 0; i < count; i++) {
        buffer_append(&bytes, weir_text_bytes(&sorted[i]), sorted[i].size);
        offsets[i + 1] = (int64_t)bytes.size;
    }
    return IR_CALL(ir, "rt_set_has_text", ir_bytes(ir, buffer_text(&bytes), bytes.size),
                   ir_bytes(ir, offsets, (count + 1) * sizeof *offsets), ir_i64(ir, count), sought);
}

/* A wide decimal is sought as the text of its 16 bytes. */
static IrValue search_bytes(Gen *g, const Expr **members, int count, Value value)
{
    Ir *ir = g->ir;
    bool is_text = rt_type_is_view(value.type);
    weir_text *texts = NEW_ARRAY(g->arena, weir_text, count);
    for (int i = 0; i < count; i++) {
        const Constant *member = &members[i]->constant;
        texts[i] = is_text ? member->text
                           : weir_text_of((const char *)&member->integer, sizeof member->integer);
    }
    qsort(texts, count, sizeof *texts, order_texts);

    IrValue sought = value_address(g, value);
    if (!is_text) {
        IrValue text = ir_stack(ir, sizeof(weir_text), "digits");
        ir_store(ir, ir_i64(ir, sizeof(weir_int128)), text);
        ir_store(ir, sought, ir_offset(ir, text, offsetof(weir_text, bytes)));
        sought = text;
    }
    return search_texts(g, texts, count, sought);
}

/* A floating value is sought by its bits as a DOUBLE, after adding 0 to make -0.0 into 0.0. */
static int64_t constant_key(const Expr *member)
{
    if (!type_is_floating(member->type))
        return (int64_t)member->constant.integer;
    int64_t bits;
    memcpy(&bits, &(double){member->constant.real + 0.0}, sizeof bits);
    return bits;
}

static IrValue value_key(Step *step, Value value)
{
    Ir *ir = step->ir;
    if (value.type.kind == WEIR_BOOLEAN)
        return ir_resize_unsigned(ir, value.payload, ir->i64);
    if (!type_is_floating(value.type))
        return ir_resize_signed(ir, value.payload, ir->i64);
    IrValue real = emit_cast(step, value, type_of_kind(WEIR_DOUBLE));
    real = ir_binary(ir, LLVMFAdd, real, LLVMConstReal(ir->f64, 0));
    return LLVMBuildBitCast(ir->builder, real, ir->i64, "");
}

IrValue emit_in(Step *step, const Expr *call, const Value *operands)
{
    Ir *ir = step->ir;
    const Expr **members = call->operands.items + 1;
    int count = call->operands.count - 1;
    if (rt_type_size(operands[0].type) > sizeof(int64_t))
        return search_bytes(step->g, members, count, operands[0]);

    int64_t *keys = NEW_ARRAY(step->g->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        keys[i] = constant_key(members[i]);
    qsort(keys, count, sizeof *keys, order_integers);
    return IR_CALL(ir, "rt_set_has_integer", ir_bytes(ir, keys, count * sizeof *keys),
                   ir_i64(ir, count), value_key(step, operands[0]));
}
