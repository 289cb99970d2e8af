#include "runtime/connectors/records/registry_settings.h"

#include <strings.h>

#include "runtime/values/span.h"

#define AT(member) offsetof(RtRegistrySettings, member)

/* A property may also begin with "schema.registry.". */
static const struct Spelling {
    size_t offset;
    const char *option, *property;
} spellings[] = {
    {AT(url), "url"},
    {AT(url), "schema-registry.url"},
    {AT(subject), "subject"},
    {AT(subject), "schema-registry.subject"},
    {AT(schema), "schema"},
    {AT(schema), "schema-registry.schema"},
    {AT(basic_source), "basic-auth.credentials-source", "basic.auth.credentials.source"},
    {AT(user_info), "basic-auth.user-info", "basic.auth.user.info"},
    {AT(bearer_source), "bearer-auth.credentials-source", "bearer.auth.credentials.source"},
    {AT(token), "bearer-auth.token", "bearer.auth.token"},
    {AT(keys.location), "ssl.keystore.location", "ssl.keystore.location"},
    {AT(keys.password), "ssl.keystore.password", "ssl.keystore.password"},
    {AT(keys.type), NULL, "ssl.keystore.type"},
    {AT(key_password), NULL, "ssl.key.password"},
    {AT(trusted.location), "ssl.truststore.location", "ssl.truststore.location"},
    {AT(trusted.password), "ssl.truststore.password", "ssl.truststore.password"},
    {AT(trusted.type), NULL, "ssl.truststore.type"},
};

static RtRegistrySetting *find(RtRegistrySettings *settings, const char *name, bool is_property)
{
    if (is_property && rt_begins_with(name, "schema.registry."))
        name += strlen("schema.registry.");
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const char *known = is_property ? spellings[i].property : spellings[i].option;
        if (known && strcmp(known, name) == 0)
            return (RtRegistrySetting *)((char *)settings + spellings[i].offset);
    }
    return NULL;
}

/* ---- Properties, which give way to options ---- */

static bool set_property(RtRegistrySettings *settings, const char *name, RtRegistrySetting given,
                         RtOptionProblem *problem)
{
    RtRegistrySetting *setting = find(settings, name, true);
    if (setting && !setting->text)
        *setting = given;
    /* What is no name may be the end of a password with a comma. */
    bool is_name = strchr(name, '.') && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz.")];
    return setting || rt_refuse_key(problem, given.option,
                                    "weir does not support the schema registry's property '%s' yet",
                                    is_name ? name : "...");
}

/* Ends the text at its first `mark` outside quotes, and takes off spaces and those quotes, within
 * which a quote is doubled. *rest is what follows the mark, or NULL. */
static char *take_piece(char **rest, char mark)
{
    char *in = *rest + strspn(*rest, " \t\r\n"), *piece = in, *out = in, *kept = in;
    if (*in == '\'' || *in == '"') {
        char quote = *in++;
        for (; *in && (*in != quote || in[1] == quote); in += 1 + (*in == quote))
            *out++ = *in;
        in += *in == quote;
        kept = out;
    }
    while (*in && *in != mark)
        *out++ = *in++;
    *rest = *in ? in + 1 : NULL;
    while (out > kept && rt_is_space(out[-1]))
        out--;
    *out = '\0';
    return piece;
}

static bool set_properties(RtArena *arena, RtRegistrySettings *settings, RtRegistrySetting map,
                           RtOptionProblem *problem)
{
    char *rest = rt_arena_copy(arena, map.text, strlen(map.text) + 1);
    if (!rest)
        return rt_refuse_table(problem, "out of memory");
    while (rest && *rest) {
        char *value = take_piece(&rest, ','), *name = take_piece(&value, ':');
        if (!value)
            return rt_refuse_key(
                problem, map.option,
                "the schema registry's properties must be as 'key:value,key:value'");
        if (!set_property(settings, name, (RtRegistrySetting){take_piece(&value, '\0'), map.option},
                          problem))
            return false;
    }
    return true;
}

/* ---- Checks ---- */

bool rt_is_http_url(const char *text)
{
    return !strncasecmp(text, "http://", strlen("http://")) ||
           !strncasecmp(text, "https://", strlen("https://"));
}

static bool is(RtRegistrySetting setting, const char *word)
{
    return setting.text && strcasecmp(setting.text, word) == 0;
}

static bool check_credentials(const RtRegistrySettings *s, RtOptionProblem *problem)
{
    if (s->basic_source.text && !is(s->basic_source, "USER_INFO") && !is(s->basic_source, "URL"))
        return rt_refuse_key(problem, s->basic_source.option,
                             "weir takes basic credentials only from 'USER_INFO' or the 'URL'");
    if (s->bearer_source.text && !is(s->bearer_source, "STATIC_TOKEN"))
        return rt_refuse_key(problem, s->bearer_source.option,
                             "weir takes a bearer's token only from 'STATIC_TOKEN'");
    if (s->user_info.text && s->token.text)
        return rt_refuse_key(problem, s->token.option,
                             "the schema registry takes basic credentials or a token, not both");
    return true;
}

bool rt_registry_read_settings(RtArena *arena, const weir_table *table, const char *prefix,
                               const char *const *keys, RtRegistrySettings *settings,
                               RtOptionProblem *problem)
{
    *settings = (RtRegistrySettings){0};
    for (int i = 0; i < (int)table->option_count; i++) {
        const char *key = table->options[i].key;
        if (!rt_begins_with(key, prefix))
            continue;
        const char *name = key + strlen(prefix);
        RtRegistrySetting given = {table->options[i].value, i};
        RtRegistrySetting *setting = find(settings, name, false);
        if (setting) {
            *setting = given;
        } else if (strcmp(name, "properties") == 0) {
            if (!set_properties(arena, settings, given, problem))
                return false;
        } else if (rt_begins_with(name, "properties.")) {
            if (!set_property(settings, name + strlen("properties."), given, problem))
                return false;
        } else {
            rt_refuse_key(problem, i, "unknown option '%s'", key);
            problem->choices = keys;
            return false;
        }
    }
    const char *url = settings->url.text;
    if (url && !rt_begins_with(url, "${") && !rt_is_http_url(url))
        return rt_refuse_key(problem, settings->url.option,
                             "the schema registry's URL must begin with http:// or https://");
    return check_credentials(settings, problem);
}
