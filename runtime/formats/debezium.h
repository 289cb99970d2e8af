/* What one of Debezium's changes means, whatever its format. */
#pragma once

#include "runtime/values/span.h"

typedef struct {
    bool retracts, inserts;     /* its "before" row, and its "after" row */
    const char *problem, *help; /* NULL if it is sound; the help follows the problem */
} RtDebeziumChange;

static inline RtDebeziumChange rt_debezium_change(RtSpan op, bool has_before, bool has_after)
{
    int letter = op.begin && rt_span_size(op) == 1 ? *op.begin : '?';
    RtDebeziumChange change = {letter == 'u' || letter == 'd',
                               letter == 'u' || letter == 'c' || letter == 'r', .help = ""};
    if (!change.retracts && !change.inserts) {
        change.problem = "the change has no \"op\" of c, r, u or d";
    } else if (change.retracts && !has_before) {
        change.problem = "the change has no \"before\" row";
        change.help = "; a PostgreSQL table needs REPLICA IDENTITY FULL to give one";
    } else if (change.inserts && !has_after) {
        change.problem = "the change has no \"after\" row";
    }
    return change;
}
