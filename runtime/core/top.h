/* The numbers that runtime/inline/top.c is specialised with. Those named `..._at` are offsets. */
#pragma once

#include "runtime/core/tree.h"

typedef struct {
    uint64_t first, last; /* ranks, from 1 */
    bool with_rank;       /* a row whose rank changes is updated */
    bool later_wins;
    bool retracts;      /* its input does */
    bool takes_upserts; /* and keeps one row, which any retraction takes back */
    bool skips_repeats; /* of that row */
    bool shows_updates; /* a row that a -U takes back leaves as a -U, whatever follows */
    bool is_small;      /* the rows are an array in the state, and not a tree */

    uint32_t row_size;
    uint32_t count_at, rows_at; /* in the state; the rows are the array or the RtTree */

    /* Rows in a tree have their arrival, which breaks ties. Under retractions a second tree has
     * them in the order of all their values, to find the arrival of a row that is taken back. */
    uint32_t arrival_at, index_at;
    RtTreeShape by_rank, by_values;
} RtTop;

/* What has become of a key's rows, by which a script with other ranks tells if they will do. */
typedef struct {
    uint64_t first_shown, shown; /* the ranks that its consumers have been told of; or zeros */
    bool has_all;                /* no row that stands has been let go */
} RtTopRanks;

/* Both lie over the whole state, and their shape is an RtTop. The first has the rows, best first.
 * The second follows it, and has an RtTopRanks unless there are no rows. */
extern const RtListKind rt_top_rows_list, rt_top_ranks_list;
