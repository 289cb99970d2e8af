/* The folder of a filesystem table. */
#pragma once

#include <dirent.h>

#include "runtime/connectors/io.h"

/* Its entries in name order, without those that begin with '.' or '_', which Flink hides too. */
typedef struct {
    struct dirent **entries;
    int count;
} RtListing;

bool rt_folder_list(RtIo *io, const char *folder, RtListing *listing);
void rt_listing_free(RtListing *listing);

bool rt_folder_path(RtIo *io, const char *folder, const char *name, char path[PATH_MAX]);

/* Makes it, and those above it, unless it is there. */
bool rt_folder_make(RtIo *io, const char *folder);

/* Puts its list of names on the disk. */
bool rt_folder_sync(RtIo *io, const char *folder);
