/* Reads one field, however it is spelled. This defines what the kernels must agree with. */
#include "runtime/formats/csv/nested.h"
#include "runtime/formats/csv/regional.h"
#include "runtime/formats/csv/state.h"
#include "runtime/values/encodings.h"

static char unescape(char c)
{
    switch (c) {
    case '0': return '\0';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return c;
    }
}

static RtOutcome unquote_odd(RtCsvDecoder *decoder, RtCsvText raw, RtCsvText *text)
{
    const RtCsvDialect dialect = decoder->file.dialect;
    const char *in = raw.bytes;
    const char *end = in + raw.size;
    char *copy = rt_arena_allocate(&decoder->scratch, raw.size + RT_CSV_MARGIN + 1);
    if (!copy)
        return RT_NO_MEMORY;

    while (dialect.trim_spaces && in < end && *in == ' ')
        in++;
    bool quoted = (unsigned char)*in == dialect.quote;
    size_t size = 0;
    size_t untrimmable = 0;
    for (in += quoted; in < end; in++) {
        if ((unsigned char)*in == dialect.escape) {
            copy[size++] = unescape(*++in);
            untrimmable = size;
            continue;
        }
        if (quoted && (unsigned char)*in == dialect.quote) {
            in++;
            if (in == end || (unsigned char)*in != dialect.quote)
                break;
        }
        copy[size++] = *in;
    }
    while (in < end && (*in == ' ' || *in == '\t'))
        in++;
    while (dialect.trim_spaces && !quoted && size > untrimmable && copy[size - 1] == ' ')
        size--;
    *text = (RtCsvText){copy, size};
    return in == end ? RT_OK : RT_BAD_TEXT;
}

RtOutcome rt_csv_unquote(RtCsvDecoder *decoder, uint32_t field, RtCsvText *text)
{
    if (rt_csv_field_is_odd(decoder, field))
        return unquote_odd(decoder, rt_csv_text(decoder, rt_csv_field_span(decoder, field)), text);
    *text = rt_csv_text(decoder, rt_csv_plain_span(decoder, field));
    return RT_OK;
}

static bool equals(RtCsvText text, const char *word)
{
    return strnlen(word, text.size + 1) == text.size && memcmp(text.bytes, word, text.size) == 0;
}

bool rt_csv_means_null(const RtCsvDecoder *decoder, uint32_t field, RtCsvText text, weir_kind kind)
{
    const RtCsvDialect *dialect = &decoder->file.dialect;
    bool can_be_empty = kind == WEIR_STRING || kind == WEIR_BYTES || kind == WEIR_ARRAY;
    if (can_be_empty ? dialect->empty_string_as_null && !text.size : !rt_csv_trim(text).size)
        return true;
    /* The raw text counts too, so that \N works where \ is the escape character. */
    return dialect->null_literal &&
           (equals(text, dialect->null_literal) ||
            (rt_csv_field_is_odd(decoder, field) &&
             equals(rt_csv_text(decoder, rt_csv_field_span(decoder, field)),
                    dialect->null_literal)));
}

RtOutcome rt_csv_read_field(RtCsvDecoder *decoder, uint32_t field, const weir_type *type,
                            void *value)
{
    RtCsvText text;
    RtOutcome outcome = rt_csv_unquote(decoder, field, &text);
    if (outcome != RT_OK)
        return outcome;
    if (rt_csv_means_null(decoder, field, text, type->kind))
        return RT_NULL;
    RtSpan span = {text.bytes, text.bytes + text.size};
    if (!rt_type_is_view(*type))
        return rt_csv_parse_value(&decoder->file.dialect, type, span, value);
    if (type->kind == WEIR_BYTES)
        return rt_bytes_from_base64(&decoder->scratch, value, span);
    if ((decoder->file.scan.saw & RT_CSV_SAW_NON_ASCII) &&
        !decoder->kernels->is_utf8(text.bytes, text.size))
        return RT_BAD_TEXT;
    if (rt_type_is_nested(*type))
        return rt_csv_read_nested(&decoder->scratch, &decoder->file.dialect, type, span, value);
    *(weir_text *)value = weir_text_of(text.bytes, (uint32_t)text.size);
    return RT_OK;
}
