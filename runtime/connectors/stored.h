/* A table as its format sees it: without the columns that are metadata or name a partition. */
#pragma once

#include "weir.h"

bool rt_column_is_stored(const weir_table *table, uint32_t column);

/* `fields` has room for all of the table's. */
weir_table rt_stored_table(const weir_table *table, weir_field *fields);
