#include "runtime/connectors/row_chains.h"

#include "runtime/core/program.h"
#include "runtime/values/type.h"

/* Values of one size: those of all rows, and then room for a batch of them. */
typedef struct {
    size_t size;
    RtBuffer held, taken;
} Values;

typedef struct RtChainColumn {
    Values values, nulls;
} Column;

static bool open_values(Values *values, RtMemory *memory, size_t size)
{
    *values = (Values){size, {memory}, {memory}};
    return rt_buffer_room(&values->taken, RT_BATCH_ROWS * size);
}

bool rt_chains_open(RtRowChains *chains, RtMemory *memory, const weir_field *fields,
                    uint32_t field_count)
{
    *chains = (RtRowChains){fields,
                            field_count,
                            rt_allocate_zeroed(memory, (field_count + 1) * sizeof(Column)),
                            rt_allocate_zeroed(memory, field_count * sizeof(weir_column)),
                            .links = {memory},
                            .texts = {memory},
                            .row_size = sizeof(uint32_t)};
    if (!chains->columns || !chains->taken)
        return false;
    for (uint32_t i = 0; i < field_count; i++) {
        Column *column = &chains->columns[i];
        if (!open_values(&column->values, memory, rt_type_size(fields[i].type)) ||
            !open_values(&column->nulls, memory, sizeof(bool)))
            return false;
        chains->row_size += column->values.size + column->nulls.size;
    }
    return open_values(&chains->columns[field_count].values, memory, sizeof(uint8_t));
}

/* NULL stands for zeros. */
static bool add_values(Values *values, const void *more, size_t count)
{
    if (more)
        rt_buffer_add(&values->held, more, count * values->size);
    else
        rt_buffer_repeat(&values->held, 0, count * values->size);
    return !values->held.failed;
}

static bool keep_texts(RtRowChains *chains, Column *column, size_t count)
{
    weir_text *texts = (weir_text *)column->values.held.bytes + chains->rows;
    for (size_t i = 0; i < count; i++)
        if (!rt_arena_keep_text(&chains->texts, &texts[i]))
            return false;
    return true;
}

bool rt_chains_add(RtRowChains *chains, const weir_batch *batch)
{
    for (uint32_t i = 0; i < chains->field_count; i++) {
        Column *column = &chains->columns[i];
        if (!add_values(&column->values, batch->columns[i].values, batch->rows) ||
            !add_values(&column->nulls, batch->columns[i].nulls, batch->rows) ||
            (rt_type_is_view(chains->fields[i].type) && !keep_texts(chains, column, batch->rows)))
            return false;
    }
    rt_buffer_repeat(&chains->links, 0, batch->rows * sizeof(uint32_t));
    chains->rows += (uint32_t)batch->rows;
    chains->has_changes |= batch->changes != NULL;
    return !chains->links.failed &&
           add_values(&chains->columns[chains->field_count].values, batch->changes, batch->rows);
}

static inline void *gather_of_size(const Values *values, const uint32_t *rows, size_t count,
                                   size_t size)
{
    char *taken = values->taken.bytes;
    const char *held = values->held.bytes;
    for (size_t i = 0; i < count; i++)
        memcpy(taken + i * size, held + rows[i] * size, size);
    return taken;
}

static void *gather(const Values *values, const uint32_t *rows, size_t count)
{
    switch (values->size) {
    case 1: return gather_of_size(values, rows, count, 1);
    case 4: return gather_of_size(values, rows, count, 4);
    case 8: return gather_of_size(values, rows, count, 8);
    case 16: return gather_of_size(values, rows, count, 16);
    default: return gather_of_size(values, rows, count, values->size);
    }
}

weir_batch rt_chains_take(RtRowChains *chains, RtChain *chain)
{
    const uint32_t *links = (const uint32_t *)chains->links.bytes;
    uint32_t rows[RT_BATCH_ROWS];
    size_t count = 0;
    for (; chain->first && count < RT_BATCH_ROWS; chain->first = links[chain->first - 1])
        rows[count++] = chain->first - 1;
    const Column *column = chains->columns;
    for (uint32_t i = 0; i < chains->field_count; i++, column++)
        chains->taken[i] = (weir_column){gather(&column->values, rows, count),
                                         gather(&column->nulls, rows, count)};
    return (weir_batch){chains->taken, count,
                        chains->has_changes ? gather(&column->values, rows, count) : NULL};
}

void rt_chains_clear(RtRowChains *chains)
{
    for (uint32_t i = 0; i <= chains->field_count; i++)
        chains->columns[i].values.held.size = chains->columns[i].nulls.held.size = 0;
    chains->links.size = chains->rows = 0;
    rt_arena_reset(&chains->texts);
}

static void close_values(Values *values)
{
    if (!values->size)
        return;
    rt_buffer_free(&values->held);
    rt_buffer_free(&values->taken);
}

void rt_chains_close(RtRowChains *chains)
{
    RtMemory *memory = chains->links.memory;
    if (!memory)
        return;
    for (uint32_t i = 0; chains->columns && i <= chains->field_count; i++) {
        close_values(&chains->columns[i].values);
        close_values(&chains->columns[i].nulls);
    }
    rt_free(memory, chains->columns, (chains->field_count + 1) * sizeof(Column));
    rt_free(memory, chains->taken, chains->field_count * sizeof(weir_column));
    rt_buffer_free(&chains->links);
    rt_arena_free(&chains->texts);
}
