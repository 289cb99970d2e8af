#include "runtime/connectors/outage.h"

#include <inttypes.h>
#include <poll.h>

enum { FIRST_PAUSE = 100, LONGEST_PAUSE = 5000, REMINDER = 30000 };

static int64_t seconds_away(const RtOutage *outage)
{
    return (rt_milliseconds() - outage->since + 500) / 1000;
}

void rt_outage_note(RtOutage *outage, const char *reason)
{
    int64_t now = rt_milliseconds();
    if (!outage->since) {
        outage->since = outage->told_at = now;
        rt_io_warn(outage->io, outage->table, "%s; trying again", reason);
    } else if (now - outage->told_at >= REMINDER) {
        outage->told_at = now;
        rt_io_warn(outage->io, outage->table, "%s; still trying after %" PRId64 " s", reason,
                   seconds_away(outage));
    }
}

bool rt_outage_gives_up(RtOutage *outage)
{
    RtIo *io = outage->io;
    if (!io->stops_at && rt_io_is_stopping(io))
        io->stops_at = rt_milliseconds() + RT_STOP_MILLISECONDS;
    if (!outage->stops_at)
        outage->stops_at = io->stops_at;
    return outage->stops_at && rt_milliseconds() >= outage->stops_at;
}

bool rt_outage_wait(RtOutage *outage)
{
    outage->pause = outage->pause ? 2 * outage->pause : FIRST_PAUSE;
    outage->pause = outage->pause < LONGEST_PAUSE ? outage->pause : LONGEST_PAUSE;
    int64_t end = rt_milliseconds() + outage->pause;
    do
        poll(NULL, 0, FIRST_PAUSE);
    while (rt_milliseconds() < end && !rt_io_is_stopping(outage->io));
    return !rt_outage_gives_up(outage);
}

void rt_outage_end(RtOutage *outage)
{
    if (outage->since)
        rt_io_warn(outage->io, outage->table, "the server answers again, after %" PRId64 " s",
                   seconds_away(outage));
    outage->since = outage->pause = 0;
}
