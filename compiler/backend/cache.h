/* The user's cache of compiled objects. It only ever saves time: an entry that is missing, damaged
 * or not the user's own is compiled again, and a failure to store one is passed over. */
#pragma once

#include "compiler/backend/machine.h"

typedef struct {
    Arena *arena;
    const char *folder; /* NULL if there is no cache */
    const char *path;
} CacheEntry;

/* The entry for what this build of weir makes from `inputs`. */
CacheEntry cache_entry(Arena *arena, Bytes inputs);

/* `bytes` is NULL if it is not there. */
Bytes cache_read(const CacheEntry *entry);
void cache_write(const CacheEntry *entry, Bytes object);
