/* Asks a table for the rows of some keys. The whole answer is gathered before any of it is given,
 * so that after a fault the question can simply be put again. */
#include <stdlib.h>

#include "runtime/connectors/jdbc/parts.h"
#include "runtime/connectors/jdbc/results.h"
#include "runtime/connectors/upserts.h"
#include "runtime/core/packing.h"
#include "runtime/core/query.h"

typedef struct {
    RtLookup base;
    RtResults results;
    RtIo private_io;  /* whose memory both threads use, in turn */
    weir_table table; /* without its key, so that the answer keeps every row */

    weir_batch question; /* with the columns where the table has them */
    weir_column *question_columns;
    uint32_t order[RT_BATCH_ROWS];
    RtPacking key;
    RtKeys asked; /* a key's slot is its row of the question */

    RtUpserts *answer;
    weir_column *slice;
    size_t given;
} Lookup;

/* ---- The session's thread ---- */

static bool greet(RtSession *session)
{
    return rt_database_statement(&session->database, RT_SQL_LOOK_UP);
}

/* One that was not asked for is put past the question's end. */
static bool find_slot(Lookup *lookup, const weir_batch *batch, size_t row, size_t *slot)
{
    const char *state = rt_keys_reserve(&lookup->asked, 1)
                            ? rt_keys_find_or_add(&lookup->asked, rt_pack(&lookup->key, batch, row))
                            : NULL;
    if (state)
        *slot = (size_t)(state - lookup->asked.table.states) / lookup->key.shape.state_size;
    return state;
}

static bool run_out_of_memory(Lookup *lookup)
{
    return rt_connection_fail(&lookup->results.session.database.connection, RT_JDBC_FAILED,
                              "out of memory");
}

/* Under a collation, a statement that asks for 'a' gets the rows of 'A' too, which may be another
 * statement's to give. */
static bool gather(Lookup *lookup, size_t first, size_t end)
{
    do {
        if (!rt_results_fetch(&lookup->results))
            return false;
        weir_batch batch = rt_results_batch(&lookup->results);
        for (size_t row = 0, slot = 0; row < batch.rows; row++)
            if (!find_slot(lookup, &batch, row, &slot) ||
                (slot >= first && slot < end && !rt_upserts_add(lookup->answer, &batch, row, 1)))
                return run_out_of_memory(lookup);
    } while (lookup->results.statement);
    return true;
}

static bool start_afresh(Lookup *lookup)
{
    rt_upserts_clear(lookup->answer);
    rt_keys_close(&lookup->asked);
    rt_keys_open(&lookup->asked, &lookup->private_io.memory, &lookup->key.shape);
    for (size_t row = 0; row < lookup->question.rows; row++)
        if (!find_slot(lookup, &lookup->question, row, &(size_t){0}))
            return run_out_of_memory(lookup);
    return true;
}

/* A key that its column could not hold has no rows. Halving finds it. As in Flink, any other
 * fault may pass, as when the table is dropped and made anew. */
static bool work(RtSession *session)
{
    Lookup *lookup = RT_SESSION_OWNER(session, Lookup, results.session);
    RtJdbcFault *fault = &session->database.connection.fault;
    if (!start_afresh(lookup))
        return false;
    for (size_t at = 0, most = RT_BATCH_ROWS; at < lookup->question.rows;) {
        size_t left = lookup->question.rows - at, count = left < most ? left : most;
        RtCall call;
        if (rt_database_bind(&session->database, RT_SQL_LOOK_UP, &lookup->question,
                             lookup->order + at, count, &call) &&
            rt_results_query(&lookup->results, &call) && gather(lookup, at, at + call.rows)) {
            at += call.rows;
            most = 2 * count;
        } else if (*fault == RT_JDBC_UNFIT) {
            at += count == 1;
            most = (count + 1) / 2;
        } else {
            *fault = *fault == RT_JDBC_LOST ? RT_JDBC_LOST : RT_JDBC_PASSING;
            return false;
        }
    }
    return true;
}

/* ---- The job's thread ---- */

static bool ask(RtLookup *base, const weir_batch *keys)
{
    Lookup *lookup = (Lookup *)base;
    RtSession *session = &lookup->results.session;
    if (session->is_broken)
        return false;
    for (uint32_t i = 0; i < lookup->table.lookup_key_count; i++)
        lookup->question_columns[lookup->table.lookup_key[i]] = keys->columns[i];
    lookup->question = (weir_batch){lookup->question_columns, keys->rows};
    lookup->given = 0;
    rt_session_request(session);
    if (rt_session_await(session, RT_AWAIT_DONE))
        return true;
    if (rt_outage_gives_up(&session->outage))
        rt_io_warn(session->io, lookup->table.name, "stopping with rows that were not looked up");
    return false;
}

static bool next(RtLookup *base, weir_batch *rows)
{
    Lookup *lookup = (Lookup *)base;
    weir_batch answer = rt_upserts_rows(lookup->answer);
    size_t left = answer.rows - lookup->given;
    answer.changes = NULL;
    *rows = rt_slice(&answer, lookup->given, left < RT_BATCH_ROWS ? left : RT_BATCH_ROWS,
                     lookup->table.fields, lookup->table.field_count, lookup->slice);
    lookup->given += rows->rows;
    return true;
}

static void close_lookup(RtLookup *base)
{
    Lookup *lookup = (Lookup *)base;
    if (!rt_results_close(&lookup->results))
        return;
    rt_keys_close(&lookup->asked);
    rt_packing_close(&lookup->key);
    rt_upserts_close(lookup->answer);
    free(lookup->question_columns);
    free(lookup->slice);
    free(lookup);
}

static bool make_room(Lookup *lookup)
{
    const weir_table *table = &lookup->table;
    RtMemory *memory = &lookup->private_io.memory;
    for (uint32_t row = 0; row < RT_BATCH_ROWS; row++)
        lookup->order[row] = row;
    lookup->question_columns = calloc(table->field_count, sizeof(weir_column));
    lookup->slice = calloc(table->field_count, sizeof(weir_column));
    lookup->answer = rt_upserts_open(&lookup->private_io, table);
    rt_keys_open(&lookup->asked, memory, &lookup->key.shape);
    return lookup->question_columns && lookup->slice && lookup->answer &&
           rt_packing_open(&lookup->key, memory, table->fields, table->lookup_key,
                           table->lookup_key_count);
}

RtLookup *rt_jdbc_lookup_open(RtIo *io, const weir_table *table)
{
    static const RtLookupKind kind = {ask, next, close_lookup};
    static const RtSessionKind session_kind = {greet, .work = work};
    Lookup *lookup = rt_io_allocate(io, sizeof *lookup);
    if (!lookup)
        return NULL;
    lookup->base.kind = &kind;
    lookup->table = *table;
    lookup->table.has_key = false;
    if ((make_room(lookup) || rt_io_no_memory(io)) &&
        rt_results_open(&lookup->results, io, table, &session_kind))
        return &lookup->base;
    close_lookup(&lookup->base);
    return NULL;
}
