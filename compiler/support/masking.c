#include "compiler/support/masking.h"

#include <ctype.h>
#include <strings.h>

#include "compiler/support/nearest.h"
#include "runtime/connectors/secrets.h"

#define SPACES " \t\r\n"

typedef struct {
    Arena *arena;
    const char *text, *end;
    char *masked;
    const char *value_end, *url_end; /* of the last; what starts before needs no other look */
} Masker;

static bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static void judge(const Masker *m, const char *key, const char *start, const char *end)
{
    Buffer value = {.arena = m->arena};
    for (const char *at = start; at < end; at += *at == '\'' && at[1] == '\'' ? 2 : 1)
        buffer_append(&value, at, 1);
    if (!rt_has_literal_secret((weir_option){key, buffer_text(&value)}))
        return;
    for (const char *at = start; at < end; at++)
        if (!is_one_of(*at, "\r\n"))
            m->masked[at - m->text] = '*';
}

/* A quote in the middle of a word was meant to be doubled, and closes nothing. */
static const char *closing_quote(const Masker *m, const char *at, char quote)
{
    for (; at < m->end; at++) {
        if (*at == quote && (!at[1] || is_one_of(at[1], SPACES ",);")))
            break;
        at += *at == quote && at[1] == quote;
    }
    return at;
}

/* ---- Keys ---- */

static bool is_key_byte(char byte)
{
    return isalnum((unsigned char)byte) || is_one_of(byte, "._-");
}

/* The key under which a word's value is judged, or NULL. A misspelt key draws an error, which would
 * quote its line. */
static const char *key_meant(Arena *arena, const char *start, const char *end)
{
    const char *key = arena_string(arena, start, (size_t)(end - start));
    if (rt_key_may_hold_secret((RtBytes){start, (size_t)(end - start)}))
        return key;
    Nearest nearest = {.word = strrchr(key, '.') ? strrchr(key, '.') + 1 : key};
    nearest_consider(&nearest, "password");
    return nearest.best;
}

/* Elsewhere, a word that is not in quotes is the name of a column. */
static bool stands_where_keys_do(const Masker *m, const char *word)
{
    while (word > m->text && is_one_of(word[-1], SPACES "`"))
        word--;
    return (word > m->text && is_one_of(word[-1], "(,")) ||
           (word - m->text >= 3 && !strncasecmp(word - 3, "set", 3));
}

static void mask_value_of(Masker *m, const char *start, const char *end)
{
    bool is_quoted = is_one_of(*end, "'\"") || (start > m->text && start[-1] == '\'');
    const char *sign = end + is_one_of(*end, "'\"`");
    sign += strspn(sign, SPACES);
    const char *value = sign + strspn(sign, "=:>");
    bool has_sign = value > sign;
    value += strspn(value, SPACES);
    value += strncasecmp(value, "U&'", 3) ? 0 : 2;
    bool has_quote = is_one_of(*value, "'\"`");
    bool is_pair =
        is_quoted ? has_sign || has_quote : has_sign && has_quote && stands_where_keys_do(m, start);
    const char *key = is_pair && value >= m->value_end ? key_meant(m->arena, start, end) : NULL;
    if (!key)
        return;
    m->value_end =
        has_quote ? closing_quote(m, value + 1, *value) : value + strcspn(value, "\r\n,)");
    judge(m, key, value + has_quote, m->value_end);
}

/* ---- URLs, which need no key ---- */

static void mask_url_at(Masker *m, const char *at)
{
    if (at < m->url_end || (strncmp(at, "://", 3) != 0 && strncmp(at, "jdbc:", 5) != 0))
        return;
    const char *stop = at + strcspn(at, "\r\n'");
    m->url_end = *stop == '\'' ? closing_quote(m, stop, '\'') : stop;
    judge(m, "url", at, m->url_end);
}

const char *with_secrets_masked(Arena *arena, const char *text, size_t size)
{
    Arena scratch = {0};
    Masker m = {&scratch, text, text + size, arena_string(arena, text, size), text, text};
    for (const char *at = text, *end; at<m.end; at = end> at ? end : at + 1) {
        for (end = at; is_key_byte(*end);)
            end++;
        mask_url_at(&m, at);
        if (end > at)
            mask_value_of(&m, at, end);
    }
    arena_free(&scratch);
    return m.masked;
}
