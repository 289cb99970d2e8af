#include "runtime/connectors/jdbc/driver.h"

#include <stdarg.h>
#include <stdio.h>

bool rt_connection_fail(RtConnection *connection, RtJdbcFault fault, const char *format, ...)
{
    char reason[sizeof connection->reason]; /* an argument may be the last one */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    memcpy(connection->reason, reason, strlen(reason) + 1);
    connection->fault = fault;
    return false;
}

void *rt_connection_allocate(RtConnection *connection, size_t size)
{
    void *block = rt_arena_allocate(&connection->scratch, size + 1);
    if (!block)
        rt_connection_fail(connection, RT_JDBC_FAILED, "out of memory");
    return block;
}

RtJdbcFault rt_fault_of_state(const char *state)
{
    static const struct {
        char start[6];
        RtJdbcFault fault;
    } classes[] = {
        {"08", RT_JDBC_LOST},       /* the connection */
        {"57P", RT_JDBC_LOST},      /* a shutdown */
        {"25006", RT_JDBC_LOST},    /* read-only, as in a failover */
        {"40", RT_JDBC_DEADLOCK},   /* or a failure to serialize */
        {"55P03", RT_JDBC_PASSING}, /* a lock was not to be had */
        {"57014", RT_JDBC_PASSING}, /* a statement was cancelled */
        {"53", RT_JDBC_PASSING},    /* no room */
        {"42", RT_JDBC_FAILED},     /* names and rights */
        {"3", RT_JDBC_FAILED},      /* schemas */
    };
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (strncmp(state, classes[i].start, strlen(classes[i].start)) == 0)
            return classes[i].fault;
    return RT_JDBC_REFUSED;
}
