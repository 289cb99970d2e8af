#include "runtime/connectors/columns.h"

#include <stdlib.h>

#include "runtime/values/type.h"

bool rt_columns_open(RtColumns *room, RtIo *io, const weir_field *fields, uint32_t count)
{
    *room = (RtColumns){fields, count, rt_io_allocate(io, (count + 1) * sizeof(weir_column))};
    for (uint32_t i = 0; room->columns && i < count; i++) {
        if (fields[i].unused)
            continue;
        size_t size = RT_BATCH_ROWS * rt_type_size(fields[i].type);
        char *block = rt_io_allocate(io, size + RT_BATCH_ROWS);
        if (!block)
            return false;
        room->columns[i] =
            (weir_column){block, fields[i].type.nullable ? (bool *)(block + size) : NULL};
    }
    return room->columns;
}

void rt_columns_close(RtColumns *room)
{
    for (uint32_t i = 0; room->columns && i < room->count; i++)
        free((void *)room->columns[i].values);
    free(room->columns);
}

void rt_columns_put(RtColumns *room, uint32_t column, size_t row, const void *value)
{
    static const weir_text zeros;
    const weir_column *target = &room->columns[column];
    size_t size = rt_type_size(room->fields[column].type);
    memcpy((char *)target->values + row * size, value ? value : &zeros, size);
    if (target->nulls)
        ((bool *)target->nulls)[row] = !value;
}
