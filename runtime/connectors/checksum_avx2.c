/* The build gives this file AVX2, with which XXH3 is twice as fast. */
#include "runtime/connectors/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void rt_checksum_add_with_avx2(RtChecksum *checksum, const void *bytes, size_t size)
{
    XXH3_64bits_update((XXH3_state_t *)checksum, bytes, size);
}
