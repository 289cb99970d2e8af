/* Turns a stream of bytes into batches, whatever its format. A decoder does no I/O: its owner takes
 * batches from `next` until one is empty, then puts more bytes in `space` and calls `fill`. */
#pragma once

#include "runtime/core/memory.h"

typedef struct {
    const char *bytes;
    size_t size;
} RtBytes;

/* Something to tell the user about a stream. */
typedef struct {
    uint64_t line; /* from 1; 0 for the stream as a whole */
    char message[512];
    weir_status status; /* of a failure */
} RtRemark;

typedef void RtRemarkCallback(void *user, const RtRemark *remark);

/* Tells, say, "read 2 bad fields as NULL", unless the count is 0. */
void rt_tell_count(RtRemarkCallback *tell, void *user, const char *verb, uint64_t count,
                   const char *noun, const char *rest);

typedef struct {
    /* The table is checked, and is borrowed until `close`. NULL if memory ran out. */
    void *(*open)(RtMemory *memory, const weir_table *table);
    void (*reset)(void *decoder); /* starts another stream */
    void (*close)(void *decoder);

    char *(*space)(void *decoder, size_t *capacity); /* NULL if memory ran out */
    void (*fill)(void *decoder, size_t size);        /* a size of 0 ends the stream */

    /* The batch has at most RT_BATCH_ROWS rows, and lives until the next call of `next`, `space` or
     * `reset`. False at a bad row. */
    bool (*next)(void *decoder, weir_batch *batch, RtRemark *failure);

    /* A row of that batch, and the header (empty if there is none), as the stream has them. */
    uint64_t (*row_line)(void *decoder, size_t row);
    RtBytes (*row_text)(void *decoder, size_t row);
    RtBytes (*header_text)(void *decoder);

    /* Tells of all that was passed over in this stream. */
    void (*report)(void *decoder, RtRemarkCallback *tell, void *user);
} RtDecoderKind;
