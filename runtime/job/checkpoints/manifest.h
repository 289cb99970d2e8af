/* The small file that makes a checkpoint or a savepoint: which statement it is of, which files hold
 * its state, and the bookmarks of its tables. */
#pragma once

#include "runtime/connectors/bookmarks.h"
#include "runtime/connectors/io.h"

enum { RT_MOST_LAYERS = 256 };

typedef enum { RT_OF_SOURCE, RT_OF_SINK, RT_OF_DECIDING_SINK } RtTableRole;

typedef struct {
    RtTableRole role;
    const char *name, *connector;
    RtSpan bookmarks;
} RtTableEntry;

/* All zeros is none, and can be freed. */
typedef struct {
    uint64_t job;       /* drawn at random as its folder was first used */
    uint64_t number;    /* from 1 */
    uint64_t origin;    /* the checksum of the savepoint that the job began from, or 0 */
    uint64_t statement; /* from 1, of those that run a query. All before it have finished */
    bool is_finished;
    int64_t taken_at;

    uint64_t first_layer; /* the state is in the files from this number to its own; 0 if none */
    uint64_t state_checksum;

    RtBuffer tables;
    uint64_t checksum; /* once it is read */
} RtManifest;

void rt_manifest_add_table(RtManifest *manifest, RtTableRole role, const weir_table *table,
                           const RtBuffer *bookmarks);

/* `rest` starts as rt_manifest_tables. False after the last. */
bool rt_next_table(RtWire *rest, RtTableEntry *entry);
RtWire rt_manifest_tables(const RtManifest *manifest);

/* The entry for one of a program's inputs or outputs. False if there is none. */
bool rt_manifest_find(const RtManifest *manifest, const weir_table *tables, uint32_t index,
                      bool is_sink, RtTableEntry *entry);

/* It is on the disk when this returns, but for its name. */
bool rt_manifest_write(RtIo *io, const RtManifest *manifest, const char *path);
bool rt_manifest_read(RtIo *io, RtManifest *manifest, const char *path);
void rt_manifest_free(RtManifest *manifest);
