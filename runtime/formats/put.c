#include "runtime/formats/put.h"

char *rt_put_new_day(char *out, RtDay *day, int precision, int64_t ticks, char separator)
{
    size_t size = rt_spell_value(&(weir_type){WEIR_TIMESTAMP, precision}, &ticks, out);
    char *space = memchr(out, ' ', size);
    *space = separator;
    day->size = (uint32_t)(space + 1 - out);
    memcpy(day->text, out, sizeof day->text);
    day->ticks = rt_ticks_per_second(precision) * RT_SECONDS_PER_DAY;
    if (__builtin_sub_overflow(ticks, rt_floor_modulo(ticks, day->ticks), &day->midnight))
        day->ticks = 0; /* it began before the first tick, so it cannot be kept */
    return out + size;
}
