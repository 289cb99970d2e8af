/* rt_json_pack_nested: makes ROWs, arrays and maps from the columns of their members, innermost
 * first. weir.h has their layout. */
#include "runtime/formats/json/rows.h"

#include "runtime/values/nested.h"

/* Copies of a fixed size are the quickest, so a short element takes SPILL bytes along, and a short
 * value a BLOCK. */
enum { SPILL = sizeof(weir_int128), BLOCK = 64 };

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

/* The elements of all of a field's cells, end to end. Both parts can be read a BLOCK too far. */
typedef struct {
    char *bytes;
    uint32_t *ends; /* ends[-1] is 0 */
} Elements;

static inline __attribute__((always_inline)) void
put_elements(Elements out, const RtJsonField *members, uint32_t width, uint32_t items)
{
    uint32_t size = 0;
    for (uint32_t item = 0; item < items; item++) {
        for (const RtJsonField *member = members; member < members + width; member++) {
            uint32_t null = member->nulls[item] ? WEIR_ELEMENT_IS_NULL : 0;
            size += put_element(out.bytes + size, member, item);
            *out.ends++ = size | null;
        }
    }
}

/* Makes a value of the elements from `first` to before `last`, and returns its size. */
static inline uint32_t put_value(char *out, Elements elements, ptrdiff_t first, ptrdiff_t last)
{
    typedef uint32_t Ends __attribute__((vector_size(BLOCK / 4)));
    uint32_t start = elements.ends[first - 1] & ~WEIR_ELEMENT_IS_NULL;
    uint32_t size = (elements.ends[last - 1] & ~WEIR_ELEMENT_IS_NULL) - start;
    size_t ends_size = (size_t)(last - first) * sizeof(uint32_t);
    if (size <= BLOCK)
        memcpy(out, elements.bytes + start, BLOCK);
    else
        memcpy(out, elements.bytes + start, size);
    for (size_t done = 0; !done || done < ends_size;) {
        for (int half = 0; half < 2; half++, done += sizeof(Ends)) {
            Ends ends;
            memcpy(&ends, (const char *)(elements.ends + first) + done, sizeof ends);
            ends -= start;
            memcpy(out + size + done, &ends, sizeof ends);
        }
    }
    return size + (uint32_t)ends_size;
}

/* Leaves in each cell's span where its value lies. */
static void put_values(char *out, Elements elements, RtJsonField *given, uint32_t count)
{
    const RtJsonField field = *given; /* which no store can alias */
    ptrdiff_t width = field.type.member_count;
    for (uint32_t cell = 0, at = 0; cell < count; cell++) {
        RtCsvSpan items = field.nulls[cell] ? (RtCsvSpan){0} : rt_json_items_of(&field, cell);
        uint32_t start = at;
        at += put_value(out + at, elements, items.start * width, items.end * width);
        field.spans[cell] = (RtCsvSpan){start, at};
    }
    memset(field.spans + count, 0, RT_CSV_MAX_LANES * sizeof *field.spans);
}

static bool pack_cells(RtJsonRows *rows, RtJsonField *field, uint32_t count, uint32_t items)
{
    uint32_t width = field->type.member_count;
    size_t room = RT_CSV_MARGIN + BLOCK;
    for (uint32_t i = 0; i < width; i++) {
        settle_reals(&field->members[i], items);
        room += room_for(&field->members[i], items);
    }
    if (room >= WEIR_ELEMENT_IS_NULL)
        return false;
    char *out = rt_arena_allocate(&rows->values, RT_CSV_MARGIN + room);
    if (!out || !rt_scratch_reserve(rows->values.memory, &rows->elements, room))
        return false;
    out += RT_CSV_MARGIN;
    uint32_t *ends = (uint32_t *)rows->elements.bytes + 1;
    Elements elements = {(char *)(ends + (size_t)items * width), ends};
    ends[-1] = 0;
    if (width == 1)
        put_elements(elements, &(const RtJsonField[]){*field->members}[0], 1, items);
    else
        put_elements(elements, field->members, width, items);
    put_values(out, elements, field, count);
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
