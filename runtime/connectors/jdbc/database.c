#include "runtime/connectors/jdbc/database.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "runtime/connectors/jdbc/cells.h"

enum {
    MOST_ROWS = RT_DATABASE_FEW_ROWS << RT_DATABASE_DOUBLINGS,
    MOST_KEYS = 256,         /* SQLite's expressions may be 1,000 deep */
    MOST_PARAMETERS = 32766, /* SQLite's limit; the others have twice that */
    STATEMENT_BYTES = 1 << 20,
    CELL_OVERHEAD = 16,
};

bool rt_database_open(RtDatabase *database, RtIo *io, const weir_table *table, bool writes)
{
    RtOptionProblem problem;
    database->storage = (RtArena){.memory = &database->memory};
    database->connection = (RtConnection){&database->settings.url, table, writes,
                                          .scratch.memory = &database->memory, .socket = -1};
    if (!rt_jdbc_read_settings(&database->storage, table, &database->settings, &problem))
        return rt_io_fail(io, "table %s: %s", table->name, problem.message);
    database->driver = database->settings.url.driver;
    return rt_library_load(database->driver->library, io);
}

void rt_database_close(RtDatabase *database)
{
    rt_arena_free(&database->connection.scratch);
    rt_arena_free(&database->storage);
}

/* ---- Connecting ---- */

void rt_database_disconnect(RtDatabase *database)
{
    if (database->connection.handle)
        database->driver->disconnect(&database->connection);
    database->connection.handle = NULL;
    database->connection.socket = -1;
    memset((void *)database->statements, 0, sizeof database->statements);
}

/* So that a host which vanishes without a word is given up in time. */
static void keep_alive(int socket, int64_t patience)
{
    int milliseconds = patience < INT_MAX ? (int)patience : INT_MAX;
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){15}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){5}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof(int));
}

static bool connect_once(RtDatabase *database, bool with_tls)
{
    database->connection.packet_size = SIZE_MAX;
    if (!database->driver->connect(&database->connection, with_tls)) {
        rt_database_disconnect(database);
        return false;
    }
    if (database->connection.socket >= 0)
        keep_alive(database->connection.socket, database->settings.patience);
    return true;
}

/* A server that has once had TLS must always have it. */
bool rt_database_connect(RtDatabase *database)
{
    RtJdbcUrl *url = &database->settings.url;
    RtConnection *connection = &database->connection;
    if (url->tls == RT_TLS_OFF)
        return connect_once(database, false);
    if (connect_once(database, true)) {
        url->tls = RT_TLS_REQUIRED;
        return true;
    }
    if (connection->fault == RT_JDBC_NO_TLS && url->tls == RT_TLS_IF_OFFERED) {
        database->went_without_tls = true;
        return connect_once(database, false);
    }
    if (connection->fault == RT_JDBC_NO_TLS)
        return rt_connection_fail(connection, RT_JDBC_FAILED, "the server offers no TLS%s",
                                  url->tls_is_implied
                                      ? "; to do without, add sslmode=disable to the URL"
                                      : ", which the URL asks for");
    if (!url->authority && strstr(connection->reason, "certificate"))
        rt_connection_fail(connection, connection->fault,
                           "%s; add sslrootcert=PATH to the URL to name its authority, or "
                           "sslmode=trust to take any",
                           connection->reason);
    return false;
}

/* ---- Statements ---- */

/* Rounds *rows down to a number that has a statement. */
static size_t slot_for(size_t *rows)
{
    if (*rows <= RT_DATABASE_FEW_ROWS)
        return *rows;
    size_t doublings = 0;
    while ((size_t)RT_DATABASE_FEW_ROWS << (doublings + 1) <= *rows)
        doublings++;
    *rows = (size_t)RT_DATABASE_FEW_ROWS << doublings;
    return RT_DATABASE_FEW_ROWS + doublings;
}

static void *statement_for(RtDatabase *database, RtSqlKind kind, size_t *rows)
{
    void **statement = &database->statements[kind][slot_for(rows)];
    if (*statement)
        return *statement;
    RtBuffer sql = {&database->memory};
    rt_sql_write(&sql, &database->settings, database->connection.table, kind, *rows);
    if (sql.failed)
        rt_connection_fail(&database->connection, RT_JDBC_FAILED, "out of memory");
    else
        *statement = database->driver->prepare(&database->connection, sql.bytes);
    rt_buffer_free(&sql);
    return *statement;
}

void *rt_database_statement(RtDatabase *database, RtSqlKind kind)
{
    return statement_for(database, kind, &(size_t){1});
}

/* Adds their size to *bytes. */
static bool bind_row(RtDatabase *database, RtSqlKind kind, const weir_batch *batch, size_t row,
                     RtCell *cells, size_t *bytes)
{
    RtConnection *connection = &database->connection;
    RtFieldList fields = rt_sql_parameters(connection->table, kind);
    for (uint32_t i = 0; i < fields.count; i++) {
        uint32_t index = rt_field_list_at(fields, i);
        const weir_field *field = &connection->table->fields[index];
        const weir_column *column = &batch->columns[index];
        cells[i] = (RtCell){RT_CELL_NULL};
        if (!rt_column_is_null(column, row) &&
            !rt_cell_of(connection, &field->type, rt_column_value(column, field->type, row),
                        &cells[i]))
            return rt_connection_fail(connection, connection->fault, "%s cannot take column %s: %s",
                                      database->driver->name, field->name, connection->reason);
        *bytes += cells[i].size + CELL_OVERHEAD;
    }
    return true;
}

static size_t lesser(size_t a, size_t b)
{
    return a < b ? a : b;
}

bool rt_database_bind(RtDatabase *database, RtSqlKind kind, const weir_batch *batch,
                      const uint32_t *rows, size_t count, RtCall *call)
{
    RtConnection *connection = &database->connection;
    size_t width = rt_sql_parameters(connection->table, kind).count;
    count = lesser(count, kind == RT_SQL_PUT ? MOST_ROWS : MOST_KEYS);
    count = lesser(count, width < MOST_PARAMETERS ? MOST_PARAMETERS / width : 1);
    slot_for(&count);
    rt_database_note_progress(database);
    rt_arena_reset(&connection->scratch);
    RtCell *cells = rt_connection_allocate(connection, count * width * sizeof *cells);
    if (!cells)
        return false;
    size_t taken = 0, bytes = 0, budget = lesser(STATEMENT_BYTES, connection->packet_size);
    for (; taken < count; taken++) {
        if (!bind_row(database, kind, batch, rows[taken], cells + taken * width, &bytes))
            return false;
        if (taken && bytes > budget)
            break;
        if (bytes > connection->packet_size) /* the server would hang up */
            return rt_connection_fail(connection, RT_JDBC_REFUSED,
                                      "the row is larger than the %zu bytes of max_allowed_packet",
                                      connection->packet_size);
    }
    void *statement = statement_for(database, kind, &taken);
    *call = (RtCall){statement, cells, taken * width, taken};
    return statement;
}
