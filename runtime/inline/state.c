/* The hot paths of keyed state. The shape is a constant where these are called, so their loops
 * unroll. */
#include "runtime/core/matcher.h"
#include "runtime/inline/inline.h"

char *rt_keys_find(RtKeys *keys, const RtKeyShape *shape, const uint64_t *key);
void rt_keys_prefetch(const RtKeys *keys, const RtKeyShape *shape, const uint64_t *key, bool state);

/* Keeps the declarations of what generated code calls out of line. */
void (*const state_imports[])(void) = {
    (void (*)(void))rt_stage_send,
    (void (*)(void))rt_matcher_fire,
    (void (*)(void))rt_heap_keep,
    (void (*)(void))rt_heap_append,
};

static ALWAYS_INLINE bool has_long_text(const RtKeyShape *shape, const uint64_t *key)
{
    bool any = false;
    for (uint32_t i = 0; i < shape->texts; i++)
        any |= (uint32_t)key[(size_t)2 * i] > WEIR_TEXT_INLINE;
    return any;
}

static ALWAYS_INLINE uint64_t hash_of(const RtKeys *keys, const RtKeyShape *shape,
                                      const uint64_t *key)
{
    return rt_hash_finish(rt_hash_words(0, key, shape->hashed_words, keys->seed));
}

ALWAYS_INLINE char *rt_keys_find(RtKeys *keys, const RtKeyShape *shape, const uint64_t *key)
{
    if (UNLIKELY(has_long_text(shape, key)))
        return rt_keys_find_or_add(keys, key);
    uint64_t hash = hash_of(keys, shape, key);
    for (size_t at = hash >> keys->shift;; at = (at + 1) & keys->mask) {
        uint64_t entry = keys->index[at];
        if (UNLIKELY(!entry))
            return rt_keys_find_or_add(keys, key);
        if (UNLIKELY(!rt_entry_has_hash(entry, hash)))
            continue;
        char *state = keys->states + rt_entry_slot(entry) * shape->state_size;
        uint64_t difference = 0;
        for (uint32_t i = 0; i < shape->words; i++)
            difference |= key[i] ^ ((uint64_t *)state)[i];
        if (!UNLIKELY(difference))
            return state;
    }
}

/* Fetches the key's place in the index, or, once that is there, its likely state. */
ALWAYS_INLINE void rt_keys_prefetch(const RtKeys *keys, const RtKeyShape *shape,
                                    const uint64_t *key, bool state)
{
    enum { CACHE_LINE = 64, MOST_BYTES = 4 * CACHE_LINE };
    uint64_t hash = hash_of(keys, shape, key);
    const uint64_t *entry = &keys->index[hash >> keys->shift];
    if (!state) {
        __builtin_prefetch(entry);
        return;
    }
    if (!rt_entry_has_hash(*entry, hash))
        entry = &keys->index[((hash >> keys->shift) + 1) & keys->mask];
    size_t slot = *entry ? rt_entry_slot(*entry) : 0;
    for (size_t at = 0; at < shape->state_size && at < MOST_BYTES; at += CACHE_LINE)
        __builtin_prefetch(keys->states + slot * shape->state_size + at);
}
