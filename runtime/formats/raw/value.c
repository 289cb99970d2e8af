#include "runtime/formats/raw/value.h"

#include <stdio.h>
#include <strings.h>

#include "runtime/formats/csv/encoding.h"
#include "runtime/values/spelling.h"
#include "runtime/values/type.h"
#include "runtime/values/utf8.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "columns are little-endian");

/* No charset takes more bytes than this for one of another's, or for a mark or a shift. */
enum { MOST_GROWTH = 8 };
enum { EXCERPT_SIZE = 80 };

const char *const rt_raw_keys[] = {"raw.charset", "raw.endianness", NULL};

/* ---- Options ---- */

static bool check_column(const weir_table *table, RtOptionProblem *problem)
{
    int format = rt_option_find(table, "format");
    if (table->field_count != 1)
        return rt_refuse_value(problem, format,
                               "the format 'raw' holds one column, and the table has %u",
                               table->field_count);
    weir_type type = table->fields->type;
    bool is_number = type.kind >= WEIR_TINYINT && type.kind <= WEIR_DOUBLE;
    if (rt_type_is_string_or_bytes(type) || type.kind == WEIR_BOOLEAN ||
        (is_number && type.kind != WEIR_DECIMAL))
        return true;
    rt_refuse_value(problem, format, "the format 'raw' cannot hold %s",
                    rt_spell_type(&type, (char[RT_SPELLING_MAX]){0}));
    return rt_problem_help(problem, "it takes STRING, BYTES, BOOLEAN, an integer, FLOAT or DOUBLE");
}

static bool read_options(const weir_table *table, RtRawCodec *codec, RtOptionProblem *problem)
{
    static const char *const orders[] = {"big-endian", "little-endian", NULL};
    int order = 0;
    bool known = rt_option_choice(table, "raw.endianness", orders, &order, problem) &&
                 rt_csv_read_encoding(table, "raw.charset", &codec->charset, problem);
    codec->big_endian = order == 0;
    return known;
}

bool rt_raw_check(const weir_table *table, RtOptionProblem *problem)
{
    return rt_option_check_keys(table, &(RtOptionKeys){"raw.", .known = rt_raw_keys}, problem) &&
           read_options(table, &(RtRawCodec){0}, problem) &&
           (!table->field_count || check_column(table, problem));
}

bool rt_raw_open(RtRawCodec *codec, const weir_table *table, RtRawDirection direction)
{
    *codec = (RtRawCodec){table->fields->type};
    if (!read_options(table, codec, &(RtOptionProblem){0}))
        return false;
    if (!codec->charset || codec->type.kind != WEIR_STRING)
        return true;
    codec->converter = direction == RT_RAW_READS ? rt_csv_converter("UTF-8", codec->charset)
                                                 : rt_csv_converter(codec->charset, "UTF-8");
    return codec->converter;
}

void rt_raw_close(RtRawCodec *codec)
{
    rt_csv_close_converter(codec->converter);
}

/* ---- Values ---- */

size_t rt_raw_size(const RtRawCodec *codec)
{
    return rt_type_is_view(codec->type) ? 0 : rt_type_size(codec->type);
}

static void copy_number(const RtRawCodec *codec, char *to, const char *from)
{
    for (size_t i = 0, size = rt_raw_size(codec); i < size; i++)
        to[i] = from[codec->big_endian ? size - 1 - i : i];
}

static size_t room_for(RtSpan text)
{
    return (rt_span_size(text) + 1) * MOST_GROWTH;
}

/* Each message stands alone. Returns where the result ends, or NULL. */
static char *convert(iconv_t converter, RtSpan text, char *out)
{
    char *in = (char *)text.begin;
    size_t left = rt_span_size(text), room = room_for(text);
    bool whole = iconv(converter, &in, &left, &out, &room) == 0;
    return iconv(converter, NULL, NULL, &out, &room) == 0 && whole ? out : NULL;
}

RtOutcome rt_raw_decode(RtRawCodec *codec, RtArena *arena, RtSpan message, void *value)
{
    if (rt_raw_size(codec) && rt_raw_size(codec) != rt_span_size(message))
        return RT_BAD_TEXT;
    if (codec->type.kind == WEIR_BOOLEAN) {
        *(bool *)value = *message.begin != 0;
        return RT_OK;
    }
    if (rt_raw_size(codec)) {
        copy_number(codec, value, message.begin);
        return RT_OK;
    }
    if (codec->converter) {
        char *out = rt_arena_allocate(arena, room_for(message));
        if (!out)
            return RT_NO_MEMORY;
        message = (RtSpan){out, convert(codec->converter, message, out)};
    }
    if (!message.end || (codec->type.kind == WEIR_STRING && !rt_is_utf8(message)))
        return RT_BAD_TEXT;
    *(weir_text *)value = rt_text_of_span(message);
    return RT_OK;
}

RtRemark rt_raw_explain(const RtRawCodec *codec, RtOutcome outcome, RtSpan message,
                        const char *help)
{
    if (outcome == RT_NO_MEMORY)
        return (RtRemark){0, "out of memory", WEIR_NO_MEMORY};
    RtRemark failure = {.status = WEIR_BAD_DATA};
    char shown[EXCERPT_SIZE];
    rt_spell_excerpt(message.begin, rt_span_size(message), shown, sizeof shown);
    if (rt_raw_size(codec))
        snprintf(failure.message, sizeof failure.message,
                 "cannot read '%s' as a raw %s, whose size in bytes is %zu; for one that is spelt "
                 "out, declare it STRING and use CAST",
                 shown, rt_spell_type(&codec->type, (char[RT_SPELLING_MAX]){0}),
                 rt_raw_size(codec));
    else
        snprintf(failure.message, sizeof failure.message, "'%s' is not %.64s; %s", shown,
                 codec->charset ? codec->charset : "UTF-8",
                 help ? help : "state the encoding as 'raw.charset', or declare the column BYTES");
    return failure;
}

bool rt_raw_encode(RtRawCodec *codec, RtBuffer *out, const void *value)
{
    if (rt_raw_size(codec)) {
        char bytes[sizeof(int64_t)];
        copy_number(codec, bytes, value);
        rt_buffer_add(out, bytes, rt_raw_size(codec));
        return true;
    }
    RtSpan text = rt_span_of(value);
    if (!codec->converter) {
        rt_buffer_add(out, text.begin, rt_span_size(text));
        return true;
    }
    char *start = rt_buffer_room(out, room_for(text));
    const char *end = start ? convert(codec->converter, text, start) : NULL;
    if (end)
        out->size += (size_t)(end - start);
    return end || !start;
}
