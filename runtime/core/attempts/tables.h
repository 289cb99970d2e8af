/* What the compiler says of a pattern, so that its keys can be saved in a form that no engine owns.
 * state.c describes that form. */
#pragma once

#include "runtime/core/automaton.h"
#include "runtime/core/snapshot/collections.h"

/* Offsets of a value, and of the flag that says it is there. */
typedef struct {
    uint32_t at, present_at;
} RtCellPlace;

/* An input column that the pattern reads. A saved row has an RtSavedCell for each, and a history
 * one for each of its steps back. */
typedef struct {
    uint32_t input, size;
    uint32_t depth;               /* of the farthest PREV */
    uint32_t ring_length;         /* a power of two, or 0 */
    RtCellPlace ring;             /* from the RtMatchKey */
    RtCellPlace logged, farthest; /* in a row of the log: its own value, and that PREV's */
} RtKeptColumn;

/* An NFA state, as the pattern would name it. */
typedef struct {
    uint16_t state, place;
    uint8_t variable;
} RtPosition;

/* A saved reading starts with this. Its rows are counted back from the next one to be read. */
typedef struct {
    weir_text variable;
    int64_t start, resume, start_time;
    int32_t place;
    bool is_unfinished, has_resume;
    uint16_t state; /* which is not saved */
} RtSavedReading;

typedef enum { RT_IN_READING, RT_IN_TOTALS, RT_IN_SLOT, RT_IN_HISTORY } RtValueHome;

/* Any other value of a saved reading, and where the engine has it. */
typedef struct {
    RtCellPlace saved, own; /* with no flag where the first's is at 0 */
    uint32_t size;
    bool is_text;

    RtValueHome home;
    uint32_t tag;       /* in a slot or the history: which row it is of */
    uint32_t full;      /* if not 0, it is no column but counts a variable's rows, up to this */
    int32_t kept, step; /* in the history: the column, or -1 for none; and the step from that row */
} RtReadingValue;

/* A reading of a DFA's state, followed by the slot of each tag. As in compiler/pattern/tags.h, a
 * negative one has no row yet. */
typedef struct {
    int16_t state, start, totals;
    int16_t resume, lost; /* either is negative for none; see compiler/pattern/dfa.c */
    int16_t slots[];
} RtDfaReading;

enum { RT_MOST_DFA_READINGS = 40, RT_UNKNOWN_AGE = INT16_MAX };

typedef struct {
    const RtMatching *matching;
    const RtDfa *dfa; /* one of these is NULL */
    const RtNfa *nfa;
    bool in_lanes, counts_rows, logs;
    bool takes_readings; /* it can go on from them, without their rows */
    bool skips_rows;     /* a match may skip more than its own attempt */

    const RtKeptColumn *columns;
    uint32_t column_count;

    const RtPosition *positions, *sorted_positions; /* by state; and by variable, then place */
    uint32_t position_count;
    const RtReadingValue *values;
    uint32_t value_count;

    /* Of a DFA that has no log. */
    const char *dfa_readings;
    const uint32_t *first_readings; /* of each state, and then their end */
    uint32_t dfa_state_count;
    const int16_t *ages; /* by NFA state, of each row that conditions navigate to */
    uint32_t age_count;
} RtMatchSaving;
