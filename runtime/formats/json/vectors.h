/* Sixteen bytes at a time, which any x86-64 or AArch64 CPU can do. A set of them is a bit each. */
#pragma once

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { RT_JSON_VECTOR = 16, RT_JSON_BLOCK = 64 };

typedef uint8_t RtJsonBytes __attribute__((vector_size(RT_JSON_VECTOR)));
typedef int8_t RtJsonSigned __attribute__((vector_size(RT_JSON_VECTOR))); /* as SSE2 compares */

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

static inline uint32_t rt_json_digits(RtJsonBytes bytes)
{
    return rt_json_bits((RtJsonBytes)((RtJsonSigned)(bytes + (INT8_MAX - '9')) > INT8_MAX - 10));
}

/* Those that cannot stand for themselves in a string. Flipping one bit puts the quote next to the
 * control characters, so that one comparison finds both. */
static inline RtJsonBytes rt_json_find_markup(RtJsonBytes bytes)
{
    RtJsonSigned turned = (RtJsonSigned)(bytes ^ ('"' ^ ' ' ^ 0x80));
    return (RtJsonBytes)((INT8_MIN + ' ' + 1 > turned) | (bytes == '\\'));
}

static inline uint32_t rt_json_markup(RtJsonBytes bytes)
{
    return rt_json_bits(rt_json_find_markup(bytes));
}

/* A copy of text in the making, which stops at each byte of markup. */
typedef struct {
    const char *at;
    char *out;
    const char *block;
    uint64_t stops; /* in the block */
} RtJsonCopy;

static inline void rt_json_enter_block(RtJsonCopy *copy)
{
    copy->block = copy->at;
    copy->stops = 0;
#pragma GCC unroll 4
    for (int i = 0; i < RT_JSON_BLOCK; i += RT_JSON_VECTOR)
        copy->stops |= (uint64_t)rt_json_markup(rt_json_load(copy->at + i)) << i;
}

/* Copies up to the next markup. It reads and writes as much as a block beyond. */
static inline void rt_json_copy_plain(RtJsonCopy *copy)
{
    for (;;) {
        memcpy(copy->out, copy->at, RT_JSON_BLOCK);
        if (copy->stops)
            break;
        const char *next = copy->block + RT_JSON_BLOCK;
        next = next > copy->at ? next : copy->at;
        copy->out += next - copy->at;
        copy->at = next;
        rt_json_enter_block(copy);
    }
    const char *stop = copy->block + __builtin_ctzll(copy->stops);
    copy->out += stop - copy->at;
    copy->at = stop;
}

/* Passes over the markup that the copy stopped at, and bytes after it: `count` in all. */
static inline void rt_json_pass_markup(RtJsonCopy *copy, size_t count)
{
    copy->stops &= ~((copy->stops & -copy->stops) * (((uint64_t)1 << count) - 1));
    copy->at += count;
}
