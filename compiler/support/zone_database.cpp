#include "compiler/support/zone_database.h"

#include <cctz/time_zone.h>

bool zone_database_read(const char *name, ZoneVisitor *visit, void *user)
{
    cctz::time_zone zone;
    if (!cctz::load_time_zone(name, &zone))
        return false;
    auto start = cctz::convert(cctz::civil_second(-1), cctz::utc_time_zone());
    for (;;) {
        cctz::time_zone::absolute_lookup period = zone.lookup(start);
        visit(user, start.time_since_epoch().count(), period.offset, period.abbr);
        cctz::time_zone::civil_transition change;
        if (!zone.next_transition(start, &change))
            return true;
        start = zone.lookup(change.to).trans;
        if (zone.lookup(start).cs != change.to)
            return false;
    }
}
