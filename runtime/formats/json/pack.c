/* rt_json_pack_nested: makes ROWs, arrays and maps from the columns of their members, innermost
 * first. weir.h has their layout. */
#include "runtime/formats/json/rows.h"

#include "runtime/values/nested.h"

/* Copies of a fixed size are the quickest, so each short value takes SPILL bytes along, and each
 * short list of ends a BLOCK. */
enum { SPILL = sizeof(weir_int128), BLOCK = 32 };

/* So that equal values have equal bytes. */
static void settle_reals(RtJsonField *field, uint32_t count)
{
    for (uint32_t i = 0; field->type.kind == WEIR_FLOAT && i < count; i++)
        ((float *)field->values)[i] = rt_canonical_float(((float *)field->values)[i]);
    for (uint32_t i = 0; field->type.kind == WEIR_DOUBLE && i < count; i++)
        ((double *)field->values)[i] = rt_canonical_double(((double *)field->values)[i]);
}

/* At least the bytes that these cells take as elements. */
static size_t room_for(const RtJsonField *field, uint32_t count)
{
    if (!rt_type_is_view(field->type))
        return count * (field->width + sizeof(uint32_t));
    size_t room = count * sizeof(uint32_t);
    for (uint32_t i = 0; i < count; i++)
        room += ((const weir_text *)field->values)[i].size;
    return room;
}

/* Returns the size of the element, which is 0 for a NULL. */
static inline uint32_t put_element(char *out, const RtJsonField *field, uint32_t cell)
{
    const char *value = field->values + (size_t)cell * field->width;
    if (!field->is_view) {
        memcpy(out, value, SPILL);
        return field->nulls[cell] ? 0 : field->width;
    }
    const weir_text *text = (const weir_text *)value;
    if (text->size <= WEIR_TEXT_INLINE)
        memcpy(out, value + offsetof(weir_text, head), SPILL);
    else
        memcpy(out, text->bytes, text->size);
    return text->size;
}

/* `ends` has room for an entry for each element, and a block more. */
static inline __attribute__((always_inline)) uint32_t put_elements(char *out, uint32_t *ends,
                                                                   const RtJsonField *members,
                                                                   uint32_t width, RtCsvSpan items)
{
    uint32_t size = 0;
    size_t count = 0;
    for (uint32_t item = items.start; item < items.end; item++) {
        for (const RtJsonField *member = members; member < members + width; member++) {
            uint32_t null = member->nulls[item] ? WEIR_ELEMENT_IS_NULL : 0;
            size += put_element(out + size, member, item);
            ends[count++] = size | null;
        }
    }
    if (count * sizeof *ends <= BLOCK)
        memcpy(out + size, ends, BLOCK);
    else
        memcpy(out + size, ends, count * sizeof *ends);
    return size + (uint32_t)(count * sizeof *ends);
}

/* Leaves in each cell's span where its value lies. */
static void put_values(char *out, uint32_t *ends, RtJsonField *field, uint32_t count)
{
    const RtJsonField first = *field->members; /* which no store can alias */
    uint32_t width = field->type.member_count, at = 0;
    RtCsvSpan *spans = field->spans;
    for (uint32_t cell = 0; cell < count; cell++) {
        uint32_t start = at;
        RtCsvSpan items = field->nulls[cell] ? (RtCsvSpan){0} : rt_json_items_of(field, cell);
        if (width == 1)
            at += put_elements(out + at, ends, &first, 1, items);
        else
            at += put_elements(out + at, ends, field->members, width, items);
        spans[cell] = (RtCsvSpan){start, at};
    }
    memset(spans + count, 0, RT_CSV_MAX_LANES * sizeof *spans);
}

static bool pack_cells(RtJsonRows *rows, RtJsonField *field, uint32_t count, uint32_t items)
{
    size_t room = 2 * RT_CSV_MARGIN;
    for (uint32_t i = 0; i < field->type.member_count; i++) {
        settle_reals(&field->members[i], items);
        room += room_for(&field->members[i], items);
    }
    size_t most = field->type.member_count * (field->type.kind == WEIR_ROW ? 1 : (size_t)items);
    char *out = room < WEIR_ELEMENT_IS_NULL ? rt_arena_allocate(&rows->values, room) : NULL;
    uint32_t *ends = rt_arena_allocate(&rows->values, most * sizeof *ends + BLOCK);
    if (!out || !ends)
        return false;
    out += RT_CSV_MARGIN;
    put_values(out, ends, field, count);
    rows->records->kernels->parse(
        &(RtCsvCells){out, field->spans, count, {WEIR_STRING}, field->values});
    for (uint32_t cell = 0; rt_type_has_keys(field->type) && cell < count; cell++)
        if (rt_order_entries(&rows->values, &field->type, (weir_text *)field->values + cell))
            return false;
    return true;
}

static bool pack(RtJsonRows *rows, RtJsonField *field, uint32_t count)
{
    if (!field->opens || !count)
        return true;
    uint32_t items = rt_json_item_count(field, count);
    for (uint32_t i = 0; i < field->type.member_count; i++)
        if (!pack(rows, &field->members[i], items))
            return false;
    return field == rows->root || pack_cells(rows, field, count, items);
}

void rt_json_pack_nested(RtJsonRows *rows)
{
    rows->out_of_memory = rows->out_of_memory || !pack(rows, rows->root, rows->count);
}
