/* How runtime/values/totals.h is saved. */
#include "runtime/core/snapshot/saved.h"
#include "runtime/values/totals.h"

static void save_parts(RtSaver *out, const RtSavedField *list, RtNode *node, void *expansion)
{
    (void)node;
    const double *parts = ((RtExpansion *)expansion)->parts;
    for (int i = 0; i < RT_EXPANSION_PARTS && parts[i] != 0; i++)
        rt_save_item(out, list, &parts[i]);
}

static weir_status load_parts(RtLoader *in, const RtSavedField *list, RtNode *node, void *expansion)
{
    (void)list, (void)node;
    for (int i = 0; i < RT_EXPANSION_PARTS && rt_has_item(in); i++)
        rt_load_item(in, &((RtExpansion *)expansion)->parts[i]);
    return rt_has_item(in) ? rt_refuse_item(in) : WEIR_OK;
}

const RtListKind rt_expansion_list = {save_parts, load_parts};

/* One item, or none if it has no values. */
static void save_totals(RtSaver *out, const RtSavedField *list, RtNode *node, void *totals)
{
    (void)node;
    if (((RtTotals *)totals)->count)
        rt_save_item(out, list, totals);
}

static weir_status load_totals(RtLoader *in, const RtSavedField *list, RtNode *node, void *totals)
{
    (void)list, (void)node;
    if (rt_has_item(in))
        rt_load_item(in, totals);
    return WEIR_OK;
}

const RtListKind rt_totals_list = {save_totals, load_totals};
