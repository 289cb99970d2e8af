#include "runtime/formats/json/cells.h"

enum { SPARE_LEADS = 128, MAX_LEADS = 4096 }; /* the spare ones are for fields that no column has */
enum { SPARE_CELLS = 64 };                    /* they are read many at a time */

static bool is_row(const RtJsonField *field)
{
    return field->opens && field->type.kind == WEIR_ROW;
}

static RtJsonField *end_of_members(const RtJsonField *field)
{
    return field->opens ? field->members + field->type.member_count : field->members;
}

/* A copy of the first `kept` bytes, and then zeros. */
static void *enlarge(RtArena *layout, const void *old, size_t kept, size_t size)
{
    char *block = rt_arena_allocate(layout, size + RT_CACHE_LINE);
    if (!block)
        return NULL;
    block += -(uintptr_t)block % RT_CACHE_LINE;
    memset(kept ? mempcpy(block, old, kept) : block, 0, size - kept);
    return block;
}

/* ---- Cells ---- */

bool rt_json_grow_cells(RtArena *layout, RtJsonField *field, uint32_t capacity)
{
    if (!field->wanted)
        return true;
    for (RtJsonField *member = field->members; is_row(field) && member < end_of_members(field);
         member++)
        if (!rt_json_grow_cells(layout, member, capacity))
            return false;
    size_t kept = field->capacity, room = (size_t)capacity + SPARE_CELLS;
    uint8_t *states = enlarge(layout, field->states, kept, room);
    RtCsvSpan *spans = enlarge(layout, field->spans, kept * sizeof *spans, room * sizeof *spans);
    field->nulls = enlarge(layout, NULL, 0, room);
    field->values = enlarge(layout, NULL, 0, room * field->width);
    if (!states || !spans || !field->nulls || !field->values)
        return false;
    field->states = states;
    field->spans = spans;
    field->capacity = capacity;
    return true;
}

void rt_json_empty_cell(RtJsonField *field, uint32_t cell)
{
    if (!field->wanted)
        return;
    field->states[cell] = RT_JSON_MISSING_VALUE;
    for (RtJsonField *member = field->members; is_row(field) && member < end_of_members(field);
         member++)
        rt_json_empty_cell(member, cell);
}

void rt_json_empty_cells(RtJsonField *field, uint32_t count)
{
    if (!field->wanted || !count)
        return;
    memset(field->states, RT_JSON_MISSING_VALUE, count);
    for (RtJsonField *member = field->members; member != end_of_members(field); member++)
        rt_json_empty_cells(member, rt_json_item_count(field, count));
    field->items = 0;
}

/* ---- Names ---- */

void rt_json_forget_leads(RtJsonField *row)
{
    for (RtJsonLead *lead = row->leads; lead <= row->last_lead; lead++)
        lead->bits = UINT64_MAX;
}

void rt_json_forget_names(RtJsonField *field)
{
    field->named_exactly = false;
    if (is_row(field))
        rt_json_forget_leads(field);
    for (RtJsonField *member = field->members; member != end_of_members(field); member++)
        rt_json_forget_names(member);
}

static bool index_names(RtArena *layout, RtJsonField *row)
{
    size_t count = row->type.member_count;
    size_t leads = (count < MAX_LEADS ? count : MAX_LEADS) + SPARE_LEADS;
    for (row->name_mask = 255;
         row->name_mask < 8 * count;) /* sparse, as a collision is a mispredicted branch */
        row->name_mask = 2 * row->name_mask + 1;
    row->by_name = enlarge(layout, NULL, 0, (row->name_mask + 1) * sizeof(RtJsonField *));
    row->leads = enlarge(layout, NULL, 0, leads * sizeof *row->leads);
    if (!row->by_name || !row->leads)
        return false;
    row->last_lead = row->leads + leads - 1;
    rt_json_forget_leads(row);
    for (RtJsonField *member = row->members; member < end_of_members(row); member++) {
        uint32_t slot = rt_json_name_hash(member->name);
        while (row->by_name[slot & row->name_mask])
            slot++;
        row->by_name[slot & row->name_mask] = member;
    }
    return true;
}

/* ---- Fields ---- */

static bool add_members(RtArena *layout, RtJsonField *field, bool watched)
{
    uint32_t count = field->type.member_count;
    if (!field->converted || !rt_type_is_nested(field->type))
        return true;
    field->opens = field->type.kind == WEIR_ARRAY ? RT_JSON_ARRAY : RT_JSON_OBJECT;
    field->members = enlarge(layout, NULL, 0, count * sizeof *field->members);
    for (uint32_t i = 0; field->members && i < count; i++) {
        const weir_field *declared = &field->type.members[i];
        size_t size = is_row(field) ? strlen(declared->name) : 0;
        const char *name = enlarge(layout, declared->name, size, size + sizeof(uint64_t));
        if (!name)
            return false;
        field->members[i] = (RtJsonField){
            .type = declared->type,
            .width = (uint32_t)rt_type_size(declared->type),
            .is_view = rt_type_is_view(declared->type),
            .wanted = !declared->unused || watched,
            .converted = !declared->unused,
            .parent = field,
            .name = {name, name + size},
            .name_head = rt_json_name_head((RtSpan){name, name + size}),
        };
        if (!add_members(layout, &field->members[i], watched))
            return false;
    }
    return field->members && (!is_row(field) || index_names(layout, field));
}

RtJsonField *rt_json_fields(RtArena *layout, const weir_field *fields, uint32_t count, bool watched,
                            uint32_t rows)
{
    RtJsonField *row = rt_arena_allocate(layout, sizeof *row);
    if (!row)
        return NULL;
    *row = (RtJsonField){.type = {WEIR_ROW, .member_count = count, .members = fields},
                         .wanted = true,
                         .converted = true};
    return add_members(layout, row, watched) && rt_json_grow_cells(layout, row, rows) ? row : NULL;
}
