#include "runtime/connectors/stored.h"

bool rt_column_is_stored(const weir_table *table, uint32_t column)
{
    for (uint32_t i = 0; i < table->partition_key_count; i++)
        if (table->partition_keys[i] == column)
            return false;
    return !table->fields[column].metadata;
}

weir_table rt_stored_table(const weir_table *table, weir_field *fields)
{
    weir_table stored = {table->name, fields, table->options, .option_count = table->option_count,
                         .updating = table->updating};
    for (uint32_t i = 0; i < table->field_count; i++)
        if (rt_column_is_stored(table, i))
            fields[stored.field_count++] = table->fields[i];
    return stored;
}
