/* The XXH3 of bytes that come in pieces. */
#pragma once

#include "runtime/connectors/io.h"

typedef struct RtChecksum RtChecksum;

/* For free(). */
RtChecksum *rt_checksum_open(RtIo *io);
void rt_checksum_add(RtChecksum *checksum, const void *bytes, size_t size);
void rt_checksum_add_with_avx2(RtChecksum *checksum, const void *bytes, size_t size); /* for that */
uint64_t rt_checksum_so_far(const RtChecksum *checksum);

/* Of a file's first `size` bytes, or of all if it has fewer. */
bool rt_checksum_file(RtIo *io, const char *path, uint64_t size, uint64_t *result);
