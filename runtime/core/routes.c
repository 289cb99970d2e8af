/* The calls of weir.h for hosts that spread a query over threads or machines. */
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/core/program.h"
#include "runtime/values/type.h"

const weir_program *weir_stage(const weir_program *program, uint32_t stage)
{
    return stage < program->stage_count ? program->stages[stage] : NULL;
}

const weir_route *weir_stage_route(const weir_program *stage, uint32_t input)
{
    return stage->routes && input < stage->input_count ? &stage->routes[input] : NULL;
}

int32_t weir_stage_result(const weir_program *stage, uint32_t output)
{
    return stage->results && output < stage->output_count ? stage->results[output] : -1;
}

static void hash_real(XXH3_state_t *state, double value)
{
    value = isnan(value) ? NAN : value + 0.0;
    XXH3_64bits_update(state, &value, sizeof value);
}

/* This encoding is fixed, since a key's group says where its state is stored; docs/c-api.md has it.
 */
static void hash_value(XXH3_state_t *state, weir_type type, const weir_column *column, size_t row)
{
    const void *value = rt_column_value(column, type, row);
    bool present = !rt_column_is_null(column, row);
    XXH3_64bits_update(state, &present, 1);
    if (!present)
        return;
    if (rt_type_is_view(type)) {
        const weir_text *text = value;
        XXH3_64bits_update(state, &text->size, sizeof text->size);
        XXH3_64bits_update(state, weir_text_bytes(text), text->size);
    } else if (type.kind == WEIR_FLOAT || type.kind == WEIR_DOUBLE) {
        hash_real(state, type.kind == WEIR_FLOAT ? *(const float *)value : *(const double *)value);
    } else {
        XXH3_64bits_update(state, value, rt_type_size(type));
    }
}

bool weir_key_groups(const weir_program *stage, uint32_t input, const weir_batch *batch,
                     uint32_t group_count, uint32_t *groups)
{
    const weir_route *route = weir_stage_route(stage, input);
    if (!route || !route->keyed || !group_count)
        return false;
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    for (size_t row = 0; row < batch->rows; row++) {
        XXH3_64bits_reset(&state);
        for (const uint32_t *column = route->key; column < route->key + route->key_count; column++)
            hash_value(&state, stage->inputs[input].fields[*column].type, &batch->columns[*column],
                       row);
        groups[row] = (uint32_t)(XXH3_64bits_digest(&state) % group_count);
    }
    return true;
}
