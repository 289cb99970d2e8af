#include "runtime/job/config.h"

#include <errno.h>
#include <stdio.h>

#include "runtime/job/report.h"
#include "runtime/job/settings.h"

enum { LARGEST_FILE = 1 << 20, LONGEST_KEY = 1024, DEEPEST_KEY = 64, MOST_SETTINGS = 256 };

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    RtConfig *config;
    RtArena *arena;
    bool is_flat; /* by its name, as Flink tells */
    uint32_t line;

    char key[LONGEST_KEY]; /* the last one, after its parents' */
    struct {
        size_t indent, key_size;
    } levels[DEEPEST_KEY];
    int depth;
    enum { NO_VALUE, SCALAR, PASSED_OVER } last_value;
    size_t passed_indent; /* lines that are further in belong to what is passed over */
} Reader;

static bool refuse(const Reader *r, const char *problem)
{
    rt_report("%s:%u: %s", r->config->path, r->line, problem);
    return false;
}

/* ---- Keys ---- */

static bool is_wanted(const char *key)
{
    const RtJobSetting *known = rt_job_setting(key);
    return known ? known->has_effect : rt_setting_is_compiled_in(key);
}

static bool keep(Reader *r, const char *key, const char *value)
{
    RtConfigEntry **place = &r->config->first;
    while (*place && strcmp((*place)->setting.key, key) != 0)
        place = &(*place)->next;
    if (!*place && r->config->count++ == MOST_SETTINGS)
        return refuse(r, "there are too many settings");
    RtConfigEntry entry = {{rt_arena_copy(r->arena, key, strlen(key) + 1), value},
                           r->line,
                           *place ? (*place)->next : NULL};
    *place = entry.setting.key ? rt_arena_copy(r->arena, &entry, sizeof entry) : NULL;
    return *place || refuse(r, "out of memory");
}

/* A slip in one of these would turn checkpoints off, unseen. */
static void warn_if_unknown(const Reader *r)
{
    if (rt_job_setting(r->key) || !(rt_begins_with(r->key, "execution.checkpointing.") ||
                                    rt_begins_with(r->key, "state.checkpoints.")))
        return;
    rt_report("%s:%u: warning: unknown setting '%s'", r->config->path, r->line, r->key);
}

/* In the flat form, a space before a key is only a slip. */
static const char *wanted_key(const Reader *r)
{
    const char *own = r->depth > 1 ? r->key + r->levels[r->depth - 2].key_size + 1 : r->key;
    if (is_wanted(r->key))
        return r->key;
    return r->is_flat && is_wanted(own) ? own : NULL;
}

static bool take_scalar(Reader *r, const char *value)
{
    r->last_value = SCALAR;
    warn_if_unknown(r);
    return !wanted_key(r) || keep(r, wanted_key(r), value);
}

static bool refuse_value(const Reader *r)
{
    rt_report("%s:%u: weir cannot read the value of '%s'; write each setting as 'key: value' on a "
              "line of its own",
              r->config->path, r->line, r->key);
    return false;
}

/* A list, a block of text or the like. A map between braces or an alias may hold keys itself. */
static bool pass_over(Reader *r, size_t indent, bool may_hold_keys)
{
    r->last_value = PASSED_OVER;
    r->passed_indent = indent;
    return !(wanted_key(r) || (may_hold_keys && rt_settings_lie_under(r->key))) || refuse_value(r);
}

static void leave_levels(Reader *r, size_t indent)
{
    r->depth -= r->last_value != NO_VALUE && r->depth;
    while (r->depth && r->levels[r->depth - 1].indent >= indent)
        r->depth--;
    r->key[r->depth ? r->levels[r->depth - 1].key_size : 0] = '\0';
    r->last_value = NO_VALUE;
}

static bool enter_key(Reader *r, size_t indent, const char *name)
{
    size_t size = strlen(r->key), room = sizeof r->key - size;
    size_t added = (size_t)snprintf(r->key + size, room, r->depth ? ".%s" : "%s", name);
    if (added >= room || r->depth == DEEPEST_KEY)
        return refuse(r, "the key is too long");
    r->levels[r->depth].indent = indent;
    r->levels[r->depth++].key_size = size + added;
    return true;
}

/* ---- Scalars. Each is cut out of its line, in place. ---- */

static bool is_blank(char byte)
{
    return !byte || strchr(BLANKS, byte);
}

static char *trimmed(char *begin, char *end)
{
    while (end > begin && is_blank(end[-1]))
        end--;
    *end = '\0';
    return begin;
}

static char *plain_scalar(const Reader *r, char *text)
{
    char *end = text;
    while (*end && !(*end == '#' && (end == text || r->is_flat || is_blank(end[-1]))))
        end++;
    return trimmed(text, end);
}

/* Gives what follows the closing quote; or NULL if the line has none, or has a rare escape. */
static char *unquote(char *text)
{
    char quote = *text, *out = text;
    for (char *at = text + 1; *at; *out++ = *at++) {
        bool is_escape = quote == '"' ? *at == '\\' : at[0] == quote && at[1] == quote;
        at += is_escape;
        if (is_escape && (!*at || (quote == '"' && !strchr("\"\\/ ", *at))))
            return NULL;
        if (!is_escape && *at == quote) {
            *out = '\0';
            return at + 1;
        }
    }
    return NULL;
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

static bool take_value(Reader *r, char *text)
{
    size_t indent = r->levels[r->depth - 1].indent;
    text += strspn(text, BLANKS);
    while (*text == '&' || *text == '!') { /* an anchor or a tag */
        text += strcspn(text, BLANKS);
        text += strspn(text, BLANKS);
    }
    if (is_quote(*text))
        return unquote(text) ? take_scalar(r, text) : pass_over(r, indent, false);
    text = plain_scalar(r, text);
    if (!*text || rt_is_listed((const char *const[]){"~", "null", "{}", "[]", NULL}, text))
        return true;
    if (strchr("|>[{*", *text) && !r->is_flat)
        return pass_over(r, indent, strchr("{*", *text));
    return take_scalar(r, text);
}

/* ---- Lines ---- */

/* Ends the key at its colon, and gives what follows; or NULL, with the line as it was. */
static char *split_key(char *text)
{
    char *colon = is_quote(*text) ? strchr(text + 1, *text) : text;
    while (colon && *colon && !(*colon == ':' && is_blank(colon[1])))
        colon = *colon == '#' && is_blank(colon[-1]) ? NULL : colon + 1;
    if (!colon || !*colon || strchr("[{", *text))
        return NULL;
    if (is_quote(*trimmed(text, colon)))
        unquote(text);
    return colon + 1;
}

/* One with no key: an item of a list, or a value that starts or goes on below its key. */
static bool take_other_line(Reader *r, size_t indent, char *text, bool is_item)
{
    if (r->is_flat) {
        rt_report_warning(r->config->path, r->line, "this is not 'key: value', and is passed over");
        return true;
    }
    size_t key_indent = r->depth ? r->levels[r->depth - 1].indent : SIZE_MAX;
    if (!r->depth || indent + (is_item || strchr("]}", *text)) <= key_indent)
        return refuse(r, "expected 'key: value'");
    return is_item || r->last_value != NO_VALUE ? pass_over(r, key_indent, false)
                                                : take_value(r, text);
}

static bool take_line(Reader *r, char *line)
{
    size_t indent = strspn(line, BLANKS);
    char *text = line + indent;
    if (!*text || *text == '#' || *line == '%' || rt_begins_with(line, "---") ||
        rt_begins_with(line, "...") || (r->last_value == PASSED_OVER && indent > r->passed_indent))
        return true;
    bool is_item = *text == '-' && is_blank(text[1]);
    char *value = is_item ? NULL : split_key(text);
    if (!value)
        return take_other_line(r, indent, text, is_item);
    leave_levels(r, indent);
    if (strcmp(text, "<<") == 0 && rt_settings_lie_under(r->key))
        return refuse(r, "weir cannot read a merge of maps here; write its keys out");
    return enter_key(r, indent, text) && take_value(r, value);
}

/* Terminated; or NULL, after printing why not. */
static char *read_text(RtArena *arena, const char *path)
{
    char *text = rt_arena_allocate(arena, LARGEST_FILE + 2);
    FILE *file = text ? fopen(path, "re") : NULL;
    size_t size = file ? fread(text, 1, LARGEST_FILE + 1, file) : 0;
    const char *problem = !file || ferror(file) ? strerror(errno) : NULL;
    if (size > LARGEST_FILE)
        problem = "it is over 1 MB, the limit for --config";
    else if (size && memchr(text, 0, size))
        problem = "it is not text";
    if (file)
        fclose(file);
    if (problem || !text) {
        rt_report("cannot read %s: %s", path, problem);
        return NULL;
    }
    text[size] = '\0';
    return text + (rt_begins_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

bool rt_config_read(RtConfig *config, RtArena *arena, const char *path)
{
    *config = (RtConfig){path};
    const char *slash = strrchr(path, '/');
    Reader r = {config, arena, .is_flat = strstr(slash ? slash : path, "flink-conf")};
    char *rest = read_text(arena, path);
    bool is_read = rest;
    while (is_read && rest) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        r.line++;
        is_read = take_line(&r, line);
    }
    return is_read;
}
