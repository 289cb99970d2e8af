/* Local paths and folders. */
#pragma once

#include "runtime/connectors/io.h"

/* The value of a checked path option, without any file: scheme; NULL if it is absent. */
const char *rt_local_path(const weir_table *table, const char *key);

bool rt_folder_path(RtIo *io, const char *folder, const char *name, char path[PATH_MAX]);

/* Makes it, and those above it, unless it is there. The first puts each new name on the disk. */
bool rt_folder_make(RtIo *io, const char *folder);
bool rt_folder_make_unsynced(RtIo *io, const char *folder);

/* Puts its list of names on the disk. */
bool rt_folder_sync(RtIo *io, const char *folder);

/* Does so for the folder that a file or another folder lies in. */
bool rt_folder_sync_above(RtIo *io, const char *path);
