#include "runtime/core/union.h"

#include "runtime/core/snapshot/saved.h"

typedef struct {
    int64_t watermark; /* INT64_MAX once it has finished */
    bool has_finished;
} Port;

typedef struct {
    RtNode node;
    Port *ports;
    int64_t sent;
    uint32_t finished;
} Union;

static size_t ports_size(const RtNode *node)
{
    return node->spec->port_count * sizeof(Port);
}

static weir_status open_union(RtNode *node)
{
    Union *merge = (Union *)node;
    merge->sent = INT64_MIN;
    merge->ports = rt_allocate_zeroed(node->memory, ports_size(node));
    for (uint32_t port = 0; merge->ports && port < node->spec->port_count; port++)
        merge->ports[port].watermark = INT64_MIN;
    return merge->ports ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_union(RtNode *node)
{
    rt_free(node->memory, ((Union *)node)->ports, ports_size(node));
}

static weir_status take_rows(RtNode *node, const weir_batch *batch)
{
    static const uint8_t inserts[RT_BATCH_ROWS] = {WEIR_INSERT};
    if (batch->changes || !node->spec->updating)
        return rt_send_rows(node, batch);
    return rt_send_rows(node, &(weir_batch){batch->columns, batch->rows, inserts});
}

static weir_status take_watermark(RtNode *node, int64_t time)
{
    Union *merge = (Union *)node;
    merge->ports[node->port].watermark = time;
    for (uint32_t port = 0; time > merge->sent && port < node->spec->port_count; port++)
        if (merge->ports[port].watermark < time)
            time = merge->ports[port].watermark;
    if (time <= merge->sent)
        return WEIR_OK;
    merge->sent = time;
    return rt_send_watermark(node, time);
}

static weir_status finish_port(RtNode *node)
{
    Union *merge = (Union *)node;
    merge->finished += !merge->ports[node->port].has_finished;
    merge->ports[node->port].has_finished = true;
    return merge->finished == node->spec->port_count ? rt_send_finish(node)
                                                     : take_watermark(node, INT64_MAX);
}

/* ---- Snapshots. Branches go by name, since an edit may add, drop or move one. Those that have
 * ended say so again. ---- */

typedef struct {
    weir_text name;
    int64_t watermark;
} Branch;

static weir_text name_of(const RtNode *node, uint32_t port)
{
    const char *name = node->spec->state->producers[port];
    return weir_text_of(name, (uint32_t)strlen(name));
}

static void save_branches(RtSaver *out, const RtSavedField *list, RtNode *node, void *container)
{
    const Port *ports = *(Port **)container;
    for (uint32_t port = 0; port < node->spec->port_count; port++)
        rt_save_item(out, list, &(Branch){name_of(node, port), ports[port].watermark});
}

static bool is_named(const Branch *branch, weir_text name)
{
    return branch->name.size == name.size &&
           !memcmp(weir_text_bytes(&branch->name), weir_text_bytes(&name), name.size);
}

/* Of several copies' watermarks, the least counts. */
static weir_status load_branches(RtLoader *in, const RtSavedField *list, RtNode *node,
                                 void *container)
{
    (void)list;
    Port *ports = *(Port **)container;
    while (rt_has_item(in)) {
        Branch branch = {0};
        rt_load_item(in, &branch);
        for (uint32_t port = 0; port < node->spec->port_count; port++)
            if (is_named(&branch, name_of(node, port)) &&
                (!node->is_restored || branch.watermark < ports[port].watermark))
                ports[port].watermark = branch.watermark;
    }
    return WEIR_OK;
}

static void declare(RtNode *node, RtNodeState *state)
{
    static const RtListKind branches = {save_branches, load_branches};
    static const RtSavedField branch[] = {RT_SAVED("from", WEIR_STRING, Branch, name),
                                          RT_SAVED("watermark", WEIR_BIGINT, Branch, watermark)};
    static const RtSavedField own[] = {
        RT_SAVED("watermark", WEIR_BIGINT, Union, sent, RT_SAVED_LEAST),
        {"branches", .at = offsetof(Union, ports), .list = &branches,
         .item = RT_SAVED_RECORD(branch), sizeof(Branch)},
    };
    (void)node;
    state->own = (RtSavedRecord)RT_SAVED_RECORD(own);
}

const RtNodeKind rt_union_node = {sizeof(Union), open_union,  take_rows,         take_watermark,
                                  finish_port,   close_union, .declare = declare};
