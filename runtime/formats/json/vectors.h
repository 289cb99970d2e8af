/* Sixteen bytes at a time, which any x86-64 or AArch64 CPU can do. A set of them is a bit each. */
#pragma once

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { RT_JSON_VECTOR = 16, RT_JSON_BLOCK = 64 };

typedef uint8_t RtJsonBytes __attribute__((vector_size(RT_JSON_VECTOR)));

static inline RtJsonBytes rt_json_load(const char *at)
{
    RtJsonBytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Those whose top bit is set. */
static inline uint32_t rt_json_bits(RtJsonBytes bytes)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
#else
    typedef uint64_t Words __attribute__((vector_size(RT_JSON_VECTOR)));
    Words gathered = (Words)(bytes >> 7) * 0x0102040810204080U >> 56;
    return (uint32_t)(gathered[0] | gathered[1] << 8);
#endif
}

static inline uint32_t rt_json_equal(RtJsonBytes bytes, uint8_t byte)
{
    return rt_json_bits((RtJsonBytes)(bytes == byte));
}

/* Those that cannot stand for themselves in a string. Flipping one bit puts the quote next to the
 * control characters, so that one comparison finds both. */
static inline uint32_t rt_json_markup(RtJsonBytes bytes)
{
    return rt_json_bits((RtJsonBytes)(((bytes ^ ('"' ^ ' ')) <= ' ') | (bytes == '\\')));
}

/* Copies up to the first markup, and less than a block more. Returns how far off that is. */
static inline size_t rt_json_copy_plain(char *out, const char *at)
{
    for (size_t size = 0;; size += RT_JSON_BLOCK) {
        uint64_t stops = 0;
#pragma GCC unroll 4
        for (int i = 0; i < RT_JSON_BLOCK; i += RT_JSON_VECTOR) {
            RtJsonBytes bytes = rt_json_load(at + size + i);
            memcpy(out + size + i, &bytes, sizeof bytes);
            stops |= (uint64_t)rt_json_markup(bytes) << i;
        }
        if (stops)
            return size + (size_t)__builtin_ctzll(stops);
    }
}
