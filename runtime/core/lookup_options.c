#include "runtime/core/lookup_options.h"

#define PARTIAL "lookup.partial-cache."

enum { OLD_DEFAULT_TTL = 10000 };

static const char *const keys[] = {"lookup.cache",
                                   PARTIAL "max-rows",
                                   PARTIAL "expire-after-write",
                                   PARTIAL "expire-after-access",
                                   PARTIAL "cache-missing-key",
                                   "lookup.cache.max-rows",
                                   "lookup.cache.ttl",
                                   "lookup.cache.caching-missing-key",
                                   NULL};
static const char *const beginnings[] = {"lookup.cache", PARTIAL, "lookup.full-cache.", NULL};

bool rt_is_lookup_cache_option(const char *key)
{
    for (const char *const *beginning = beginnings; *beginning; beginning++)
        if (strncmp(key, *beginning, strlen(*beginning)) == 0)
            return true;
    return false;
}

static bool check_keys(const weir_table *table, RtOptionProblem *problem)
{
    static const char *const later[] = {"lookup.full-cache.", NULL};
    for (const char *const *beginning = beginnings; *beginning; beginning++)
        if (!rt_option_check_keys(table, &(RtOptionKeys){*beginning, NULL, keys, later}, problem))
            return false;
    return true;
}

static bool read_partial(const weir_table *table, RtLookupOptions *options,
                         RtOptionProblem *problem)
{
    *options = (RtLookupOptions){INT64_MAX, INT64_MAX, INT64_MAX, true};
    return rt_option_integer(table, PARTIAL "max-rows", 0, INT64_MAX, &options->max_rows,
                             problem) &&
           rt_option_duration(table, PARTIAL "expire-after-write", &options->after_write,
                              problem) &&
           rt_option_duration(table, PARTIAL "expire-after-access", &options->after_access,
                              problem) &&
           rt_option_boolean(table, PARTIAL "cache-missing-key", &options->keeps_missing_keys,
                             problem);
}

static bool read_old_spellings(const weir_table *table, RtLookupOptions *options,
                               RtOptionProblem *problem)
{
    *options = (RtLookupOptions){0, OLD_DEFAULT_TTL, INT64_MAX, true};
    bool read = rt_option_integer(table, "lookup.cache.max-rows", -1, INT64_MAX, &options->max_rows,
                                  problem) &&
                rt_option_duration(table, "lookup.cache.ttl", &options->after_write, problem) &&
                rt_option_boolean(table, "lookup.cache.caching-missing-key",
                                  &options->keeps_missing_keys, problem);
    if (options->max_rows < 0)
        options->max_rows = 0;
    return read;
}

bool rt_lookup_options_read(const weir_table *table, RtLookupOptions *options,
                            RtOptionProblem *problem)
{
    enum { NO_CACHE, PARTIAL_CACHE, FULL_CACHE };
    static const char *const kinds[] = {"NONE", "PARTIAL", "FULL", NULL};
    int kind = NO_CACHE;
    RtLookupOptions partial;
    if (!check_keys(table, problem) ||
        !rt_option_choice(table, "lookup.cache", kinds, &kind, problem) ||
        !read_old_spellings(table, options, problem) || !read_partial(table, &partial, problem))
        return false;
    options->is_full = kind == FULL_CACHE;
    if (kind != PARTIAL_CACHE)
        return true;
    *options = partial;
    if (partial.max_rows < INT64_MAX || partial.after_write < INT64_MAX ||
        partial.after_access < INT64_MAX)
        return true;
    rt_refuse_value(problem, rt_option_find(table, "lookup.cache"),
                    "nothing bounds this cache, so it would only grow");
    return rt_problem_help(problem, "add '" PARTIAL "max-rows' or '" PARTIAL "expire-after-write'");
}
