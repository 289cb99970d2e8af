/* One file or pipe of a table, as a source. Bytes go straight into its decoder's buffer. */
#pragma once

#include "runtime/connectors/late_file.h"

/* What a table's splits share. */
typedef struct {
    RtIo *io;
    weir_table table, stored;
    RtLateFile late;
    uint64_t bytes_done;
    size_t open_count;
    void *spare_decoder; /* small files take less time to read than a decoder does to open */
} RtFileTable;

/* Call it before the tables change or go. */
void rt_file_table_drop_spare(RtFileTable *shared);

/* Borrows the path. A glance reads little at a time, and reports nothing. */
RtSource *rt_file_split_open(RtFileTable *shared, const char *path, bool is_glance);
