#include "runtime/connectors/jdbc/results.h"

#include <stdlib.h>

#include "runtime/connectors/jdbc/cells.h"

enum { BATCH_BYTES = 1 << 20 };

bool rt_results_open(RtResults *results, RtIo *io, const weir_table *table,
                     const RtSessionKind *kind)
{
    results->text.memory = &results->session.database.memory;
    results->cells = rt_io_allocate(io, (table->field_count + 1) * sizeof(RtCell));
    return results->cells &&
           rt_columns_open(&results->columns, io, table->fields, table->field_count) &&
           rt_session_open(&results->session, io, table, kind);
}

bool rt_results_close(RtResults *results)
{
    if (!rt_session_close(&results->session))
        return false;
    rt_arena_free(&results->text);
    rt_columns_close(&results->columns);
    free(results->cells);
    return true;
}

bool rt_results_query(RtResults *results, const RtCall *call)
{
    RtDatabase *database = &results->session.database;
    if (!database->driver->query(&database->connection, call->statement, call->cells,
                                 call->cell_count))
        return false;
    results->statement = call->statement;
    return true;
}

static bool refuse_cell(RtConnection *connection, const weir_field *field, const RtCell *cell,
                        RtOutcome outcome)
{
    if (outcome == RT_NO_MEMORY)
        return rt_connection_fail(connection, RT_JDBC_FAILED, "out of memory");
    char room[RT_SPELLING_MAX], type[RT_SPELLING_MAX], excerpt[80] = "NULL";
    if (cell->kind != RT_CELL_NULL) {
        RtSpan text = rt_cell_text(cell, room);
        rt_spell_excerpt(text.begin, rt_span_size(text), excerpt, sizeof excerpt);
    }
    bool is_null = outcome == RT_NULL || outcome == RT_NULL_NOT_ALLOWED;
    bool is_zero_date = !is_null && strncmp(excerpt, "0000-00-00", strlen("0000-00-00")) == 0;
    return rt_connection_fail(
        connection, RT_JDBC_FAILED, "column %s holds %s, which is %s %s%s%s", field->name, excerpt,
        outcome == RT_OVERFLOW ? "out of range for" : "not a value of",
        rt_spell_type(&field->type, type), is_null ? " NOT NULL" : "",
        is_zero_date ? "; add zeroDateTimeBehavior=CONVERT_TO_NULL to the URL" : "");
}

static bool add_row(RtResults *results)
{
    RtConnection *connection = &results->session.database.connection;
    const RtCell *cell = results->cells;
    for (uint32_t i = 0; i < connection->table->field_count; i++) {
        const weir_field *field = &connection->table->fields[i];
        if (field->unused)
            continue;
        RtValue value;
        RtOutcome outcome =
            rt_cell_read(connection->url, &results->text, &field->type, *cell, &value);
        if (outcome != RT_OK && (outcome != RT_NULL || !field->type.nullable))
            return refuse_cell(connection, field, cell, outcome);
        rt_columns_put(&results->columns, i, results->rows, outcome == RT_OK ? &value : NULL);
        cell++;
    }
    results->rows++;
    return true;
}

bool rt_results_fetch(RtResults *results)
{
    RtDatabase *database = &results->session.database;
    results->rows = 0;
    rt_arena_reset(&results->text);
    while (results->statement && results->rows < RT_BATCH_ROWS &&
           results->text.used < BATCH_BYTES) {
        bool found = false;
        rt_database_note_progress(database);
        rt_arena_reset(&database->connection.scratch);
        if (!database->driver->fetch(&database->connection, results->statement, results->cells,
                                     &found) ||
            (found && !add_row(results))) {
            results->statement = NULL;
            return false;
        }
        if (!found)
            results->statement = NULL;
    }
    return true;
}
