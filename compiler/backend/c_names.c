#include "compiler/backend/c_names.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Each word has a space on both sides. */
static const char reserved[] =
    /* Keywords, up to C23 and C++26 */
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq"
    /* Macros of compilers and the C library that are not in capitals */
    " complex d_fileno errno h_addr h_errno i386 imaginary linux math_errhandling noreturn"
    " s6_addr sa_handler sa_sigaction sched_priority si_addr si_band si_fd si_int si_pid si_ptr"
    " si_status si_uid si_value st_atime st_ctime st_mtime stderr stdin stdout unix L_tmpnam"
    " P_tmpdir"
    /* Types, which C++ does not let a member hide, and functions that a prefix could spell */
    " int8_t int16_t int32_t int64_t weir_change weir_int128 weir_text"
    " iconv_open mq_open pidfd_open sem_open shm_open ";

/* Moves past one character and returns it, or -1 for a byte that is not UTF-8. */
static int32_t take_character(const char **text)
{
    int32_t code = -1;
    ptrdiff_t size = utf8proc_iterate((const uint8_t *)*text, -1, &code);
    *text += size > 0 ? size : 1;
    return code;
}

const char *c_word(Arena *arena, const char *text)
{
    Buffer word = {.arena = arena};
    bool gap = false;
    while (*text) {
        int32_t code = take_character(&text);
        if (code < 0 || (isascii(code) && !isalnum(code))) {
            gap = word.size > 0;
            continue;
        }
        buffer_printf(&word, isascii(code) ? "%s%c" : "%su%04X", gap ? "_" : "", code);
        gap = false;
    }
    return word.size ? buffer_text(&word) : "unnamed";
}

const char *c_member(Arena *arena, const char *text)
{
    const char *word = c_word(arena, text);
    char *member = arena_printf(arena, "%s%s", isdigit(*word) ? "c" : "", word);
    bool like_macro = !strpbrk(member, "abcdefghijklmnopqrstuvwxyz") ||
                      !strncmp(member, "PRI", strlen("PRI")) ||
                      !strncmp(member, "SCN", strlen("SCN"));
    for (char *c = member; like_macro && *c; c++)
        *c = (char)tolower(*c);
    return member;
}

static bool first_part_is(const char *word, const char *part)
{
    return strcspn(word, "_") == strlen(part) && !strncmp(word, part, strlen(part));
}

const char *c_prefix(Arena *arena, const char *text)
{
    const char *word = c_word(arena, text);
    bool is_ours = first_part_is(word, "weir") || first_part_is(word, "rt");
    return is_ours || isdigit(*word) ? arena_printf(arena, "q_%s", word) : word;
}

/* Compilers warn of comment marks, trigraphs, joined lines and changes of writing direction. */
static bool fits_comment(int32_t code, char before, char after)
{
    if (code == '/')
        return before != '*' && after != '*';
    if (code == '?')
        return before != '?';
    if (isascii(code))
        return isprint(code) && code != '\\';
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_SO;
}

const char *c_comment(Arena *arena, const char *text)
{
    Buffer comment = {.arena = arena};
    for (char before = ' '; *text; before = text[-1]) {
        const char *start = text;
        int32_t code = take_character(&text);
        if (code >= 0 && fits_comment(code, before, *text))
            buffer_append(&comment, start, (size_t)(text - start));
        else
            for (; start < text; start++)
                buffer_printf(&comment, "\\x%02X", (unsigned char)*start);
    }
    return buffer_text(&comment);
}

bool c_is_reserved(Arena *arena, const char *word)
{
    return strstr(reserved, arena_printf(arena, " %s ", word));
}

typedef struct {
    const char *name;
    int claims;
} Taken;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Taken *)a)->name, ((const Taken *)b)->name);
}

static Taken *entry_for(CScope *scope, const char *name)
{
    Taken *entry = NEW(scope->arena, Taken, name, 0);
    Taken **node = (Taken **)tsearch(entry, &scope->taken, by_name);
    if (!node)
        abort(); /* out of memory */
    return *node;
}

const char *c_claim(CScope *scope, const char *format, ...)
{
    Arena *arena = scope->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *wanted = arena_vprintf(arena, format, arguments);
    va_end(arguments);

    bool is_reserved = c_is_reserved(arena, wanted);
    Taken *first = entry_for(scope, is_reserved ? arena_printf(arena, "%s_", wanted) : wanted);
    Taken *entry = first;
    while (entry->claims)
        entry = entry_for(scope, arena_printf(arena, "%s_%d", wanted, ++first->claims));
    entry->claims = 1;
    return entry->name;
}

static void leave_to_arena(void *entry)
{
    (void)entry;
}

void c_scope_close(CScope *scope)
{
    tdestroy(scope->taken, leave_to_arena);
    scope->taken = NULL;
}
