/* The digests, from libmd. */
#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "runtime/values/digits.h"
#include "runtime/values/encodings.h"

#define DIGEST(name, Context, text, digest)                                           \
    do {                                                                              \
        Context context;                                                              \
        name##Init(&context);                                                         \
        name##Update(&context, (const uint8_t *)weir_text_bytes(text), (text)->size); \
        name##Final(digest, &context);                                                \
    } while (0)

static RtOutcome spell(RtArena *scratch, weir_text *result, const uint8_t *digest, size_t size)
{
    char *text = rt_arena_allocate(scratch, 2 * size);
    if (!text)
        return RT_NO_MEMORY;
    for (size_t i = 0; i < size; i++)
        rt_put_hex(text + 2 * i, digest[i], RT_HEX_LOWER);
    *result = weir_text_of(text, (uint32_t)(2 * size));
    return RT_OK;
}

RtOutcome rt_text_md5(RtArena *scratch, weir_text *result, const weir_text *text)
{
    uint8_t digest[MD5_DIGEST_LENGTH];
    DIGEST(MD5, MD5_CTX, text, digest);
    return spell(scratch, result, digest, sizeof digest);
}

RtOutcome rt_text_sha1(RtArena *scratch, weir_text *result, const weir_text *text)
{
    uint8_t digest[SHA1_DIGEST_LENGTH];
    DIGEST(SHA1, SHA1_CTX, text, digest);
    return spell(scratch, result, digest, sizeof digest);
}

/* Before 1.1, libmd has no SHA-224, which is SHA-256 from another start, cut short. */
static void sha224(const weir_text *text, uint8_t digest[SHA256_DIGEST_LENGTH])
{
    static const uint32_t start[] = {0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939,
                                     0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4};
    SHA2_CTX context;
    SHA256Init(&context);
    memcpy(context.state.st32, start, sizeof start);
    SHA256Update(&context, (const uint8_t *)weir_text_bytes(text), text->size);
    SHA256Final(digest, &context);
}

RtOutcome rt_text_sha2(RtArena *scratch, weir_text *result, const weir_text *text, int64_t bits)
{
    uint8_t digest[SHA512_DIGEST_LENGTH];
    switch (bits) {
    case 224: sha224(text, digest); break;
    case 256: DIGEST(SHA256, SHA2_CTX, text, digest); break;
    case 384: DIGEST(SHA384, SHA2_CTX, text, digest); break;
    case 512: DIGEST(SHA512, SHA2_CTX, text, digest); break;
    default: return RT_BAD_ARGUMENT;
    }
    return spell(scratch, result, digest, (size_t)bits / 8);
}
