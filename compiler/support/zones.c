#include "compiler/support/zones.h"

#include "compiler/support/zone_database.h"
#include "runtime/values/span.h"
#include "runtime/values/zone.h"

/* No zone's single changes are listed this far ahead, so only a recurring rule reaches it. */
enum { FAR_YEAR = 2400 };

typedef struct {
    Arena *arena;
    LIST(RtZonePeriod) periods;
} Listing;

static void add_period(void *user, int64_t start, int32_t offset, const char *abbreviation)
{
    Listing *listing = user;
    RtZonePeriod period = {start, offset, ""};
    memcpy(period.abbreviation, abbreviation,
           strnlen(abbreviation, sizeof period.abbreviation - 1));
    PUSH(listing->arena, listing->periods, period);
}

/* Z, UTC or GMT; or +8, +0800 or +08:00, which may follow UTC or GMT. */
static bool read_offset(const char *name, int32_t *offset)
{
    enum { MOST_MINUTES = 18 * 60 };
    RtSpan text = {name, name + strlen(name)};
    bool is_utc = rt_take_word(&text, "UTC", 3) || rt_take_word(&text, "GMT", 3);
    if ((is_utc && rt_span_is_empty(text)) || strcmp(name, "Z") == 0)
        return true;
    bool behind = rt_take_byte(&text, '-');
    int64_t hours = behind || rt_take_byte(&text, '+') ? rt_take_number(&text, 1, 2) : -1;
    bool has_minutes = rt_take_byte(&text, ':') || !rt_span_is_empty(text);
    int64_t minutes = has_minutes ? rt_take_number(&text, 2, 2) : 0;
    *offset = (int32_t)(hours * 60 + minutes) * (behind ? -60 : 60);
    return rt_span_is_empty(text) && hours >= 0 && minutes >= 0 && minutes < 60 &&
           hours * 60 + minutes <= MOST_MINUTES;
}

/* cctz would also take any path, and "localtime". */
static bool is_region(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!rt_is_letter(*c) && !rt_is_digit(*c) && !strchr("/_+-", *c))
            return false;
    return *name >= 'A' && *name <= 'Z';
}

const RtZone *zone_read(Arena *arena, const char *name)
{
    Listing listing = {arena};
    int32_t offset = 0;
    if (strlen(name) >= sizeof(RtZone){0}.name)
        return NULL;
    if (read_offset(name, &offset))
        add_period(&listing, 0, offset, name);
    else if (!is_region(name) || !zone_database_read(name, add_period, &listing))
        return NULL;

    size_t size = (size_t)listing.periods.count * sizeof(RtZonePeriod);
    RtZone *zone = arena_allocate(arena, sizeof *zone + size);
    memcpy(zone->name, name, strlen(name) + 1);
    memcpy(zone->periods, listing.periods.items, size);
    zone->count = (uint32_t)listing.periods.count;
    zone->repeats =
        zone->periods[zone->count - 1].start > rt_new_years_day(FAR_YEAR) * RT_SECONDS_PER_DAY;
    return zone;
}

const RtZone *zones_find(Arena *arena, Zones *zones, const char *name)
{
    FOR_EACH (known, zones->read)
        if (strcmp((*known)->name, name) == 0)
            return *known;
    const RtZone *zone = zone_read(arena, name);
    if (zone)
        PUSH(arena, zones->read, zone);
    return zone;
}
