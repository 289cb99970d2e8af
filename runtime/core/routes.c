/* The calls of weir.h for hosts that spread a query over threads or machines. */
#include "runtime/core/routes.h"

#include <math.h>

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

void rt_group_hash_begin(RtGroupHash *hash)
{
    XXH3_INITSTATE(hash);
    XXH3_64bits_reset(hash);
}

uint32_t rt_group_of(const RtGroupHash *hash, uint32_t group_count)
{
    return (uint32_t)(XXH3_64bits_digest(hash) % group_count);
}

void rt_group_hash_add(RtGroupHash *hash, weir_type type, const void *value)
{
    bool present = value;
    XXH3_64bits_update(hash, &present, 1);
    if (!present)
        return;
    if (rt_type_is_view(type)) {
        const weir_text *text = value;
        XXH3_64bits_update(hash, &text->size, sizeof text->size);
        XXH3_64bits_update(hash, weir_text_bytes(text), text->size);
    } else if (type.kind == WEIR_FLOAT || type.kind == WEIR_DOUBLE) {
        hash_real(hash, type.kind == WEIR_FLOAT ? *(const float *)value : *(const double *)value);
    } else {
        XXH3_64bits_update(hash, value, rt_type_size(type));
    }
}

bool weir_key_groups(const weir_program *stage, uint32_t input, const weir_batch *batch,
                     uint32_t group_count, uint32_t *groups)
{
    const weir_route *route = weir_stage_route(stage, input);
    if (!route || !route->keyed || !group_count)
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        RtGroupHash hash;
        rt_group_hash_begin(&hash);
        for (const uint32_t *key = route->key; key < route->key + route->key_count; key++) {
            const weir_column *column = &batch->columns[*key];
            weir_type type = stage->inputs[input].fields[*key].type;
            rt_group_hash_add(&hash, type,
                              rt_column_is_null(column, row) ? NULL
                                                             : rt_column_value(column, type, row));
        }
        groups[row] = rt_group_of(&hash, group_count);
    }
    return true;
}
