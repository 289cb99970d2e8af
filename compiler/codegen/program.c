#include "compiler/codegen/program.h"

#include "compiler/codegen/bitcode.h"
#include "compiler/codegen/match.h"
#include "runtime/core/order.h"
#include "runtime/core/watermark.h"

static IrValue gen_fields(Ir *ir, const weir_field *fields, size_t count)
{
    Blob blob;
    weir_field *copies = blob_begin(&blob, ir, count * sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        blob_point_at_string(&blob, (void *)&copies[i].name, fields[i].name);
        copies[i].type.kind = fields[i].type.kind;
        copies[i].type.precision = fields[i].type.precision;
        copies[i].type.scale = fields[i].type.scale;
        copies[i].type.padded = fields[i].type.padded;
        copies[i].type.nullable = fields[i].type.nullable;
        copies[i].unused = fields[i].unused;
    }
    return blob_end(&blob, "fields");
}

static IrValue gen_columns(Ir *ir, const Plan *plan)
{
    if (plan->kind == PLAN_SCAN)
        return gen_fields(ir, plan->table.fields, plan->table.field_count);
    weir_field *fields = NEW_ARRAY(ir->arena, weir_field, plan->columns.count);
    for (int i = 0; i < plan->columns.count; i++)
        fields[i] = (weir_field){plan->columns.items[i].name, plan->columns.items[i].type, false};
    return gen_fields(ir, fields, (size_t)plan->columns.count);
}

static IrValue gen_table(Ir *ir, const weir_table *table)
{
    Blob options_blob;
    weir_option *options = blob_begin(&options_blob, ir, table->option_count * sizeof *options);
    for (uint32_t i = 0; i < table->option_count; i++) {
        blob_point_at_string(&options_blob, (void *)&options[i].key, table->options[i].key);
        blob_point_at_string(&options_blob, (void *)&options[i].value, table->options[i].value);
    }
    Blob blob;
    weir_table *copy = blob_begin(&blob, ir, sizeof *copy);
    blob_point_at_string(&blob, (void *)&copy->name, table->name);
    blob_point(&blob, (void *)&copy->fields, gen_fields(ir, table->fields, table->field_count));
    blob_point(&blob, (void *)&copy->options, blob_end(&options_blob, "options"));
    copy->field_count = table->field_count;
    copy->option_count = table->option_count;
    copy->event_time = table->event_time;
    return blob_end(&blob, "table");
}

static IrValue gen_watermark(Gen *g, const Node *node)
{
    const Watermark *watermark = &node->head->watermark;
    bool has_bound = watermark->bound_column >= 0;
    RtWatermarkSpec spec = {
        (uint32_t)watermark->time_column,
        (uint32_t)(has_bound ? watermark->bound_column : watermark->time_column),
        has_bound ? 0 : watermark->delay};
    return ir_bytes(g->ir, &spec, sizeof spec);
}

static IrValue gen_order(Gen *g, const Node *node)
{
    const Order *order = &node->head->order;
    RtSortKey *keys = NEW_ARRAY(g->arena, RtSortKey, order->keys.count);
    for (int i = 0; i < order->keys.count; i++) {
        keys[i].column = (uint32_t)order->keys.items[i].column;
        keys[i].descending = order->keys.items[i].descending;
        keys[i].nulls_first = order->keys.items[i].nulls_first;
    }
    Blob blob;
    RtOrderSpec *spec = blob_begin(&blob, g->ir, sizeof *spec);
    blob_point(&blob, (void *)&spec->keys,
               ir_bytes(g->ir, keys, (size_t)order->keys.count * sizeof *keys));
    spec->key_count = (uint32_t)order->keys.count;
    spec->by_watermark = order->by_watermark;
    return blob_end(&blob, "order.spec");
}

static const struct {
    const char *name, *symbol;
    IrValue (*gen_details)(Gen *g, const Node *node);
} kinds[] = {
    [PLAN_VALUES] = {"Values", "rt_values_node", gen_values},
    [PLAN_WATERMARK] = {"Watermark", "rt_watermark_node", gen_watermark},
    [PLAN_PROJECT] = {"Pipeline", "rt_pipeline_node", gen_pipeline},
    [PLAN_ORDER] = {"Order", "rt_order_node", gen_order},
    [PLAN_MATCH] = {"Match", "rt_match_node", gen_match},
    [PLAN_SINK] = {"Result", "rt_result_node", NULL},
};

static void describe_node(Gen *g, const Node *node, Blob *blob, RtNodeSpec *spec)
{
    Ir *ir = g->ir;
    PlanKind kind = node->head ? node->head->kind : PLAN_PROJECT;
    blob_point(blob, (void *)&spec->kind, ir_runtime_constant(ir, kinds[kind].symbol));
    blob_point_at_string(blob, (void *)&spec->name, kinds[kind].name);
    spec->sees_pushed_rows = node->sees_pushed_rows;
    if (node->input) {
        blob_point(blob, (void *)&spec->inputs, gen_columns(ir, node->input));
        spec->input_count = (uint32_t)node->input->columns.count;
    }
    if (kinds[kind].gen_details) {
        blob_point(blob, (void *)&spec->details, kinds[kind].gen_details(g, node));
        blob_point(blob, (void *)&spec->outputs, gen_columns(ir, node->last));
        spec->output_count = (uint32_t)node->last->columns.count;
    }
}

static IrValue gen_sites(Gen *g, const Source *source)
{
    Blob blob;
    RtSite *sites = blob_begin(&blob, g->ir, (size_t)g->sites.count * sizeof *sites);
    for (int i = 0; i < g->sites.count; i++) {
        Site site = g->sites.items[i];
        const char *text = span_text(g->arena, source, site.span);
        if (site.target)
            text = arena_printf(g->arena, "%s, which fills %s", text, site.target);
        blob_point_at_string(&blob, (void *)&sites[i].place,
                             span_place(g->arena, source, site.span));
        blob_point_at_string(&blob, (void *)&sites[i].text, text);
    }
    return blob_end(&blob, "sites");
}

IrValue gen_program(Ir *ir, const Source *source, const Chain *chain)
{
    Gen g = {.ir = ir, .arena = ir->arena};
    Blob nodes_blob;
    RtNodeSpec *nodes = blob_begin(&nodes_blob, ir, (size_t)chain->nodes.count * sizeof *nodes);
    for (int i = 0; i < chain->nodes.count; i++)
        describe_node(&g, &chain->nodes.items[i], &nodes_blob, &nodes[i]);

    Blob blob;
    weir_program *program = blob_begin(&blob, ir, sizeof *program);
    program->abi_version = WEIR_ABI_VERSION;
    program->input_count = chain->scan != NULL;
    program->output_count = 1;
    program->node_count = (uint32_t)chain->nodes.count;
    if (chain->scan)
        blob_point(&blob, (void *)&program->inputs, gen_table(ir, &chain->scan->table));
    blob_point(&blob, (void *)&program->outputs, gen_table(ir, &chain->sink->table));
    blob_point(&blob, (void *)&program->nodes, blob_end(&nodes_blob, "nodes"));
    blob_point(&blob, (void *)&program->sites, gen_sites(&g, source));
    return blob_end(&blob, "program");
}

/* All else becomes private, so that what is unused vanishes and two scripts can share a program. */
static void hide_definitions(Ir *ir)
{
    for (IrValue f = LLVMGetFirstFunction(ir->module); f; f = LLVMGetNextFunction(f))
        if (!LLVMIsDeclaration(f))
            LLVMSetLinkage(f, LLVMInternalLinkage);
    for (IrValue v = LLVMGetFirstGlobal(ir->module); v; v = LLVMGetNextGlobal(v))
        if (!LLVMIsDeclaration(v) && LLVMGetLinkage(v) == LLVMExternalLinkage)
            LLVMSetLinkage(v, LLVMInternalLinkage);
}

static void export(IrValue global)
{
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetUnnamedAddress(global, LLVMNoUnnamedAddr);
}

void gen_script(Ir *ir, const Source *source, Script script, const char *symbol)
{
    Blob statements_blob;
    RtStatement *statements =
        blob_begin(&statements_blob, ir, (size_t)script.count * sizeof *statements);
    for (int i = 0; i < script.count; i++) {
        const ScriptStep *step = &script.items[i];
        blob_point_at_string(&statements_blob, (void *)&statements[i].text, step->text);
        if (!step->text)
            blob_point(&statements_blob, (void *)&statements[i].program,
                       gen_program(ir, source, &step->chain));
    }
    Blob blob;
    RtScript *header = blob_begin(&blob, ir, sizeof *header);
    header->abi_version = WEIR_ABI_VERSION;
    header->statement_count = (uint32_t)script.count;
    blob_point(&blob, (void *)&header->statements, blob_end(&statements_blob, "statements"));
    hide_definitions(ir);
    export(blob_end(&blob, symbol));
}
