#include "runtime/job/lookups.h"

#include <stdlib.h>

#include "runtime/connectors/connector.h"

typedef struct {
    RtSource source;
    RtLookup *lookup;
} LookupSource;

static bool give_no_rows(RtSource *source, weir_batch *batch)
{
    (void)source;
    *batch = (weir_batch){0};
    return true;
}

static void close_source(RtSource *source)
{
    RtLookup *lookup = ((LookupSource *)source)->lookup;
    if (lookup)
        lookup->kind->close(lookup);
    free(source);
}

RtSource *rt_lookup_source_open(RtIo *io, const weir_table *table)
{
    static const RtSourceKind kind = {give_no_rows, .close = close_source};
    LookupSource *opened = rt_io_allocate(io, sizeof *opened);
    if (!opened)
        return NULL;
    *opened =
        (LookupSource){{&kind, .ended = true}, rt_connector_of(table)->open_lookup(io, table)};
    if (opened->lookup)
        return &opened->source;
    close_source(&opened->source);
    return NULL;
}

bool rt_lookup_source_answer(RtSource *source, weir_query *query, const weir_batch *keys)
{
    RtLookup *lookup = ((LookupSource *)source)->lookup;
    if (!lookup->kind->ask(lookup, keys))
        return false;
    for (weir_batch rows; lookup->kind->next(lookup, &rows);) {
        if (!rows.rows)
            return true;
        if (weir_answer(query, &rows))
            break;
    }
    return false;
}
