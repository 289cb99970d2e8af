/* A table's connection, with the statements that it has prepared. All but the opening and closing
 * may block, and leave their faults in the connection. */
#pragma once

#include "runtime/connectors/jdbc/driver.h"
#include "runtime/connectors/jdbc/sql.h"

/* There is a statement for each small number of rows, so that a small batch takes one round trip,
 * and then for each power of two. */
enum { RT_DATABASE_FEW_ROWS = 32, RT_DATABASE_DOUBLINGS = 5 };

/* It must not move once it is open. */
typedef struct {
    RtConnection connection;
    const RtJdbcDriver *driver;
    RtJdbcSettings settings;
    bool went_without_tls; /* as the server offered none */
    RtMemory memory;
    RtArena storage;
    _Atomic int64_t progressed_at; /* for another thread, which times the server's silence */
    void *statements[RT_SQL_KINDS][RT_DATABASE_FEW_ROWS + RT_DATABASE_DOUBLINGS + 1];
} RtDatabase;

/* Reads the table's options and loads its driver's library. Close it even after a failure. */
bool rt_database_open(RtDatabase *database, RtIo *io, const weir_table *table, bool writes);
void rt_database_close(RtDatabase *database);

bool rt_database_connect(RtDatabase *database);
void rt_database_disconnect(RtDatabase *database); /* which undoes an open transaction */

static inline void rt_database_note_progress(RtDatabase *database)
{
    atomic_store_explicit(&database->progressed_at, rt_milliseconds(), memory_order_relaxed);
}

/* For one row, if the kind has rows. */
void *rt_database_statement(RtDatabase *database, RtSqlKind kind);

/* A statement that is ready to run. It lasts until the next. */
typedef struct {
    void *statement;
    const RtCell *cells;
    size_t cell_count, rows;
} RtCall;

/* Takes as many of the listed rows as suit one statement, and at least one. */
bool rt_database_bind(RtDatabase *database, RtSqlKind kind, const weir_batch *batch,
                      const uint32_t *rows, size_t count, RtCall *call);
