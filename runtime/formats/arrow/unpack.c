#include "runtime/formats/arrow/unpack.h"

#include "runtime/values/nested.h"

static const weir_text *value_at(const RtArrowTree *tree, size_t row)
{
    static const weir_text empty;
    const weir_text *values = tree->column.values;
    return rt_column_is_null(&tree->column, row) ? &empty : &values[row];
}

static weir_status find_offsets(RtArena *arena, RtArrowTree *tree)
{
    int32_t *offsets = rt_arena_allocate(arena, (tree->rows + 1) * sizeof *offsets);
    if (!offsets)
        return WEIR_NO_MEMORY;
    offsets[0] = 0;
    for (size_t row = 0; row < tree->rows; row++) {
        uint32_t count = weir_element_count(value_at(tree, row)) / tree->type.member_count;
        if (__builtin_add_overflow(offsets[row], count, &offsets[row + 1]))
            return WEIR_LIMIT;
    }
    tree->offsets = offsets;
    return WEIR_OK;
}

static size_t elements_before(const RtArrowTree *tree, size_t row)
{
    return tree->offsets ? (size_t)tree->offsets[row] : row;
}

/* One member of every value, as a column. A NULL ROW has a place in it too. */
static weir_status gather(RtArena *arena, const RtArrowTree *tree, uint32_t member,
                          RtArrowTree *child)
{
    weir_type type = tree->type.members[member].type;
    size_t size = rt_type_size(type), count = elements_before(tree, tree->rows);
    char *values = rt_arena_allocate(arena, count * size + count + 1);
    if (!values)
        return WEIR_NO_MEMORY;
    bool *nulls = (bool *)(values + count * size);
    for (size_t row = 0, place = 0; row < tree->rows; row++) {
        size_t end = elements_before(tree, row + 1);
        for (size_t i = member; place < end; place++, i += tree->type.member_count) {
            RtElement element = rt_element(value_at(tree, row), i);
            RtValue value = rt_element_value(&type, element);
            memcpy(values + place * size, &value, size);
            nulls[place] = !element.begin && type.nullable;
        }
    }
    *child = (RtArrowTree){type, {values, nulls}, count};
    return rt_arrow_unpack(arena, child);
}

static weir_status wrap_entries(RtArena *arena, RtArrowTree *map)
{
    const RtArrowTree *keys = &map->children[0];
    if (memchr(keys->column.nulls, true, keys->rows))
        return WEIR_BAD_DATA;
    RtArrowTree entries = {{WEIR_ROW}, .rows = keys->rows, .children = map->children, 2};
    map->children = rt_arena_copy(arena, &entries, sizeof entries);
    map->child_count = 1;
    return map->children ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status rt_arrow_unpack(RtArena *arena, RtArrowTree *tree)
{
    if (!rt_type_is_nested(tree->type))
        return WEIR_OK;
    tree->child_count = tree->type.member_count;
    tree->children = rt_arena_allocate(arena, tree->child_count * sizeof *tree);
    if (!tree->children)
        return WEIR_NO_MEMORY;
    weir_status status = tree->type.kind == WEIR_ROW ? WEIR_OK : find_offsets(arena, tree);
    for (uint32_t i = 0; !status && i < tree->child_count; i++)
        status = gather(arena, tree, i, &tree->children[i]);
    return !status && rt_type_has_keys(tree->type) ? wrap_entries(arena, tree) : status;
}
