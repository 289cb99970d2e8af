/* The file that keeps a table's late rows, as the input spelt them. It is only ever added to. */
#pragma once

#include <sys/stat.h>

#include "runtime/connectors/io.h"
#include "runtime/formats/buffer.h"

/* All zeros is one that is not in use, which can be flushed and closed. */
typedef struct {
    RtIo *io;
    const char *path;
    int file;
    bool has_rows;
    RtBuffer pending;
} RtLateFile;

/* Refuses a path that is the input, or lies in it. */
bool rt_late_file_open(RtLateFile *late, RtIo *io, const char *path, const struct stat *input);

bool rt_late_file_add(RtLateFile *late, RtBytes header, RtBytes row);
bool rt_late_file_flush(RtLateFile *late);
void rt_late_file_close(RtLateFile *late);
