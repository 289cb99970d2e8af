/* Scans a table with one SELECT, which sees it as it stood at one time. That cannot be taken up
 * again on another connection, so a scan starts again only if it has given no row yet. */
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/connectors/jdbc/cells.h"
#include "runtime/connectors/jdbc/parts.h"
#include "runtime/connectors/jdbc/results.h"

typedef struct {
    RtSource base;
    RtResults results;
    uint64_t before, given; /* rows: before the last batch, and in all */
    bool has_batch;
} Scan;

/* ---- The session's thread ---- */

static bool greet(RtSession *session)
{
    return rt_database_statement(&session->database, RT_SQL_SCAN);
}

static bool start_query(RtResults *results)
{
    RtDatabase *database = &results->session.database;
    const RtJdbcSettings *settings = &database->settings;
    const weir_type bigint = {WEIR_BIGINT};
    bool copies = database->driver->scan_blocks_sink && database->driver->scan_blocks_sink();
    RtCell bounds[2];
    RtCall call = {rt_database_statement(database, copies ? RT_SQL_COPY : RT_SQL_SCAN), bounds,
                   settings->range_column ? 2 : 0};
    if (!call.statement ||
        !rt_cell_of(&database->connection, &bigint, &settings->least, &bounds[0]) ||
        !rt_cell_of(&database->connection, &bigint, &settings->most, &bounds[1]))
        return false;
    if (copies) {
        if (!database->driver->execute(&database->connection, call.statement, bounds,
                                       call.cell_count))
            return false;
        call = (RtCall){rt_database_statement(database, RT_SQL_SCAN_COPY)};
    }
    return call.statement && rt_results_query(results, &call);
}

static bool work(RtSession *session)
{
    Scan *scan = RT_SESSION_OWNER(session, Scan, results.session);
    RtConnection *connection = &session->database.connection;
    if ((scan->results.statement || start_query(&scan->results)) &&
        rt_results_fetch(&scan->results))
        return true;
    if (scan->given && (connection->fault == RT_JDBC_LOST || rt_fault_may_pass(connection->fault)))
        rt_connection_fail(connection, RT_JDBC_FAILED,
                           "the scan broke off after %" PRIu64 " rows, and cannot resume: %s",
                           scan->given, connection->reason);
    return false;
}

/* ---- The job's thread ---- */

static bool read_batch(RtSource *base)
{
    Scan *scan = (Scan *)base;
    rt_session_request(&scan->results.session);
    return scan->has_batch = rt_session_await(&scan->results.session, RT_AWAIT_DONE);
}

static bool next(RtSource *base, weir_batch *batch)
{
    Scan *scan = (Scan *)base;
    *batch = (weir_batch){0};
    if (!scan->has_batch)
        return true;
    *batch = rt_results_batch(&scan->results);
    scan->has_batch = false;
    scan->before = scan->given;
    scan->given += batch->rows;
    base->ended = !scan->results.statement;
    return true;
}

static RtRowOrigin origin(RtSource *base, size_t row)
{
    static const char text[] = "(from the database)";
    Scan *scan = (Scan *)base;
    return (RtRowOrigin){scan->results.session.database.settings.table_name,
                         scan->before + row + 1,
                         {text, sizeof text - 1}};
}

static void close_scan(RtSource *base)
{
    if (rt_results_close(&((Scan *)base)->results))
        free(base);
}

RtSource *rt_jdbc_source_open(RtIo *io, const weir_table *table)
{
    static const RtSourceKind kind = {next, read_batch, origin, .close = close_scan};
    static const RtSessionKind session_kind = {greet, .work = work, .owes_nothing = true};
    Scan *scan = rt_io_allocate(io, sizeof *scan);
    if (!scan)
        return NULL;
    scan->base = (RtSource){&kind, .descriptor = -1};
    if (rt_results_open(&scan->results, io, table, &session_kind))
        return &scan->base;
    close_scan(&scan->base);
    return NULL;
}
