/* Reads dates, times and intervals, for rt_parse_value and date patterns. */
#pragma once

#include "runtime/values/span.h"
#include "runtime/values/spelling.h"

/* Each takes the whole text, and drops the digits of a second that lie past `precision`. */
RtOutcome rt_parse_date(RtSpan text, RtReading reading, int32_t *day);
RtOutcome rt_parse_time(RtSpan text, int precision, int64_t *ticks);
RtOutcome rt_parse_timestamp(RtSpan text, const weir_type *type, int64_t *ticks);
RtOutcome rt_parse_interval(RtSpan text, int precision, int64_t *ticks); /* +1 02:03:04.5 */
RtOutcome rt_parse_months(RtSpan text, int32_t *months);                 /* +1-02 */

/* Up to `most` digits after the point, as nanoseconds; -1 if there are fewer than `least`. */
int32_t rt_take_nanos(RtSpan *text, int least, int most);

/* Z, UTC, GMT, +02, +0200 or +02:00, as seconds ahead of UTC. */
bool rt_take_zone(RtSpan *text, int32_t *offset);
