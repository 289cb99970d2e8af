#include "runtime/formats/csv/encoding.h"

#include <errno.h>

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
