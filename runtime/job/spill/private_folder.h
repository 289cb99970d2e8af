/* A flat folder of scratch files that belongs to one run, which holds a lock on it. One that a
 * killed run has left is removed by the next. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/job/signals.h"

/* All zeros can be closed. */
typedef struct {
    char path[PATH_MAX];
    int descriptor;
    RtLastWill will;
} RtPrivateFolder;

bool rt_private_folder_open(RtPrivateFolder *folder, RtIo *io, const char *parent);
void rt_private_folder_close(RtPrivateFolder *folder);

void rt_remove_abandoned_folders(const char *parent);
