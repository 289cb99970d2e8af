/* Time zones by name. Their rules are read when a script is compiled, and go into its object. */
#pragma once

#include "compiler/support/arena.h"

typedef struct {
    LIST(const struct weir_zone *) read; /* all that a script has named */
    const struct weir_zone *session;     /* NULL for UTC */
} Zones;

/* A region such as Europe/Berlin, or an offset such as GMT+08:00. NULL if there is no such zone. */
const struct weir_zone *zone_read(Arena *arena, const char *name);

/* The same, but each is read only once. */
const struct weir_zone *zones_find(Arena *arena, Zones *zones, const char *name);
