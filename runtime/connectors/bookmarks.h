/* What a source or a sink puts in a checkpoint: a *bookmark* for each file or partition, with a
 * name and some named numbers. `weir inspect` shows them as they are, and none may hold a secret.
 * docs/snapshot-format.md lists each connector's. */
#pragma once

#include "runtime/core/snapshot/wire.h"

typedef struct {
    const char *key;
    int64_t value;
} RtFact;

/* The facts end in one with no key. */
void rt_add_bookmark(RtBuffer *out, const char *name, const RtFact *facts);

typedef struct {
    const char *name; /* these lie in the bytes */
    RtWire facts;
} RtBookmark;

/* Each is false after the last. */
bool rt_next_bookmark(RtWire *rest, RtBookmark *bookmark);
bool rt_next_fact(RtWire *rest, RtFact *fact);

int64_t rt_bookmark_fact(const RtBookmark *bookmark, const char *key, int64_t otherwise);

/* A name, stored with its terminator; "" if the bytes are bad. */
void rt_put_name(RtBuffer *out, const char *name);
const char *rt_take_name(RtWire *in);
