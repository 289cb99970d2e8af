#include "compiler/codegen/pipeline.h"

#include "compiler/codegen/blob.h"
#include "runtime/core/stage.h"

Reader reader_open(Gen *g, ColumnList columns)
{
    Ir *ir = g->ir;
    Reader reader = {columns, NEW_ARRAY(g->arena, IrValue, columns.count),
                     NEW_ARRAY(g->arena, IrValue, columns.count),
                     ir_load(ir, ir->i64, GEN_STAGE_FIELD(g, RtStage, input_rows)),
                     ir_load(ir, ir->pointer, GEN_STAGE_FIELD(g, RtStage, input_changes))};
    IrValue inputs = ir_load(ir, ir->pointer, GEN_STAGE_FIELD(g, RtStage, inputs));
    for (int i = 0; i < columns.count; i++) {
        IrValue column = ir_offset(ir, inputs, (size_t)i * sizeof(weir_column));
        reader.values[i] =
            ir_load(ir, ir->pointer, ir_offset(ir, column, offsetof(weir_column, values)));
        reader.nulls[i] =
            ir_load(ir, ir->pointer, ir_offset(ir, column, offsetof(weir_column, nulls)));
    }
    return reader;
}

Value reader_value(Gen *g, const Reader *reader, int column, IrValue row)
{
    Ir *ir = g->ir;
    SqlType type = reader->columns.items[column].type;
    IrValue address = ir_element(ir, reader->values[column], row, rt_type_size(type));
    Value value = value_of(g, ir_load(ir, value_ir_type(g, type), address), type);
    value.type = type;
    if (type.nullable)
        value.is_null = ir_load(ir, ir->i1, ir_element(ir, reader->nulls[column], row, 1));
    return value;
}

IrValue reader_passes(Gen *g, const Reader *reader, int column)
{
    return column < 0 ? ir_bool(g->ir, true)
                      : value_is_true(g, reader_value(g, reader, column, g->row_index));
}

IrValue reader_change(Gen *g, const Reader *reader, IrValue row)
{
    return ir_load(g->ir, g->ir->i8, ir_element(g->ir, reader->changes, row, 1));
}

/* A row between two fused operators. The first one's values are read as they are needed. */
typedef struct {
    Scope scope;
    const Value *values;
    const Reader *reader;
} Row;

static Value column_of(Gen *g, const Row *row, int column)
{
    return row->reader ? reader_value(g, row->reader, column, g->row_index) : row->values[column];
}

static Value row_leaf(Gen *g, const Scope *scope, const Expr *node)
{
    return column_of(g, (const Row *)scope, node->column);
}

const Scope *reader_scope(Gen *g, const Reader *reader)
{
    return &NEW(g->arena, Row, {row_leaf}, NULL, reader)->scope;
}

const Scope *values_scope(Gen *g, const Value *values)
{
    return &NEW(g->arena, Row, {row_leaf}, values, NULL)->scope;
}

typedef struct {
    const Node *node;
    IrValue block;
    IrVariable count;
    IrValue change; /* of the row */
} Writer;

static Writer writer_open(Gen *g, const Node *node)
{
    Ir *ir = g->ir;
    return (Writer){
        node, ir_load(ir, ir->pointer, GEN_STAGE_FIELD(g, RtStage, block)),
        ir_variable(ir, ir_load(ir, ir->i64, GEN_STAGE_FIELD(g, RtStage, result_rows)), "results")};
}

/* The row is written whatever the guard, which only decides whether it counts. */
static void write_row(Gen *g, const Writer *writer, const Row *row)
{
    Ir *ir = g->ir;
    IrValue index = ir_get(ir, writer->count);
    if (writer->node->last->updating)
        ir_store(ir, writer->change, ir_element(ir, writer->block, index, 1));
    size_t offset = RT_FIRST_RESULT_COLUMN;
    for (int i = 0; i < writer->node->last->columns.count; i++) {
        SqlType type = writer->node->last->columns.items[i].type;
        if (node_passed_column(writer->node, i) < 0) {
            Value value = column_of(g, row, i);
            IrValue values = ir_offset(ir, writer->block, offset + RT_RESULT_VALUES_OFFSET);
            ir_store(ir, value.payload, ir_element(ir, values, index, rt_type_size(type)));
            if (type.nullable)
                ir_store(ir, value.is_null,
                         ir_element(ir, ir_offset(ir, writer->block, offset), index, 1));
        }
        offset += rt_result_column_size(type);
    }
    IrValue count = ir_binary(ir, LLVMAdd, index, ir_resize_unsigned(ir, g->guard, ir->i64));
    ir_set(ir, writer->count, count);
    ir_store(ir, count, GEN_STAGE_FIELD(g, RtStage, result_rows));
}

/* Whether to run the operators from `first` on for every row, and spare a branch on the data. */
static bool rest_is_cheap(const Node *node, int first)
{
    enum { MOST_COLUMNS = 8 };
    for (int i = first; i < node->fused.count; i++) {
        const Plan *plan = node->fused.items[i];
        if (plan->kind == PLAN_FILTER && !expr_is_cheap(plan->predicate))
            return false;
        for (int j = 0; plan->kind == PLAN_PROJECT && j < plan->projections.count; j++)
            if (!expr_is_cheap(plan->projections.items[j]))
                return false;
    }
    return node->last->columns.count <= MOST_COLUMNS;
}

static void gen_operators(Gen *g, const Writer *writer, int first, const Row *row);

static void gen_filter(Gen *g, const Writer *writer, int at, const Row *row)
{
    Ir *ir = g->ir;
    const Expr *predicate = writer->node->fused.items[at]->predicate;
    IrValue guard = g->guard;
    IrValue keep = ir_and(ir, guard, value_is_true(g, gen_expr(g, predicate, &row->scope)));
    if (rest_is_cheap(writer->node, at + 1)) {
        g->guard = keep;
        gen_operators(g, writer, at + 1, row);
        g->guard = guard;
    } else {
        IrIf kept = ir_if(ir, keep, "filter.keep");
        gen_operators(g, writer, at + 1, row);
        ir_end_if(ir, &kept);
    }
}

static Value *gen_all(Gen *g, ExprList exprs, const Scope *scope)
{
    Value *values = NEW_ARRAY(g->arena, Value, exprs.count);
    for (int i = 0; i < exprs.count; i++)
        values[i] = gen_expr(g, exprs.items[i], scope);
    return values;
}

static void gen_operators(Gen *g, const Writer *writer, int first, const Row *row)
{
    const Node *node = writer->node;
    if (first == node->fused.count) {
        write_row(g, writer, row);
    } else if (node->fused.items[first]->kind == PLAN_FILTER) {
        gen_filter(g, writer, first, row);
    } else {
        Row projected = {
            {row_leaf}, gen_all(g, node->fused.items[first]->projections, &row->scope), NULL};
        gen_operators(g, writer, first + 1, &projected);
    }
}

static void send_if_full(Gen *g, const Writer *writer)
{
    Ir *ir = g->ir;
    IrValue is_full =
        ir_compare(ir, LLVMIntEQ, ir_get(ir, writer->count), ir_i64(ir, RT_BATCH_ROWS));
    IrIf full = ir_if_unlikely(ir, is_full, "full");
    gen_check_fault(g, IR_CALL(ir, "rt_stage_send", g->stage));
    ir_set(ir, writer->count, ir_i64(ir, 0));
    ir_end_if(ir, &full);
}

void gen_emit_row(Gen *g, const Node *node, const Value *values, IrValue change)
{
    Ir *ir = g->ir;
    Writer writer = writer_open(g, node);
    writer.change = change ? change : ir_int(ir->i8, WEIR_INSERT);
    gen_operators(g, &writer, 0, &(Row){{row_leaf}, values, NULL});
    send_if_full(g, &writer);
}

void gen_emit_row_if(Gen *g, const Node *node, IrValue condition, const Value *values,
                     IrValue change)
{
    IrValue guard = g->guard;
    condition = ir_and(g->ir, guard, condition);
    if (rest_is_cheap(node, 0)) {
        g->guard = condition;
        gen_emit_row(g, node, values, change);
        g->guard = guard;
        return;
    }
    IrIf emitted = ir_if(g->ir, condition, "emit");
    gen_emit_row(g, node, values, change);
    ir_end_if(g->ir, &emitted);
}

/* Takes each row through the branches in turn. One alone cannot fill the results up. */
static IrValue gen_loop(Gen *g, const Node *node, BranchList branches)
{
    Ir *ir = g->ir;
    IrValue function = gen_begin_stage_function(g, "pipeline");
    Reader reader = reader_open(g, node->input->columns);
    Writer writer = writer_open(g, node);
    IrLoop rows = ir_loop(ir, reader.rows, "row");
    g->row_index = rows.index;
    writer.change = node->last->updating ? reader_change(g, &reader, rows.index) : NULL;
    Node path = *node;
    writer.node = &path;
    FOR_EACH (branch, branches) {
        path.fused = *branch;
        gen_operators(g, &writer, 0, &(Row){{row_leaf}, NULL, &reader});
        if (branches.count > 1)
            send_if_full(g, &writer);
    }
    ir_end_loop(ir, &rows);
    ir_return(ir, ir_i32(ir, RT_OK));
    return function;
}

static IrValue gen_branches(Gen *g, const Node *node, BranchList branches)
{
    int count = node->last->columns.count;
    int32_t *passed = NEW_ARRAY(g->arena, int32_t, count);
    bool computes = node->head || node_has_filter(node);
    for (int i = 0; i < count; i++) {
        int column = node_passed_column(node, i);
        passed[i] = column < 0 ? RT_COMPUTED : column;
        computes |= column < 0;
    }
    Blob blob;
    RtPipelineSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    blob_point(&blob, (void *)&spec->passed,
               ir_bytes(g->ir, passed, (size_t)count * sizeof *passed));
    if (computes)
        blob_point(&blob, (void *)&spec->run, gen_loop(g, node, branches));
    return blob_end(&blob, "pipeline.spec");
}

IrValue gen_pipeline(Gen *g, const Node *node)
{
    return gen_branches(g, node, (BranchList){(PlanList[]){node->fused}, 1});
}

IrValue gen_split(Gen *g, const Node *node)
{
    return gen_branches(g, node, node->head->branches);
}

IrValue gen_values(Gen *g, const Node *node)
{
    Blob blob;
    RtPipelineSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    blob_point(&blob, (void *)&spec->run, gen_begin_stage_function(g, "values"));
    FOR_EACH (row, node->head->rows)
        gen_emit_row(g, node, gen_all(g, *row, &(Scope){row_leaf}), NULL);
    ir_return(g->ir, ir_i32(g->ir, RT_OK));
    return blob_end(&blob, "values.spec");
}
