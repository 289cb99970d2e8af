/* Generates the Match node. match.c has the loop over rows and the measures; the engine's own part
 * is in match_dfa.c, match_nfa.c or match_lanes.c. See runtime/inline/engine.h for the functions
 * they define. */
#pragma once

#include "compiler/codegen/accumulator.h"
#include "compiler/codegen/bitcode.h"
#include "compiler/codegen/keyed.h"
#include "runtime/core/matcher.h"

/* Returns the RtMatcherSpec. */
IrValue gen_match(Gen *g, const Node *node);

/* ---- Between match.c and the engines ---- */

/* A column of the row being matched, or of one `step` rows from it. */
typedef struct {
    int column, step;
    Cell cell;   /* in the row struct; it has no payload if the engine does not need it there */
    bool stored; /* it may outlast the batch */
    Value value; /* within the loop over rows */
} Input;

typedef struct MatchGen MatchGen;

/* Where the leaves of an expression are found. */
typedef struct {
    Scope scope;
    MatchGen *m;
    IrValue row, reading, key;
    IrValue label;                         /* an i32: the variable that the row is given to */
    IrValue parts;                         /* the RtTakeParts that take it, or NULL for all */
    IrValue final, where, slots, is_match; /* of an RtFound */
    int variable;                          /* whose condition this is, or RT_NO_VARIABLE */
} MatchScope;

typedef struct {
    Bitcode bitcode;
    /* Says what it reads, and lays out the row, its items and its part of a key's state. Returns
     * false if it cannot run the pattern. */
    bool (*lay_out)(MatchGen *m);
    /* If not NULL: stores what the row struct holds besides its inputs and its number. */
    void (*complete_row)(MatchGen *m, IrValue row);
    /* If not NULL: copies a finished match to where its measures can read it. */
    IrValue (*extract)(const MatchScope *scope);
    /* A navigation of a finished match, unless that has `readings`. */
    Value (*navigate)(Gen *g, const MatchScope *scope, const Expr *node);
    /* Defines its tables, and any further functions. */
    void (*define)(MatchGen *m);
} Engine;

extern const Engine dfa_engine, lanes_engine, nfa_engine;

struct MatchGen {
    Keyed keyed;
    Gen *g;
    const Node *node;
    const Match *match;
    const Automaton *automaton;
    const Engine *engine;
    void *own;                 /* the engine's */
    struct Readings *readings; /* if measures read one: on the NFA, and in a walk */

    LIST(Input) inputs;
    Cell *history; /* for each column: a ring of its latest values */
    int *depths;   /* and how far back the script reads it; negative if it never does */
    Layout row;
    uint32_t row_size;
    Field *row_number, *label; /* either may be NULL */
    LIST(Accumulator) accumulators;
    bool uses_timers, counts_rows, logs;
    IrValue cursor; /* see engine_row */

    uint32_t engine_at, engine_size; /* its part of a key's state, from the RtMatchKey */
    IntList engine_texts;
    uint32_t item_size;
    IntList item_texts;
    bool has_own_log;          /* at the start of its part; otherwise its items are the log */
    LIST(ItemList) more_lists; /* in its part */
    IrValue state_takers, watched_nfa; /* for the RtPattern; either may be NULL */
    IrValue matching, tables;          /* its RtMatching, and its RtDfa or RtNfa */
};

/* Notes that an input is read. `in_row` gives it a place in the row struct. */
Input *match_need_input(MatchGen *m, int column, int step, bool in_row);
Input *match_input(const MatchGen *m, int column, int step);

/* Notes those from which a snapshot's rows are made. */
void match_need_saved_inputs(MatchGen *m);

/* Of an input column, or of the labels. */
SqlType match_column_type(const MatchGen *m, int column);

/* Gives an aggregate its accumulator, unless an equal one has it, and notes the inputs it reads. */
void match_need_aggregate(MatchGen *m, const Expr *call, Layout *layout);
const Accumulator *match_accumulator(const MatchGen *m, const Expr *call);

/* Adds what all engines need in the row struct, and places its fields. */
void match_finish_row(MatchGen *m, bool with_number);

/* A column of the scope's row, or of one `step` rows from it. */
Value match_row_value(const MatchScope *scope, const Navigation *navigation);
Value match_fact_value(const MatchScope *scope, const Expr *node);

/* A scope in which every navigation is to the row struct. */
MatchScope match_row_scope(MatchGen *m, IrValue row);

/* Gives the row to a variable, a subset or ANY_VARIABLE, where `taken` holds. */
void match_take(const MatchScope *scope, int variable, IrValue taken);
void match_define_take(MatchGen *m);

/* Once the engine has defined its tables. */
void match_describe_pattern(const MatchGen *m, Blob *blob, RtPattern *pattern);
void match_describe_saving(MatchGen *m, Blob *blob, RtMatchSaving *saving);
