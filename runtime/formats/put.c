#include "runtime/formats/put.h"

int64_t rt_enter_day(RtDay *day, int precision, int64_t ticks, char separator)
{
    char text[RT_SPELLING_MAX];
    size_t size = rt_spell_value(&(weir_type){WEIR_TIMESTAMP, precision}, &ticks, text);
    day->size = (uint32_t)((char *)memchr(text, ' ', size) + 1 - text);
    memcpy(day->text, text, day->size);
    day->text[day->size - 1] = separator;
    day->ticks = rt_ticks_per_second(precision) * RT_SECONDS_PER_DAY;
    int64_t clock = rt_floor_modulo(ticks, day->ticks);
    if (__builtin_sub_overflow(ticks, clock, &day->midnight))
        day->ticks = 0; /* it began before the first tick, so it cannot be kept */
    return clock;
}
