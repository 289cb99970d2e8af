#include "compiler/codegen/parts.h"

#include "compiler/codegen/bitcode.h"
#include "runtime/connectors/filesystem.h"
#include "runtime/formats/format.h"

typedef LIST(IrValue) Parts;

/* The runtime defines a connector or a format that is called a-b as rt_a_b_KIND. */
static void add_once(Ir *ir, Parts *parts, const char *name, const char *kind)
{
    char *symbol = arena_printf(ir->arena, "rt_%s_%s", name, kind);
    for (char *dash = symbol; (dash = strchr(dash, '-'));)
        *dash = '_';
    IrValue address = ir_runtime_constant(ir, symbol);
    FOR_EACH (known, *parts)
        if (*known == address)
            return;
    PUSH(ir->arena, *parts, address);
}

static IrValue gen_list(Ir *ir, Parts parts)
{
    PUSH(ir->arena, parts, LLVMConstNull(ir->pointer));
    return ir_global(ir, LLVMConstArray2(ir->pointer, parts.items, (uint64_t)parts.count), "parts");
}

IrValue gen_connector_list(Ir *ir, PlanList tables)
{
    Parts parts = {0};
    FOR_EACH (plan, tables) {
        const RtConnector *connector = rt_connector_of(&(*plan)->table);
        if (connector)
            add_once(ir, &parts, connector->name, "connector");
    }
    return gen_list(ir, parts);
}

IrValue gen_path_filter_list(Ir *ir, PlanList tables)
{
    Parts parts = {0};
    FOR_EACH (plan, tables)
        if (rt_option_text(&(*plan)->table, RT_PATTERN_OPTION))
            add_once(ir, &parts, "regex", "path_filter");
    return gen_list(ir, parts);
}

IrValue gen_format_list(Ir *ir, PlanList tables)
{
    Parts parts = {0};
    FOR_EACH (plan, tables) {
        const weir_table *table = &(*plan)->table;
        const RtFormat *format = rt_format_of(table);
        const RtFormat *of_keys = rt_format_named(rt_formats, rt_option_text(table, "key.format"));
        if (format)
            add_once(ir, &parts, format->name, "format");
        if (of_keys)
            add_once(ir, &parts, of_keys->name, "format");
    }
    return gen_list(ir, parts);
}
