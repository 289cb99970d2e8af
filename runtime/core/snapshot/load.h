/* Bytes, to declared state. A stored field goes to the declared one of its name. */
#pragma once

#include "runtime/core/snapshot/saved.h"
#include "runtime/core/snapshot/wire.h"

typedef struct {
    struct RtStoredField *fields;
    uint32_t count;
} RtStoredRecord;

typedef struct RtStoredField {
    const char *name;
    uint32_t flags;
    bool is_list;
    weir_type type;
    RtStoredRecord item;
    const RtSavedField *target; /* NULL if it is passed over */
    bool is_word;               /* it has one, and is an integer of 8 bytes */
} RtStoredField;

/* False if memory ran out. */
bool rt_load_schema(RtWire *in, RtArena *arena, RtStoredRecord *record);

/* What a script's state and a snapshot's do not have in common: the first field of each sort. */
typedef struct {
    const char *missing, *retyped; /* either makes the state useless */
    const char *lost;              /* a precious one that the script has no place for */
} RtMismatch;

/* Sets the targets, and adds to *mismatch. */
void rt_match_fields(RtStoredRecord stored, RtSavedRecord declared, RtMismatch *mismatch);

/* The schema by which this very script's records are loaded. False if memory ran out. */
bool rt_own_schema(RtSavedRecord declared, RtArena *arena, RtStoredRecord *record);

struct RtLoader {
    RtWire wire;
    RtNode *node;
    RtArena *heap; /* for long text; or NULL, and then it is borrowed */
    bool merges;   /* an integer with the one that is there */
    weir_status status;
    const char *loss;          /* of rt_lose_key */
    const RtStoredField *list; /* that is being read, */
    bool has_ended;            /* and whether its end has been */
};

void rt_load_record(RtLoader *in, RtStoredRecord record, void *bytes);

/* Reads a value that is no list into *value, which has room for any. False for a NULL. */
bool rt_load_value(RtWire *in, const weir_type *type, void *value);
