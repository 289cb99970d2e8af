/* 'source.path.regex-pattern'. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/file_list.h"
#include "runtime/values/regex_engine.h"

static RtSpan span_of(const char *text)
{
    return (RtSpan){text, text + strlen(text)};
}

static bool check(const char *pattern, char *problem, size_t capacity)
{
    char reason[RT_REGEX_PROBLEM_MAX];
    if (rt_regex_check(span_of(pattern), reason))
        return true;
    snprintf(problem, capacity, "%s", reason);
    return false;
}

typedef struct {
    RtIo *io;
    RtRegex *regex;
} Filter;

static bool matches(void *user, const RtListedFile *file, bool *keeps)
{
    const Filter *filter = user;
    char *absolute = rt_absolute_path(filter->io, file->path);
    if (!absolute)
        return false;
    RtOutcome outcome = rt_regex_find(filter->regex, span_of(absolute), absolute);
    free(absolute);
    *keeps = outcome == RT_OK;
    return *keeps || outcome == RT_NULL;
}

static bool apply(RtFileList *list, RtIo *io, const char *pattern)
{
    char *whole = NULL;
    if (asprintf(&whole, "\\A(?:%s)\\z", pattern) < 0)
        return rt_io_no_memory(io);
    RtSlots slots = {.memory = &io->memory};
    Filter filter = {io};
    bool done = rt_regex_compile(&slots, 0, span_of(whole), &filter.regex) == RT_OK &&
                rt_file_list_keep(list, matches, &filter);
    rt_slots_close(&slots);
    free(whole);
    return done || rt_io_fail(io, "cannot match paths against %s", pattern);
}

const RtPathFilter rt_regex_path_filter = {check, apply};
