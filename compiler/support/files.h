/* Whole files. Both functions set errno when they return false. */
#pragma once

#include "compiler/support/arena.h"

/* Appends the file, or standard input for "-". Past `limit` bytes it fails with EFBIG. */
bool read_file(const char *path, size_t limit, Buffer *contents);

/* The file appears complete or not at all. */
bool write_file(Arena *arena, const char *path, const void *bytes, size_t size);
