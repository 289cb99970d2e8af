/* The frame of a stored file: eight bytes that say what it is, a version, and *blocks*. Each
 * block's checksum covers all before it too, and the last block is empty, so nothing can be cut
 * off, swapped or changed unseen. */
#pragma once

#include "runtime/core/snapshot/wire.h"

typedef struct {
    char magic[9];
    uint32_t version;
} RtFileKind;

/* Fill in the first part. After a failure of `write` or of memory, nothing more is written. */
typedef struct {
    bool (*write)(void *user, const void *bytes, size_t size);
    void *user;

    uint64_t checksum; /* of the last block */
    weir_status status;
} RtBlockWriter;

void rt_blocks_begin(RtBlockWriter *writer, const RtFileKind *kind);

/* Writes what the buffer holds, if anything, and empties it. */
void rt_blocks_add(RtBlockWriter *writer, RtBuffer *block);
void rt_blocks_end(RtBlockWriter *writer);

/* Is told of each block that is read. All zeros is none. */
typedef struct {
    void (*call)(void *user);
    void *user;
} RtBlockWatcher;

typedef struct {
    RtWire rest;
    uint32_t version;
    uint64_t checksum; /* of the last block */
    RtBlockWatcher watcher;
} RtBlockReader;

/* Checks every block. Gives NULL, or words that follow the file's name, such as "is cut short". */
const char *rt_blocks_open(RtBlockReader *reader, const RtFileKind *kind, RtSpan file);
const char *rt_blocks_open_watched(RtBlockReader *reader, const RtFileKind *kind, RtSpan file,
                                   RtBlockWatcher watcher);

/* False after the last. */
bool rt_blocks_next(RtBlockReader *reader, RtWire *block);
