/* The folder of a filesystem table. */
#pragma once

#include "runtime/connectors/io.h"

bool rt_folder_path(RtIo *io, const char *folder, const char *name, char path[PATH_MAX]);

/* Makes it, and those above it, unless it is there. */
bool rt_folder_make(RtIo *io, const char *folder);

/* Puts its list of names on the disk. */
bool rt_folder_sync(RtIo *io, const char *folder);
