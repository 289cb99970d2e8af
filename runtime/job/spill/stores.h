/* What can serve a query as its weir_storage. Each leaves the reason for a failure in the RtIo. */
#pragma once

#include "runtime/connectors/io.h"

/* The `user` of each. All zeros after the first three is one that has not been used. */
typedef struct {
    RtIo *io;
    char folder[PATH_MAX]; /* is made when it is first needed */
    size_t memory;         /* that it may take */
    struct RtRocks *rocks;
} RtSpillStore;

/* A file with no name for each run, so that nothing is left however the process ends. */
weir_storage rt_file_storage(RtSpillStore *store);

/* For tests. */
weir_storage rt_memory_storage(RtSpillStore *store);

/* A database of its own, which is opened when the first run is created. */
weir_storage rt_rocksdb_storage(RtSpillStore *store);
void rt_rocksdb_close(RtSpillStore *store);
