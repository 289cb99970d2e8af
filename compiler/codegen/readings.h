/* The NFA's readings, as both of its forms have them. A reading holds the values that conditions
 * and measures navigate to, and no rows. */
#pragma once

#include "compiler/codegen/match.h"

/* One FIRST, or all LASTs of a column from offset 0 to the deepest that is read. */
typedef struct {
    Navigation navigation;
    bool tested;
    Cell cell;
    Field *taken; /* for a FIRST: how many rows its variable has, up to one past the offset */
} Capture;

typedef struct Readings {
    LIST(Capture) captures;
    int variable; /* whose condition is being looked through, or RT_NO_VARIABLE */
    Layout tested, others;
    Field *state, *start, *start_time, *resume;
    uint32_t tested_size, size;

} Readings;

/* `n` is all zeros, but for any fields that the engine has added to `others`. With a `state_size`
 * of 0 it is only for a walk, and holds what the measures read. */
void readings_lay_out(MatchGen *m, Readings *n, size_t state_size);

/* The offset among the rows that were taken before; -1 for the row under test. */
int readings_stored_offset(const MatchGen *m, const Navigation *navigation, int tested_variable);
Capture *readings_find_capture(const Readings *n, const Navigation *wanted);

/* Stores the navigations that a variable's taking a row changes, where `taken` holds. */
void readings_capture(const MatchScope *scope, int variable, IrValue taken);
Value readings_navigate(Gen *g, const MatchScope *scope, const Expr *node);

/* The leaves of the condition of a MatchScope's variable. */
Value readings_condition_leaf(Gen *g, const Scope *scope, const Expr *node);

/* Begins the engine's tables, with all that both forms have. */
RtNfa *readings_describe(MatchGen *m, Blob *blob);
