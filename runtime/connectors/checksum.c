#include "runtime/connectors/checksum.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct RtChecksum {
    XXH3_state_t state;
};

RtChecksum *rt_checksum_open(RtIo *io)
{
    RtChecksum *checksum = aligned_alloc(alignof(RtChecksum), sizeof *checksum);
    if (checksum)
        XXH3_64bits_reset(&checksum->state);
    else
        rt_io_no_memory(io);
    return checksum;
}

void rt_checksum_add(RtChecksum *checksum, const void *bytes, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        rt_checksum_add_with_avx2(checksum, bytes, size);
        return;
    }
#endif
    XXH3_64bits_update(&checksum->state, bytes, size);
}

uint64_t rt_checksum_so_far(const RtChecksum *checksum)
{
    return XXH3_64bits_digest(&checksum->state);
}

bool rt_checksum_file(RtIo *io, const char *path, uint64_t size, uint64_t *result)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return rt_io_cannot(io, "read", path);
    RtChecksum checksum;
    XXH3_64bits_reset(&checksum.state);
    char bytes[64 << 10];
    while (size && !feof(file) && !ferror(file)) {
        size_t got = fread(bytes, 1, size < sizeof bytes ? size : sizeof bytes, file);
        rt_checksum_add(&checksum, bytes, got);
        size -= got;
    }
    *result = rt_checksum_so_far(&checksum);
    bool is_read = !ferror(file) || rt_io_cannot(io, "read", path);
    fclose(file);
    return is_read;
}
