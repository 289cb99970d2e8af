/* The operators of a running query, and what passes between them.
 *
 * A node receives rows and watermarks in any order, with flushes between, then one finish. It
 * hands each on to the next node when it has done its own part. A watermark promises that later
 * rows are not below it, unless they are late; a late row comes in a batch of its own. */
#pragma once

#include "runtime/core/memory.h"
#include "runtime/core/program.h"

typedef struct RtNode {
    const RtNodeSpec *spec;
    weir_query *query;
    RtMemory *memory;
    struct RtNode *next;
    weir_operator_stats stats;
} RtNode;

/* A kind's own struct starts with an RtNode and is zeroed before `open`. `close` is called even if
 * `open` failed. Any function but `rows` may be NULL, which only hands the event on. */
typedef struct RtNodeKind {
    size_t size;
    weir_status (*open)(RtNode *node);
    weir_status (*rows)(RtNode *node, const weir_batch *batch);
    weir_status (*watermark)(RtNode *node, int64_t time);
    weir_status (*clock)(RtNode *node, int64_t now);
    weir_status (*flush)(RtNode *node); /* send on all that is decided */
    weir_status (*finish)(RtNode *node);
    void (*close)(RtNode *node);
} RtNodeKind;

/* Each passes an event from `node` to the next one. */
weir_status rt_send_rows(RtNode *node, const weir_batch *batch);
weir_status rt_send_watermark(RtNode *node, int64_t time);
weir_status rt_send_clock(RtNode *node, int64_t now);
weir_status rt_send_flush(RtNode *node);
weir_status rt_send_finish(RtNode *node);

/* Counts and reports the row being pushed as dropped. */
weir_status rt_drop_late_row(RtNode *node, int64_t time, int64_t watermark);

/* Records why the query failed, and returns `status`. WEIR_NO_MEMORY needs no message. */
__attribute__((format(printf, 3, 4))) weir_status rt_fail(RtNode *node, weir_status status,
                                                          const char *format, ...);
