/* The parameters that each kind of URL may have, and what they set. */
#pragma once

#include "runtime/connectors/jdbc/url.h"

typedef struct RtJdbcParameters RtJdbcParameters;

extern const RtJdbcParameters rt_mysql_parameters, rt_postgres_parameters, rt_sqlite_parameters;

/* Borrows the value. Gives NULL, or words to follow the parameter's name that say what is wrong;
 * it may then set *help. */
const char *rt_jdbc_set(const RtJdbcParameters *parameters, RtJdbcUrl *url, const char *name,
                        const char *value, const char **help);
