/* Writes CSV that the decoder reads back as the same rows, or refuses a value that the dialect
 * cannot hold. A dialect that spells NULL like some text reads both back as one of them. */
#include "runtime/formats/encoder.h"

#include <stdio.h>
#include <strings.h>

#include "runtime/formats/csv/decoder.h"
#include "runtime/formats/csv/encoding.h"
#include "runtime/formats/csv/regional.h"
#include "runtime/values/digits.h"
#include "runtime/values/nested.h"

enum { SEARCHED_ROWS = 20 }; /* how far a reader looks for a header */

typedef struct {
    RtEncoder base;
    RtCsvDialect dialect;
    bool special[256];    /* bytes that a field cannot hold bare */
    bool plain_spellings; /* values other than text never hold one */
    bool marks_utc;
    bool is_result;  /* it has no table to be read back with, and may hold any nested value */
    RtBuffer nested; /* the field being put together */
    bool has_header, has_bare_row;

    RtBuffer *text;    /* where UTF-8 goes: the output, or else `unconverted` */
    iconv_t converter; /* NULL for UTF-8 */
    RtBuffer unconverted;

    /* The first rows wait here until it is known whether they need a header above them. */
    bool holding;
    RtBuffer held;
    size_t held_rows;
} CsvEncoder;

static void refuse(CsvEncoder *csv, const char *what)
{
    snprintf(csv->base.refusal, sizeof csv->base.refusal,
             "%s cannot be written without quotes; remove 'csv.disable-quote-character'", what);
}

static void add_quoted(const CsvEncoder *csv, RtBuffer *out, const char *text, size_t size)
{
    char *end = rt_buffer_room(out, 2 * size + 2);
    if (!end)
        return;
    *end++ = (char)csv->dialect.quote;
    for (size_t i = 0; i < size; i++) {
        int byte = (unsigned char)text[i];
        if (byte == csv->dialect.quote || byte == csv->dialect.escape)
            *end++ = text[i];
        *end++ = text[i];
    }
    *end++ = (char)csv->dialect.quote;
    out->size = (size_t)(end - out->bytes);
}

/* A comment, a byte order mark, or Excel's line that names the delimiter. */
static bool starts_like_markup(const CsvEncoder *csv, const char *text, size_t size)
{
    return (text[0] == '#' && csv->dialect.allow_comments) ||
           (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) ||
           ((size == 4 || size == 5) && (text[0] | ' ') == 's' &&
            strncasecmp(text, "sep=", 4) == 0);
}

static void add_escaped(const CsvEncoder *csv, RtBuffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = text[i];
        if (csv->special[(unsigned char)byte] || (byte == ' ' && (i == 0 || i == size - 1)) ||
            (i == 0 && starts_like_markup(csv, text, size)))
            rt_buffer_add_byte(out, (char)csv->dialect.escape);
        if (byte == '\n' || byte == '\r')
            byte = byte == '\n' ? 'n' : 'r';
        rt_buffer_add_byte(out, byte);
    }
}

static bool needs_protection(const CsvEncoder *csv, const char *text, size_t size)
{
    bool special = starts_like_markup(csv, text, size) ||
                   (csv->dialect.trim_spaces && (text[0] == ' ' || text[size - 1] == ' '));
    for (size_t i = 0; i < size; i++)
        special |= csv->special[(unsigned char)text[i]];
    return special;
}

static void add_text(CsvEncoder *csv, RtBuffer *out, const char *text, size_t size)
{
    if (size && !needs_protection(csv, text, size))
        rt_buffer_add(out, text, size);
    else if (csv->dialect.quote != RT_CSV_NO_CHARACTER)
        add_quoted(csv, out, text, size);
    else if (csv->dialect.escape != RT_CSV_NO_CHARACTER)
        add_escaped(csv, out, text, size);
    else if (size)
        refuse(csv, "a field with the delimiter, a line break or other markup");
}

static void add_null(CsvEncoder *csv, RtBuffer *out)
{
    const char *literal = csv->dialect.null_literal;
    if (!literal || !*literal)
        return;
    if (literal[0] == csv->dialect.escape && strcmp(literal + 1, "N") == 0)
        rt_buffer_add_string(out, literal); /* the customary \N */
    else
        add_text(csv, out, literal, strlen(literal));
}

/* As Flink does, for a multiple of ten: 120000.00 is 1.2E+5. */
static size_t put_zeros_in_exponent(char text[RT_SPELLING_MAX], size_t size)
{
    text[size] = '\0';
    char *digits = text + (*text == '-');
    int whole = (int)strcspn(digits, ".");
    int kept = whole;
    while (kept && digits[kept - 1] == '0')
        kept--;
    if (!kept || kept == whole || digits[whole + strspn(digits + whole, ".0")])
        return size;
    memmove(digits + 2, digits + 1, (size_t)kept - 1);
    digits[1] = '.';
    char *end = digits + kept + (kept > 1);
    return (size_t)(rt_put_unsigned(stpcpy(end, "E+"), (uint64_t)whole - 1, 1) - text);
}

static size_t spell(const CsvEncoder *csv, const weir_type *type, const void *value,
                    char text[RT_SPELLING_MAX])
{
    bool in_utc = type->kind == WEIR_TIMESTAMP_LTZ && csv->marks_utc;
    size_t size = in_utc ? rt_spell_instant(type, value, text) : rt_spell_datum(type, value, text);
    if (type->kind == WEIR_DECIMAL && csv->dialect.scientific_decimals)
        size = put_zeros_in_exponent(text, size);
    rt_csv_regional_spelling(&csv->dialect, type->kind, text, size);
    return size;
}

static void add_piece(void *buffer, RtSpan piece)
{
    rt_buffer_add(buffer, piece.begin, rt_span_size(piece));
}

static void add_element(CsvEncoder *csv, const weir_type *type, RtElement element)
{
    char text[RT_SPELLING_MAX];
    if (!element.begin) {
        const char *literal = csv->dialect.null_literal ? csv->dialect.null_literal : "";
        element = (RtSpan){literal, literal + strlen(literal)};
    } else if (type->kind != WEIR_STRING) {
        RtValue value = rt_element_value(type, element);
        element = (RtSpan){text, text + spell(csv, type, &value, text)};
    }
    if (memchr(element.begin, csv->dialect.element_delimiter, rt_span_size(element)))
        snprintf(csv->base.refusal, sizeof csv->base.refusal,
                 "a value within an array or a row holds '%c', which parts them; set "
                 "'csv.array-element-delimiter' to another character",
                 csv->dialect.element_delimiter);
    add_piece(&csv->nested, element);
}

static void add_nested(CsvEncoder *csv, RtBuffer *out, const weir_type *type,
                       const weir_text *nested)
{
    csv->nested.size = 0;
    if (csv->is_result)
        rt_spell_view(&(RtSpeller){add_piece, &csv->nested, .lower_case = true}, type, nested);
    for (size_t i = 0; !csv->is_result && i < weir_element_count(nested); i++) {
        if (i)
            rt_buffer_add_byte(&csv->nested, (char)csv->dialect.element_delimiter);
        add_element(csv, rt_element_type(type, i), rt_element(nested, i));
    }
    out->failed |= csv->nested.failed;
    add_text(csv, out, csv->nested.bytes, csv->nested.size);
}

static void add_value(CsvEncoder *csv, RtBuffer *out, const weir_type *type, const void *value)
{
    if (rt_type_is_nested(*type)) {
        add_nested(csv, out, type, value);
        return;
    }
    if (type->kind == WEIR_BYTES) {
        csv->nested.size = 0;
        rt_add_base64(&csv->nested, rt_span_of(value));
        out->failed |= csv->nested.failed;
        add_text(csv, out, csv->nested.bytes, csv->nested.size);
        return;
    }
    if (type->kind == WEIR_STRING) {
        const weir_text *text = value;
        add_text(csv, out, weir_text_bytes(text), text->size);
        return;
    }
    char text[RT_SPELLING_MAX];
    size_t size = spell(csv, type, value, text);
    if (csv->plain_spellings)
        rt_buffer_add(out, text, size);
    else
        add_text(csv, out, text, size);
}

static void add_names(CsvEncoder *csv)
{
    RtBuffer *out = csv->text;
    const weir_table *table = csv->base.table;
    if (csv->base.changelog)
        rt_buffer_add_string(out, RT_CHANGE_COLUMN);
    for (uint32_t i = 0; i < table->field_count; i++) {
        if (i || csv->base.changelog)
            rt_buffer_add_byte(out, (char)csv->dialect.delimiter);
        add_text(csv, out, table->fields[i].name, strlen(table->fields[i].name));
    }
    rt_buffer_add_byte(out, '\n');
}

/* A reader passes over a blank line and, under a header, over a line of delimiters. */
static void check_bare_rows(CsvEncoder *csv)
{
    if (csv->has_bare_row && (csv->has_header || csv->base.table->field_count == 1))
        refuse(csv, "a row of empty fields");
}

static void add_header(CsvEncoder *csv)
{
    add_names(csv);
    csv->has_header = true;
    check_bare_rows(csv);
}

/* Whether the decoder takes every held row for a row. */
static bool reads_back(CsvEncoder *csv, RtCsvDecoder *decoder)
{
    size_t rows = 0;
    for (size_t fed = 0, size = 1; size; fed += size) {
        char *space = rt_csv_space(decoder, &size);
        if (!space) {
            csv->held.failed = true;
            return false;
        }
        size = size < csv->held.size - fed ? size : csv->held.size - fed;
        memcpy(space, csv->held.bytes + fed, size);
        if (size)
            rt_csv_fill(decoder, size);
        else
            rt_csv_end(decoder);
        weir_batch batch;
        weir_status status = WEIR_OK;
        while ((status = rt_csv_next(decoder, &batch)) == WEIR_OK && batch.rows)
            rows += batch.rows;
        csv->held.failed |= status == WEIR_NO_MEMORY;
        if (status != WEIR_OK)
            return false;
    }
    return rows == csv->held_rows;
}

static void convert(CsvEncoder *csv)
{
    enum { ROOM = 4096 };
    RtBuffer *out = &csv->base.out;
    out->failed |= csv->unconverted.failed;
    while (csv->unconverted.size && !out->failed) {
        size_t size = ROOM + 4 * csv->unconverted.size;
        char *end = rt_buffer_room(out, size);
        if (!end)
            return;
        if (!rt_csv_convert(csv->converter, &csv->unconverted, end, &size) || !size) {
            snprintf(
                csv->base.refusal, sizeof csv->base.refusal,
                "'%s' starts with a character that %.64s lacks; change 'csv.encoding'",
                rt_spell_excerpt(csv->unconverted.bytes, csv->unconverted.size, (char[32]){0}, 32),
                csv->dialect.encoding);
            return;
        }
        out->size += size;
    }
}

/* If one of the first rows would be taken for a header, a real one goes above them. */
static void release_rows(RtEncoder *encoder, bool settled)
{
    CsvEncoder *csv = (CsvEncoder *)encoder;
    if (!csv->holding || !csv->held_rows || !settled)
        return;
    RtCsvDialect dialect = csv->dialect;
    dialect.skip_lines = 0;
    dialect.encoding = NULL;
    RtCsvDecoder *decoder =
        rt_csv_open(encoder->out.memory, encoder->table, &dialect, RT_CSV_BEST_KERNEL);
    if (decoder && !reads_back(csv, decoder))
        add_header(csv);
    encoder->out.failed |= !decoder || csv->held.failed;
    rt_csv_close(decoder);
    rt_buffer_add(csv->text, csv->held.bytes, csv->held.size);
    rt_buffer_free(&csv->held);
    csv->holding = false;
    convert(csv);
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    CsvEncoder *csv = (CsvEncoder *)encoder;
    RtBuffer *out = csv->holding ? &csv->held : csv->text;
    size_t start = out->size;
    if (encoder->changelog)
        rt_buffer_add_string(out, rt_spell_change(batch, row));
    for (uint32_t i = 0; i < encoder->table->field_count; i++) {
        const weir_type *type = &encoder->table->fields[i].type;
        if (i || encoder->changelog)
            rt_buffer_add_byte(out, (char)csv->dialect.delimiter);
        if (rt_column_is_null(&batch->columns[i], row))
            add_null(csv, out);
        else
            add_value(csv, out, type, rt_column_value(&batch->columns[i], *type, row));
    }
    if (out->size - start == encoder->table->field_count - 1) { /* it has only delimiters */
        add_text(csv, out, "", 0);
        csv->has_bare_row |= csv->dialect.quote == RT_CSV_NO_CHARACTER;
        check_bare_rows(csv);
    }
    rt_buffer_add_byte(out, '\n');
    encoder->out.failed |= out->failed;
    if (csv->holding && !out->failed)
        release_rows(encoder, ++csv->held_rows == SEARCHED_ROWS);
    else if (csv->converter)
        convert(csv);
}

static void adopt_dialect(CsvEncoder *csv, RtCsvDialect dialect)
{
    const int markup[] = {dialect.delimiter, dialect.quote, dialect.escape, '\n', '\r'};
    csv->dialect = dialect;
    csv->plain_spellings = dialect.decimal_separator != dialect.delimiter;
    for (size_t i = 0; i < sizeof markup / sizeof markup[0]; i++) {
        if (markup[i] == RT_CSV_NO_CHARACTER)
            continue;
        csv->special[markup[i]] = true;
        csv->plain_spellings &= strchr(",;|\t\"'\\\n\r", markup[i]) != NULL;
    }
    csv->held.memory = csv->nested.memory = csv->unconverted.memory = csv->base.out.memory;
    csv->converter = dialect.encoding ? rt_csv_converter(dialect.encoding, "UTF-8") : NULL;
    csv->base.out.failed |= dialect.encoding && !csv->converter;
    csv->text = csv->converter ? &csv->unconverted : &csv->base.out;
}

static void start_table(RtEncoder *encoder)
{
    CsvEncoder *csv = (CsvEncoder *)encoder;
    RtCsvDialect dialect;
    rt_csv_read_dialect(encoder->table, &dialect, &(RtOptionProblem){0});
    adopt_dialect(csv, dialect);
    csv->marks_utc = true; /* Flink reads an instant only with its Z */
    csv->holding = dialect.header == RT_CSV_HEADER_AUTO;
    for (uint32_t i = 0; i < dialect.skip_lines; i++)
        add_names(csv);
    if (dialect.header == RT_CSV_HEADER_ALWAYS)
        add_header(csv);
    convert(csv);
}

static void start_result(RtEncoder *encoder)
{
    ((CsvEncoder *)encoder)->is_result = true;
    adopt_dialect((CsvEncoder *)encoder, rt_csv_default_dialect());
    add_header((CsvEncoder *)encoder);
}

static void close_encoder(RtEncoder *encoder)
{
    CsvEncoder *csv = (CsvEncoder *)encoder;
    rt_buffer_free(&csv->held);
    rt_buffer_free(&csv->nested);
    rt_buffer_free(&csv->unconverted);
    rt_csv_close_converter(csv->converter);
}

const RtEncoderKind rt_csv_encoder = {sizeof(CsvEncoder), start_table, add_row, release_rows,
                                      close_encoder};
const RtEncoderKind rt_csv_result_encoder = {
    .size = sizeof(CsvEncoder), .start = start_result, .row = add_row, .close = close_encoder};
