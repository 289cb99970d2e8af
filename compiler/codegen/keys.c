#include "compiler/codegen/keys.h"

#include "compiler/plan/identity.h"
#include "runtime/values/type.h"

enum { WORD = sizeof(uint64_t) };

Key key_lay_out(Arena *arena, const Plan *input, IntList columns)
{
    Key key = {.columns = columns, .cells = NEW_ARRAY(arena, Cell, columns.count)};
    Layout flags = {0};
    for (int i = 0; i < columns.count; i++) {
        SqlType type = input->columns.items[columns.items[i]].type;
        const char *name = state_column_name(arena, input, columns.items[i]);
        Field *value = layout_add_value(arena, &key.values, name, type);
        key.cells[i] = (Cell){type, value, type.nullable ? layout_add(arena, &flags, 1) : NULL};
        value->flag = key.cells[i].present;
        key.shape.texts += rt_type_is_view(type);
    }
    key.shape.hashed_words = layout_finish(key.values, 0) / WORD;
    key.shape.words = layout_finish(flags, key.shape.hashed_words * WORD) / WORD;
    return key;
}

/* Padded so that a state lies in as few cache lines as it can. */
void key_set_state_size(Key *key, uint32_t size)
{
    size += key->shape.words * WORD;
    size += !size; /* states must have different addresses */
    uint32_t in_last_line = (size - 1) % RT_CACHE_LINE + 1;
    uint32_t unit = WORD;
    while (unit < in_last_line)
        unit *= 2;
    key->shape.state_size = (size + unit - 1) / unit * unit;
}

/* Values that are one key have the same bits: so do 0.0 and -0.0, and all NaNs. */
static IrValue bits_of(Gen *g, Value value)
{
    Ir *ir = g->ir;
    IrValue bits = value.payload;
    if (value.type.kind == WEIR_FLOAT || value.type.kind == WEIR_DOUBLE) {
        IrType real = LLVMTypeOf(bits);
        IrValue is_nan = LLVMBuildFCmp(ir->builder, LLVMRealUNO, bits, bits, "");
        bits = ir_select(ir, is_nan, LLVMConstReal(real, __builtin_nan("")),
                         ir_binary(ir, LLVMFAdd, bits, LLVMConstNull(real)));
        bits =
            LLVMBuildBitCast(ir->builder, bits, ir_int_type(ir, rt_type_size(value.type) * 8), "");
    }
    return ir_select(ir, value.is_null, LLVMConstNull(LLVMTypeOf(bits)), bits);
}

static void pack(Ir *ir, IrValue *words, const Field *field, IrValue bits)
{
    IrValue *word = &words[field->offset / WORD];
    IrValue low = ir_resize_unsigned(ir, bits, ir->i64);
    *word = ir_binary(ir, LLVMOr, *word,
                      ir_binary(ir, LLVMShl, low, ir_i64(ir, (int64_t)field->offset % WORD * 8)));
    if (field->size > WORD)
        word[1] =
            ir_resize_unsigned(ir, ir_binary(ir, LLVMLShr, bits, ir_int(ir->i128, 64)), ir->i64);
}

/* Whole words are stored, because a word that is loaded from narrower stores stalls. */
static IrValue build_key(Gen *g, const Key *key, const Reader *reader, IrValue row)
{
    Ir *ir = g->ir;
    IrValue *words = NEW_ARRAY(g->arena, IrValue, key->shape.words);
    for (uint32_t i = 0; i < key->shape.words; i++)
        words[i] = ir_i64(ir, 0);
    for (int i = 0; i < key->columns.count; i++) {
        Value value = reader_value(g, reader, key->columns.items[i], row);
        pack(ir, words, key->cells[i].payload, bits_of(g, value));
        if (key->cells[i].present)
            pack(ir, words, key->cells[i].present, ir_not(ir, value.is_null));
    }
    IrValue built = ir_stack(ir, (size_t)key->shape.words * WORD, "key");
    for (size_t i = 0; i < key->shape.words; i++)
        ir_store(ir, words[i], ir_offset(ir, built, i * WORD));
    return built;
}

typedef struct {
    Gen *g;
    const Key *key;
    const Reader *reader;
    IrValue table, shape, found;
} Lookup;

/* Each pass leaves a word for the next in a row's place in `found`. */
static void gen_pass(const Lookup *l, const char *step)
{
    Ir *ir = l->g->ir;
    IrLoop rows = ir_loop(ir, l->reader->rows, "look_up");
    IrValue place = ir_element(ir, l->found, rows.index, WORD);
    IrValue key = build_key(l->g, l->key, l->reader, rows.index);
    ir_store(ir, IR_CALL(ir, step, l->table, l->shape, key, ir_load(ir, ir->i64, place)), place);
    ir_end_loop(ir, &rows);
}

void gen_find_keys(Gen *g, const Key *key, const Reader *reader, IrValue keys, IrValue found)
{
    Ir *ir = g->ir;
    IrValue shape = ir_bytes(ir, &key->shape, sizeof key->shape);
    IrValue table = ir_stack(ir, sizeof(RtKeyTable), "table");
    IrValue spill = ir_stack(ir, (size_t)key->shape.words * WORD, "spill");
    ir_move_bytes(ir, table, ir_offset(ir, keys, offsetof(RtKeys, table)), sizeof(RtKeyTable));

    Lookup lookup = {g, key, reader, table, shape, found};
    IrValue count = ir_load(ir, ir->i64, ir_offset(ir, keys, offsetof(RtKeys, count)));
    IrIf large =
        ir_if(ir, ir_compare(ir, LLVMIntUGT, count, ir_i64(ir, RT_KEYS_IN_CACHE)), "large");
    gen_pass(&lookup, "rt_keys_fetch_index");
    gen_pass(&lookup, "rt_keys_fetch_state");
    if (key->shape.texts)
        gen_pass(&lookup, "rt_keys_fetch_text");
    ir_else(ir, &large);
    gen_pass(&lookup, "rt_keys_guess");
    ir_end_if(ir, &large);

    IrLoop rows = ir_loop(ir, reader->rows, "find");
    IrValue place = ir_element(ir, found, rows.index, WORD);
    IrValue state =
        IR_CALL(ir, "rt_keys_find", keys, table, shape, build_key(g, key, reader, rows.index),
                ir_load(ir, ir->i64, place), spill);
    gen_check(g, ir_not(ir, ir_nonzero(ir, state)), RT_NO_MEMORY, (Span){0});
    ir_store(ir, ir_offset(ir, state, (size_t)key->shape.words * WORD), place);
    ir_end_loop(ir, &rows);
}

void gen_load_key(Gen *g, const Key *key, IrValue found, Value *values)
{
    IrValue state = ir_offset(g->ir, found, -(size_t)key->shape.words * WORD);
    for (int i = 0; i < key->columns.count; i++)
        values[i] = cell_load(g, key->cells[i], state, NULL);
}
