/* The files of a checkpoint, as bytes. */
#pragma once

#include "runtime/connectors/io.h"

/* All zeros can be closed. */
typedef struct {
    RtIo *io;
    char path[PATH_MAX];
    int file;
    uint64_t size;
} RtNewFile;

/* Replaces any that is there. */
bool rt_new_file_open(RtNewFile *file, RtIo *io, const char *path);
bool rt_new_file_write(void *file, const void *bytes, size_t size);

/* Puts it on the disk, and closes it in any case. */
bool rt_new_file_finish(RtNewFile *file, RtIo *io);
void rt_new_file_close(RtNewFile *file);

bool rt_map_file(RtIo *io, const char *path, weir_bytes *bytes);
void rt_unmap_file(weir_bytes bytes); /* takes all zeros too */
