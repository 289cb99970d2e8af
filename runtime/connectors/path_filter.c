/* 'source.path.regex-pattern'. */
#include <stdlib.h>

#include "runtime/connectors/file_list.h"
#include "runtime/connectors/name_pattern.h"

static bool matches(void *user, const RtListedFile *file, bool *keeps)
{
    RtNamePattern *pattern = user;
    char *absolute = rt_absolute_path(pattern->io, file->path);
    bool judged = absolute && rt_name_pattern_match(pattern, absolute, keeps);
    free(absolute);
    return judged;
}

static bool apply(RtFileList *list, RtIo *io, const char *text)
{
    RtNamePattern pattern;
    bool done =
        rt_name_pattern_open(&pattern, io, text) && rt_file_list_keep(list, matches, &pattern);
    rt_name_pattern_close(&pattern);
    return done;
}

const RtPathFilter rt_regex_path_filter = {rt_name_pattern_check, apply};
