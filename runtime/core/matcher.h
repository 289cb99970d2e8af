/* The Match node: what every pattern needs around its generated automaton. It fires timers,
 * and ends the input. */
#pragma once

#include "runtime/core/attempts/tables.h"
#include "runtime/core/keyed.h"
#include "runtime/core/timers.h"

enum { RT_MAX_READINGS = 100000, RT_MAX_RUNS = 1 << 25 }; /* on one key; fault.c words them */

/* Bits for the parts of a reading that take a row: the totals that only measures read, and the
 * rest. */
typedef enum { RT_TAKE_NONE, RT_TAKE_MEASURED, RT_TAKE_REST, RT_TAKE_ALL } RtTakeParts;

typedef struct {
    size_t count;
    RtItems rows;
} RtRowLog;

/* Follows the key in its state, and is followed by generated fields. */
typedef struct {
    union {
        uint32_t state;     /* of the DFA */
        uint32_t is_traced; /* if the pattern is watched */
    };
    uint32_t armed;   /* not 0 while it has a timer */
    uint64_t arrival; /* of its latest row, among those of all keys */

    /* A pattern that has no items and does not count rows leaves out the rest. */
    uint64_t seen; /* rows so far, which makes it the number of the current row */
    size_t count;
    RtItems items; /* the NFA's readings, or with the count, the DFA's RtRowLog */
} RtMatchKey;

typedef struct {
    RtKeyed keyed;
    RtTimers timers;
    int64_t now;    /* MATCH_ROWTIME() */
    int64_t number; /* MATCH_NUMBER() */
    int64_t watermark;
    int64_t last_time;                 /* of the input, once it has ended; until then INT64_MAX */
    uint64_t first_walked, end_walked; /* the rows of the match whose measures are being computed */

    int64_t oldest_time;  /* no row that ALL ROWS has yet to show is before this */
    int64_t oldest_seen;  /* in the survey under way */
    uint64_t next_survey; /* of all keys, to move that on; in rows and watermarks so far */
    uint64_t watermarks;

    RtItems spare; /* where the NFA builds a key's next readings, if they can multiply */

    bool has_ended;
    uint64_t matches, timeouts;
    uint64_t takers; /* the variables that have taken a row; in lanes, each one's furthest state */
    struct RtWatch *watch; /* NULL unless it is watched */
    char failed_key[256];

    uint64_t earlier_takers; /* before the snapshot that it was restored from */
    struct {
        RtScratch scratch;
        RtRowQueue results; /* that came of restoring, until the query starts */
        RtTimers timers;    /* the rest is of the key being loaded */
        int64_t start_time; /* of its first reading */
        bool has_readings, is_replaying;
    } saving;
} RtMatcher;

enum { RT_NO_TIME_COLUMN = -1 };

/* Offsets are from the start of the key. The second is 0 if it cannot be NULL. */
typedef struct {
    uint32_t column, value_at, present_at;
} RtKeyColumn;

/* What is needed to speak of a pattern. */
typedef struct {
    RtFault site;
    const char *const *names;
    uint32_t variable_count, first_variable; /* which is 1 if variable 0 stands for ^ */
    uint64_t starters;                       /* the variables that can take a first row */
    bool is_flat, has_within;
    bool expires_late;            /* so that its takers include those of expired attempts */
    int64_t within;               /* 0 unless time alone ends an attempt */
    const uint64_t *state_takers; /* in lanes: the variable that leads to each state */
    const RtNfa *watched;         /* NULL unless it is */
    const RtKeyColumn *key_columns;
    uint32_t key_count;
} RtPattern;

typedef struct {
    RtKeyedSpec keyed; /* its first list, if it has any, is RtMatchKey's */
    /* Ends the attempts whose time is up at `time`; without a WITHIN, all. */
    RtFault (*expire)(RtMatcher *matcher, RtMatchKey *key, int64_t time);
    /* Whether a row at `time` or later could still be part of one of its attempts. */
    bool (*has_attempts)(RtMatchKey *key, int64_t time);
    /* How many such attempts it follows. Those that it has merged are one. */
    size_t (*count_attempts)(RtMatchKey *key, int64_t time);

    /* No row that it has yet to show is before this. NULL unless those keep their event time. */
    RtFault (*oldest_time)(RtMatcher *matcher, RtMatchKey *key, int64_t *time);
    int64_t longest_wait; /* of such a row, or 0 for no limit */

    int32_t time_column;
    uint32_t lookahead; /* rows wait for this many more, for NEXT */
    bool keeps_history; /* as for PREV, so that no key is ever idle */
    bool reads_time;    /* for WITHIN or MATCH_ROWTIME(), so that it may not be NULL */
    bool follows_clock; /* the time column is processing time */
    bool ends_by_timers;
    int64_t ticks_per_result_tick; /* the watermark goes on in the unit of MATCH_ROWTIME() */
    RtPattern pattern;
    RtMatchSaving saving;
} RtMatcherSpec;

static inline const RtMatcherSpec *rt_matcher_spec(const RtMatcher *matcher)
{
    return matcher->keyed.stage.node.spec->details;
}

static inline bool rt_is_over(int64_t start, int64_t within, int64_t time)
{
    return time >= start && (uint64_t)time - (uint64_t)start >= (uint64_t)within;
}

/* Whether a skip that is already known could discard the attempt that began at `start` and leave
 * the `later` one. If not, and there is no WITHIN, a reading can stand for one of that for good. */
static inline bool rt_skip_can_part(const char *readings, const char *end, size_t size,
                                    size_t start_at, size_t resume_at, uint64_t start,
                                    uint64_t later)
{
    for (; readings < end && *(const uint64_t *)(readings + start_at) <= start; readings += size) {
        uint64_t resume = *(const uint64_t *)(readings + resume_at);
        if (start < resume && resume <= later)
            return true;
    }
    return false;
}

extern const RtNodeKind rt_match_node;

typedef struct {
    const weir_field *field;
    bool is_null;
    const void *bytes;
} RtKeyValue;

RtKeyValue rt_matcher_key_value(const RtMatcher *matcher, const RtMatchKey *key, uint32_t index);

__attribute__((cold)) void rt_matcher_note_failed_key(RtMatcher *matcher, const RtMatchKey *key);

static inline RtFault rt_matcher_pass_limit(RtMatcher *matcher, const RtMatchKey *key,
                                            RtOutcome limit)
{
    rt_matcher_note_failed_key(matcher, key);
    return rt_matcher_spec(matcher)->pattern.site | limit;
}

/* A row that does not come from the input: it is all NULLs but for its time, until the caller
 * changes the columns that are returned. The second function gives it to a key. */
weir_column *rt_matcher_blank_row(RtMatcher *matcher, const int64_t *time);
RtFault rt_matcher_take_row(RtMatcher *matcher, RtMatchKey *key);

/* Fires the timers that are due by `time`. */
RtFault rt_matcher_fire(RtMatcher *matcher, int64_t time);

int64_t rt_matcher_due_of(RtNode *node, void *key);

/* Sets the key's one timer, for the end of an attempt that began at `start`. */
RtFault rt_matcher_arm(RtMatcher *matcher, RtMatchKey *key, int64_t start, int64_t within);
