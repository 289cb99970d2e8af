/* Each instruction that depends on a record gets a vector twin, and is left for LLVM to remove. */
#include "compiler/codegen/widen.h"

enum { MOST_TWINS = 2000, MOST_OPERANDS = 3 };

typedef struct {
    IrValue scalar, wide;
} Twin;

typedef struct {
    Ir *ir;
    unsigned lanes;
    LIST(Twin) twins;
} Widener;

static IrValue twin_of(const Widener *w, IrValue scalar)
{
    for (int i = w->twins.count - 1; i >= 0; i--)
        if (w->twins.items[i].scalar == scalar)
            return w->twins.items[i].wide;
    return NULL;
}

static bool is_lane_type(IrType type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ||
           (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static IrType wide_type(const Widener *w, IrType type)
{
    return LLVMVectorType(type, w->lanes);
}

static IrValue in_every_lane(const Widener *w, IrValue scalar)
{
    Ir *ir = w->ir;
    IrValue none = LLVMGetPoison(wide_type(w, LLVMTypeOf(scalar)));
    IrValue first = LLVMBuildInsertElement(ir->builder, none, scalar, ir_i32(ir, 0), "");
    return LLVMBuildShuffleVector(ir->builder, first, none, LLVMConstNull(wide_type(w, ir->i32)),
                                  "");
}

/* Fills `wide` with the first `count` operands as vectors. */
static bool widen_operands(const Widener *w, IrValue instruction, int count, IrValue *wide)
{
    for (int i = 0; i < count; i++) {
        IrValue operand = LLVMGetOperand(instruction, (unsigned)i);
        if (i == MOST_OPERANDS || !is_lane_type(LLVMTypeOf(operand)))
            return false;
        wide[i] = twin_of(w, operand) ? twin_of(w, operand) : in_every_lane(w, operand);
    }
    return true;
}

/* No CPU reports overflow from a vector product. One that wrapped is at least 2^64 away from the
 * product of the doubles, and any other is within rounding of it. */
static IrValue multiply_checked(const Widener *w, IrValue a, IrValue b)
{
    Ir *ir = w->ir;
    LLVMBuilderRef builder = ir->builder;
    IrType reals = wide_type(w, ir->f64);
    IrValue product = ir_binary(ir, LLVMMul, a, b);
    IrValue rough = ir_binary(ir, LLVMFMul, LLVMBuildSIToFP(builder, a, reals, ""),
                              LLVMBuildSIToFP(builder, b, reals, ""));
    IrValue error = ir_binary(ir, LLVMFSub, rough, LLVMBuildSIToFP(builder, product, reals, ""));
    IrValue wrapped = LLVMBuildFCmp(builder, LLVMRealOGT, ir_intrinsic(ir, "llvm.fabs", &error, 1),
                                    LLVMConstReal(reals, 0x1p62), "");
    IrType parts[] = {LLVMTypeOf(product), LLVMTypeOf(wrapped)};
    IrValue both = LLVMGetPoison(LLVMStructTypeInContext(ir->context, parts, 2, false));
    return LLVMBuildInsertValue(builder, LLVMBuildInsertValue(builder, both, product, 0, ""),
                                wrapped, 1, "");
}

static IrValue widen_call(const Widener *w, IrValue call)
{
    static const char *const intrinsics[] = {"llvm.sadd.with.overflow",
                                             "llvm.ssub.with.overflow",
                                             "llvm.smul.with.overflow",
                                             "llvm.fabs",
                                             "llvm.sqrt",
                                             "llvm.floor",
                                             "llvm.ceil",
                                             "llvm.trunc"};
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
    int count = (int)LLVMGetNumArgOperands(call);
    IrValue wide[MOST_OPERANDS] = {0};
    for (int i = 0; i < COUNT_OF(intrinsics); i++) {
        const char *name = intrinsics[i];
        if (id != LLVMLookupIntrinsicID(name, strlen(name)) ||
            !widen_operands(w, call, count, wide))
            continue;
        if (strstr(name, "smul") && LLVMTypeOf(LLVMGetOperand(call, 0)) == w->ir->i64)
            return multiply_checked(w, wide[0], wide[1]);
        return ir_intrinsic(w->ir, name, wide, count);
    }
    return NULL;
}

static IrValue widen_memory(const Widener *w, IrValue instruction)
{
    Ir *ir = w->ir;
    IrValue first = LLVMGetOperand(instruction, 0);
    if (LLVMIsALoadInst(instruction)) {
        IrType type = LLVMTypeOf(instruction);
        return is_lane_type(type) ? ir_load(ir, wide_type(w, type), twin_of(w, first)) : NULL;
    }
    IrValue second = LLVMGetOperand(instruction, 1);
    if (LLVMIsAGetElementPtrInst(instruction))
        return LLVMIsAConstantInt(second)
                   ? ir_offset(ir, twin_of(w, first), LLVMConstIntGetZExtValue(second) * w->lanes)
                   : NULL;
    IrValue value = NULL;
    if (!twin_of(w, second) || !widen_operands(w, instruction, 1, &value))
        return NULL;
    ir_store(ir, value, twin_of(w, second));
    return value;
}

static IrValue widen_arithmetic(const Widener *w, IrValue instruction)
{
    LLVMBuilderRef builder = w->ir->builder;
    LLVMOpcode op = LLVMGetInstructionOpcode(instruction);
    IrType type = LLVMTypeOf(instruction);
    IrValue wide[MOST_OPERANDS] = {0};
    if (!is_lane_type(type) ||
        !widen_operands(w, instruction, LLVMGetNumOperands(instruction), wide))
        return NULL;
    if (LLVMIsABinaryOperator(instruction))
        return LLVMBuildBinOp(builder, op, wide[0], wide[1], "");
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(builder, op, wide[0], wide_type(w, type), "");
    switch (op) {
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), wide[0], wide[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), wide[0], wide[1], "");
    case LLVMSelect: return LLVMBuildSelect(builder, wide[0], wide[1], wide[2], "");
    case LLVMFNeg: return LLVMBuildFNeg(builder, wide[0], "");
    default: return NULL;
    }
}

static IrValue widen(const Widener *w, IrValue instruction)
{
    LLVMBuilderRef builder = w->ir->builder;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        return LLVMBuildAlloca(builder, LLVMArrayType2(LLVMGetAllocatedType(instruction), w->lanes),
                               "");
    case LLVMLoad:
    case LLVMStore:
    case LLVMGetElementPtr: return widen_memory(w, instruction);
    case LLVMCall: return widen_call(w, instruction);
    case LLVMExtractValue:
        return LLVMBuildExtractValue(builder, twin_of(w, LLVMGetOperand(instruction, 0)),
                                     *LLVMGetIndices(instruction), "");
    default: return widen_arithmetic(w, instruction);
    }
}

static bool varies(const Widener *w, IrValue instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (twin_of(w, LLVMGetOperand(instruction, (unsigned)i)))
            return true;
    return LLVMIsAAllocaInst(instruction);
}

bool ir_widen(Ir *ir, IrValue function, unsigned records, unsigned lanes)
{
    if (LLVMCountBasicBlocks(function) != 1)
        return false;
    Widener w = {ir, lanes, {0}};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (records >> i & 1)
            PUSH(ir->arena, w.twins, {LLVMGetParam(function, i), LLVMGetParam(function, i)});

    IrValue next = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (next) {
        IrValue instruction = next;
        next = LLVMGetNextInstruction(instruction);
        if (!varies(&w, instruction))
            continue;
        LLVMPositionBuilderBefore(ir->builder, instruction);
        IrValue wide = widen(&w, instruction);
        if (!wide || w.twins.count == MOST_TWINS)
            return false;
        if (LLVMIsAStoreInst(instruction))
            LLVMInstructionEraseFromParent(instruction);
        else
            PUSH(ir->arena, w.twins, {instruction, wide});
    }
    return true;
}
