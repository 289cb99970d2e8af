/* The values of an aggregate that must remember them all, because any may be taken back. */
#pragma once

#include "runtime/core/tree.h"
#include "runtime/values/nested.h"

typedef struct {
    RtValue value;
    uint64_t number; /* its arrival in a bag that keeps order, and otherwise how many there are */
    bool present;    /* not NULL */
} RtBagEntry;

/* The entry of a bag whose values each have a key, which is not NULL. */
typedef struct {
    RtBagEntry entry;
    RtValue key;
} RtBagPair;

/* All zeros is empty. One that keeps no order has only the first tree. */
typedef struct {
    RtTree by_value, in_order;
} RtBag;

typedef struct {
    RtTreeShape by_value; /* then by any key, and by arrival if it keeps order */
    RtTreeShape in_order; /* by any key, then by arrival */
    bool keeps_order, is_text, key_is_text;
    int shown_end; /* if only the first entry is read, -1; if only the last, 1 */
} RtBagShape;

/* Fills in the entry's number. Of equal values the earliest is taken back; of none, nothing. */
RtFault rt_bag_add(RtKeyed *keyed, RtBag *bag, const RtBagShape *shape, RtBagEntry *entry,
                   uint64_t arrival);
void rt_bag_remove(RtBag *bag, const RtBagShape *shape, RtBagEntry *entry);

/* The first or last in order, if it keeps one, or else by value. NULL's if it is empty. */
const RtBagEntry *rt_bag_end(const RtBag *bag, const RtBagShape *shape, bool last);

/* Each gives RT_NULL for an empty bag. `type` is an ARRAY, or a MULTISET if no order is kept. */
RtOutcome rt_bag_join(RtArena *scratch, const RtBag *bag, const RtBagShape *shape,
                      const weir_text *separator, weir_text *result);
RtOutcome rt_bag_collect(RtArena *scratch, const RtBag *bag, const RtBagShape *shape,
                         const weir_type *type, weir_text *result);

/* Its shape is an RtBagShape, and its items are the entries in the order that is shown. */
extern const RtListKind rt_bag_list;
