#include "tests/api/snapshots.h"

#include "runtime/values/type.h"

static bool add_bytes(void *user, const void *bytes, size_t size)
{
    weir_bytes *layer = user;
    char *grown = realloc((void *)layer->bytes, layer->size + size);
    memcpy(grown + layer->size, bytes, size);
    *layer = (weir_bytes){grown, layer->size + size};
    return true;
}

weir_snapshot_options add_layer(Chain *chain)
{
    assert_true(chain->count < MOST_LAYERS);
    return (weir_snapshot_options){add_bytes, &chain->layers[chain->count++]};
}

void free_chain(Chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        free((void *)chain->layers[i].bytes);
    *chain = (Chain){0};
}

weir_status begin_layer(weir_query *query, Chain *chain)
{
    weir_snapshot_options options = add_layer(chain);
    return weir_begin_snapshot(query, &options, chain->count > 1);
}

weir_status end_layer(weir_query *query)
{
    weir_status status = WEIR_OK;
    for (bool is_done = false; !is_done;)
        status = weir_continue_snapshot(query, &is_done);
    return status;
}

static void add_to_hash(uint64_t *hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    *hash += size + 1;
}

static void take_value(Listener *listener, uint32_t column, weir_type type, const void *value)
{
    if (value && rt_type_is_view(type))
        add_to_hash(&listener->results.hash, weir_text_bytes(value),
                    ((const weir_text *)value)->size);
    else
        add_to_hash(&listener->results.hash, value, value ? rt_type_size(type) : 0);
    if (column < LAST_VALUES && type.kind == WEIR_BIGINT)
        listener->last[column] = value ? *(const int64_t *)value : 0;
}

static bool take_batch(void *user, uint32_t output, const weir_batch *batch)
{
    enum { MOST_ROWS = 1000000 };
    Listener *listener = user;
    if (listener->unheard >> output & 1)
        return true;
    const weir_table *table = weir_output(listener->program, output);
    for (size_t row = 0; row < batch->rows; row++) {
        if (batch->changes)
            add_to_hash(&listener->results.hash, &batch->changes[row], 1);
        for (uint32_t i = 0; i < table->field_count; i++) {
            const weir_column *column = &batch->columns[i];
            weir_type type = table->fields[i].type;
            take_value(listener, i, type,
                       rt_column_is_null(column, row) ? NULL : rt_column_value(column, type, row));
        }
    }
    listener->results.count += batch->rows;
    return listener->results.count < MOST_ROWS;
}

weir_status listen_to(Listener *listener, const weir_program *program, TestHeap *heap)
{
    *listener = (Listener){program};
    weir_options options = {heap ? test_allocator(heap) : (weir_allocator){0}, take_batch,
                            .user = listener};
    return weir_open(program, &options, &listener->query);
}
