/* The columns that a file gives all of its rows: its metadata, and the values of the partition
 * folders that it lies in. */
#pragma once

#include "runtime/connectors/columns.h"
#include "runtime/connectors/file_reader.h"

/* All zeros can be closed. */
typedef struct {
    const weir_table *table;
    RtArena storage;
    const void **values; /* for each column; NULL for a NULL */
    RtColumns room;      /* in which the stored columns are unused */
    size_t filled;       /* rows of it */
    weir_column *columns;
} RtFileValues;

bool rt_file_values_open(RtFileValues *values, const weir_table *table, const char *path,
                         const RtFileReader *file);
void rt_file_values_close(RtFileValues *values);

/* Turns a batch of the stored columns into one of all the table's. */
void rt_file_values_add(RtFileValues *values, weir_batch *batch);
