#include "runtime/formats/csv/encoding.h"

#include <errno.h>
#include <strings.h>

iconv_t rt_csv_converter(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter == -1 ? NULL : converter;
}

void rt_csv_close_converter(iconv_t converter)
{
    if (converter)
        iconv_close(converter);
}

/* An empty name would mean the locale's encoding, and //IGNORE after one would drop characters. */
bool rt_csv_read_encoding(const weir_table *table, const char *key, const char **encoding,
                          RtOptionProblem *problem)
{
    const char *name = rt_option_text(table, key);
    if (!name || strcasecmp(name, "UTF-8") == 0)
        return true;
    iconv_t converter = *name && !strchr(name, '/') ? rt_csv_converter("UTF-8", name) : NULL;
    *encoding = name;
    if (converter) {
        rt_csv_close_converter(converter);
        return true;
    }
    rt_refuse_value(problem, rt_option_find(table, key), "unknown encoding '%s'", name);
    return rt_problem_help(problem, "usual ones are 'windows-1252', 'UTF-16' and 'Shift_JIS'; "
                                    "iconv -l lists them all");
}

bool rt_csv_convert(iconv_t converter, RtBuffer *in, char *out, size_t *size)
{
    char *rest = in->bytes;
    size_t room = *size;
    bool fine = iconv(converter, in->size ? &rest : NULL, &in->size, &out, &room) != (size_t)-1 ||
                errno != EILSEQ;
    if (in->size)
        memmove(in->bytes, rest, in->size);
    *size -= room;
    return fine;
}
