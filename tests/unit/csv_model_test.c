/* Every CSV kernel against a model that takes a byte at a time, over random files and reads. */
#include "csv_harness.h"
#include "runtime/formats/guess.h"

#include <iconv.h>

enum { MOST_COLUMNS = 6 };

/* ---- The model. It ignores parse errors and seeks no header, so any bytes have a meaning. ---- */

typedef struct {
    const RtCsvDialect *dialect;
    const char *at, *end;
    uint64_t line;
    iconv_t checker;
} Reader;

typedef struct {
    char *text;
    size_t size;
    RtCsvText raw;
    bool malformed;
} Field;

static int peek(const Reader *reader)
{
    return reader->at < reader->end ? (unsigned char)*reader->at : EOF;
}

static char take(Reader *reader)
{
    char c = *reader->at++;
    reader->line += c == '\r' || (c == '\n' && reader->at[-2] != '\r');
    return c;
}

static bool take_if(Reader *reader, int c)
{
    if (peek(reader) != c)
        return false;
    take(reader);
    return true;
}

static bool at_line_end(const Reader *reader)
{
    return peek(reader) == '\n' || peek(reader) == '\r' || peek(reader) == EOF;
}

static char take_escaped(Reader *reader)
{
    char c = take(reader);
    switch (c) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return (char)(c == '0' ? 0 : c);
    }
}

/* False if the file ends inside it. */
static bool read_field(Reader *reader, Field *field)
{
    const RtCsvDialect *dialect = reader->dialect;
    field->raw.bytes = reader->at;
    while (dialect->trim_spaces && take_if(reader, ' ')) {
    }
    bool was_quoted = take_if(reader, dialect->quote);
    bool quoted = was_quoted;
    size_t kept = 0;
    while (quoted || !(at_line_end(reader) || peek(reader) == dialect->delimiter)) {
        bool escaped = take_if(reader, dialect->escape);
        if (peek(reader) == EOF)
            return false;
        if (!escaped && quoted && take_if(reader, dialect->quote) &&
            peek(reader) != dialect->quote) {
            quoted = false;
            continue;
        }
        char c = (char)(escaped ? take_escaped(reader) : take(reader));
        if (was_quoted && !quoted) {
            field->malformed |= escaped || (c != ' ' && c != '\t');
            continue;
        }
        field->text[field->size++] = c;
        if (escaped || quoted || c != ' ' || !dialect->trim_spaces)
            kept = field->size;
    }
    field->size = kept;
    field->raw.size = (size_t)(reader->at - field->raw.bytes);
    return peek(reader) != EOF;
}

static bool is_word(const char *text, size_t size, const char *word)
{
    return word && strlen(word) == size && memcmp(text, word, size) == 0;
}

static bool only_spaces(const char *text, size_t size)
{
    return !size || (*text == ' ' && memcmp(text, text + 1, size - 1) == 0);
}

static bool is_utf8(const Reader *reader, char *text, size_t size)
{
    char wide[256];
    while (size) {
        char *out = wide;
        size_t room = sizeof wide;
        iconv(reader->checker, &text, &size, &out, &room);
        if (out == wide)
            return false;
    }
    return true;
}

static void model_cell(const Reader *reader, FILE *out, weir_type type, const Field *field)
{
    const char *literal = reader->dialect->null_literal;
    bool is_text = type.kind == WEIR_STRING;
    bool lossless = reader->dialect->lossless;
    weir_int128 value = 0;
    if (field->malformed || is_word(field->text, field->size, literal) ||
        (is_text ? !is_utf8(reader, field->text, field->size)
                 : rt_parse_value(&type, RT_READ_AS_FIELD, field->text, field->size, &value)) ||
        (lossless && !rt_type_keeps(&type, (RtSpan){field->text, field->text + field->size})))
        fputc('~', out);
    else if (is_text)
        fwrite(field->text, 1, field->size, out);
    else
        write_value(out, type, &value);
}

static bool model_line(Reader *reader, const weir_table *table, FILE *out, char *scratch)
{
    Field fields[MOST_COLUMNS + 1] = {0};
    Field last;
    uint64_t line = reader->line;
    uint32_t width = 0;
    if (reader->dialect->allow_comments && peek(reader) == '#') {
        while (!at_line_end(reader))
            take(reader);
    }
    do {
        last = (Field){0};
        last.text = scratch;
        if (!read_field(reader, &last))
            return false;
        scratch += last.size;
        fields[width < MOST_COLUMNS ? width : MOST_COLUMNS] = last;
        width++;
    } while (take_if(reader, reader->dialect->delimiter));
    take(reader);

    uint32_t count = table->field_count;
    bool blank = count > 1 ? only_spaces(last.raw.bytes, last.raw.size) : !last.raw.size;
    if ((width == 1 && blank) || width > count + !last.raw.size)
        return true;
    fprintf(out, "%llu", (unsigned long long)line);
    for (uint32_t i = 0; i < count; i++) {
        fputc(i ? '|' : ':', out);
        if (table->fields[i].unused || i >= width)
            fputc(table->fields[i].unused ? '_' : '~', out);
        else
            model_cell(reader, out, table->fields[i].type, &fields[i]);
    }
    fputc('\n', out);
    return true;
}

/* The input ends in a line break, and there is a byte before it. */
static Decoded model(const weir_table *table, const RtCsvDialect *dialect, RtCsvText input)
{
    Decoded result = {0};
    FILE *out = open_memstream(&result.rows, &result.size);
    char *scratch = malloc(input.size + 1);
    Reader reader = {dialect, input.bytes, input.bytes + input.size, 1,
                     iconv_open("UTF-16", "UTF-8")};
    while (reader.at < reader.end && result.status == WEIR_OK)
        result.status = model_line(&reader, table, out, scratch) ? WEIR_OK : WEIR_BAD_DATA;
    iconv_close(reader.checker);
    free(scratch);
    fclose(out);
    return result;
}

/* ---- Random files ---- */

typedef struct {
    uint64_t seed;
    FILE *out;
    RtCsvDialect dialect;
    int longest; /* run of digits or letters */
    int mess;    /* how many fields in a thousand are disturbed */
    int quoting; /* how many in four are quoted */
    bool one_day;
    bool with_zones;
} Writer;

static int below(Writer *writer, int limit)
{
    return random_below(&writer->seed, limit);
}

#define PICK(writer, ...) \
    ((const char *[]){    \
        __VA_ARGS__})[below(writer, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

static void put_digits(Writer *writer, FILE *out, int count)
{
    bool sparse = !below(writer, 4);
    while (count--)
        fputc(sparse && below(writer, 4) ? '0' : '0' + below(writer, 10), out);
}

static void put_number(Writer *writer, FILE *out, bool with_point)
{
    int digits = 1 + below(writer, writer->longest);
    int whole = with_point ? below(writer, digits + 1) : digits;
    fputs(PICK(writer, "", "", "-"), out);
    if (writer->longest > 16 && !below(writer, 10)) { /* at a limit, or halfway between floats */
        fputs(PICK(writer, "9223372036854775807", "9223372036854775808", "2147483648", "128",
                   "9007199254740993", "4503599627370497.5", "16777217", "1.0000000596046448"),
              out);
        return;
    }
    put_digits(writer, out, whole);
    if (whole < digits || (with_point && !below(writer, 20)))
        fputc('.', out);
    put_digits(writer, out, digits - whole);
}

static void put_date(Writer *writer, FILE *out)
{
    static const int years[] = {0, 1, 1600, 1677, 1900, 1969, 2000, 2024, 2100, 2262, 9999};
    int year = below(writer, 2) ? years[below(writer, 11)] : below(writer, 10000);
    int month = below(writer, 4) ? below(writer, 14) : 2;
    int day = below(writer, 2) ? below(writer, 33) : 28 + below(writer, 4);
    char separator = below(writer, 8) ? '-' : '/';
    if (writer->one_day && below(writer, 50))
        fputs("2024-02-29", out);
    else
        fprintf(out, "%04d%c%02d%c%02d", year, separator, month, separator, day);
}

static void put_timestamp(Writer *writer, FILE *out)
{
    int parts = below(writer, 8);
    put_date(writer, out);
    if (parts > 0) {
        fputs(PICK(writer, " ", "T"), out);
        fprintf(out, "%02d:", below(writer, 25));
        fprintf(out, "%02d", below(writer, 61));
    }
    if (parts > 1)
        fprintf(out, ":%02d", below(writer, 61));
    if (parts > 2) {
        fputc('.', out);
        put_digits(writer, out, below(writer, writer->with_zones ? 11 : 4));
    }
    fputs(writer->with_zones ? PICK(writer, "", "Z", "+02:00", "-09:30", "+19:00", "-00:60")
                             : PICK(writer, "", "Z"),
          out);
}

static void put_value(Writer *writer, FILE *out, weir_kind kind)
{
    switch (kind) {
    case WEIR_STRING:
        for (int i = below(writer, writer->longest); i > 0; i--)
            fputc('a' + below(writer, 26), out);
        break;
    case WEIR_BOOLEAN:
        fputs(PICK(writer, "true", "FALSE", "True", "false", "t", "trues"), out);
        break;
    case WEIR_DATE: put_date(writer, out); break;
    case WEIR_TIME: fprintf(out, "10:%02d:00", below(writer, 61)); break;
    case WEIR_TIMESTAMP:
    case WEIR_TIMESTAMP_LTZ: put_timestamp(writer, out); break;
    default: put_number(writer, out, kind >= WEIR_DECIMAL);
    }
}

static const char *disturbance(Writer *writer)
{
    if (below(writer, 3))
        return PICK(writer, "", "", "\"", "\"\"", ",", ";", "\n", "\r", "\r\n", "\n#", "\\", " ",
                    ".", "-", "+", ":", "/", "e", "T", "Z", "7", "\t");
    return PICK(writer, "ü", "€", "😀", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf", "\xe0\xa0\x80", "\xb0",
                "\xc3", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xe2\x82", "\xf0\x8f\xbf\xbf",
                "\xf4\x90\x80\x80", "\xf5\x80\x80\x80");
}

static void put_field(Writer *writer, weir_kind kind)
{
    char text[128] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    const char *quote = below(writer, 4) < writer->quoting ? "\"" : "";
    fputs(quote, out);
    if (below(writer, 30))
        put_value(writer, out, kind);
    fputs(quote, out);
    fclose(out);

    int size = (int)strlen(text);
    if (below(writer, 1000) >= writer->mess) {
        fputs(text, writer->out);
        return;
    }
    int cut = below(writer, size + 1);
    int resume = cut + (cut < size && below(writer, 2));
    fprintf(writer->out, "%.*s%s%s", cut, text, disturbance(writer), text + resume);
}

static weir_type random_type(Writer *writer)
{
    weir_type type = {.kind = (weir_kind)(1 + below(writer, WEIR_TIMESTAMP_LTZ)), .nullable = true};
    if (type.kind == WEIR_BYTES || !below(writer, 5))
        type.kind = WEIR_STRING;
    if (type.kind == WEIR_DECIMAL) {
        type.precision = 1 + below(writer, below(writer, 2) ? 18 : 38);
        type.scale = (uint8_t)below(writer, type.precision + 1);
    } else if (type.kind >= WEIR_TIME) {
        type.precision = below(writer, 10);
    }
    return type;
}

static void choose_style(Writer *writer)
{
    RtCsvDialect *dialect = &writer->dialect;
    *dialect = rt_csv_default_dialect();
    dialect->header = RT_CSV_HEADER_NEVER;
    dialect->ignore_parse_errors = true;
    dialect->delimiter = (unsigned char)*PICK(writer, ",", ",", ";", "\t");
    dialect->quote = below(writer, 8) ? '"' : RT_CSV_NO_CHARACTER;
    dialect->escape = below(writer, 5) ? RT_CSV_NO_CHARACTER : '\\';
    dialect->allow_comments = !below(writer, 5);
    dialect->trim_spaces = !below(writer, 5);
    dialect->null_literal = PICK(writer, NULL, NULL, NULL, "", "7");
    dialect->lossless = !below(writer, 3);
    writer->longest = (int[]){1, 6, 7, 14, 15, 22, 30}[below(writer, 7)];
    writer->mess = (int[]){0, 2, 30, 500}[below(writer, 4)];
    writer->quoting = (int[]){0, 0, 1, 4}[below(writer, 4)];
    writer->one_day = below(writer, 2);
    writer->with_zones = below(writer, 2);
}

static void put_rows(Writer *writer, const weir_table *table)
{
    const char *line_end = PICK(writer, "\n", "\n", "\r\n", "\r");
    for (int rows = below(writer, below(writer, 10) ? 100 : 3000); rows > 0; rows--) {
        for (uint32_t i = 0; i < table->field_count; i++) {
            if (i)
                fputc(writer->dialect.delimiter, writer->out);
            put_field(writer, table->fields[i].type.kind);
        }
        fputs(line_end, writer->out);
    }
}

static void assert_same(const Decoded *got, const Decoded *expected, int seed, RtCsvKernel kernel)
{
    size_t line = 0;
    for (size_t at = 0; at < got->size || at < expected->size; at++) {
        if (at == got->size || at == expected->size || got->rows[at] != expected->rows[at])
            fail_msg("seed %d, kernel %d gave\n%.200s\nfor\n%.200s", seed, kernel, got->rows + line,
                     expected->rows + line);
        if (got->rows[at] == '\n')
            line = at + 1;
    }
    assert_int_equal(got->status, expected->status);
}

static void compare_with_model(Writer *writer, const weir_table *table, RtCsvText input, int seed)
{
    Decoded expected = model(table, &writer->dialect, input);
    FOR_EACH_KERNEL (kernel) {
        int longest_read = (int[]){3, 150, 5000, 1 << 30, 1 << 30}[below(writer, 5)];
        Decoded got = decode(table, &writer->dialect, kernel, input, longest_read);
        assert_same(&got, &expected, seed, kernel);
        free(got.rows);
    }
    free(expected.rows);
}

/* The model knows neither headers nor failures, but they must not depend on how the file came. */
static void compare_reads(Writer *writer, const weir_table *table, RtCsvText input, int seed)
{
    RtCsvDialect dialect = writer->dialect;
    dialect.header = RT_CSV_HEADER_AUTO;
    dialect.ignore_parse_errors = below(writer, 2);
    Decoded whole = decode(table, &dialect, RT_CSV_BEST_KERNEL, input, 1 << 30);
    Decoded pieces = decode(table, &dialect, RT_CSV_PORTABLE, input, 9);
    assert_same(&pieces, &whole, seed, RT_CSV_PORTABLE);
    assert_int_equal(pieces.failure.line, whole.failure.line);
    assert_string_equal(pieces.failure.message, whole.failure.message);
    assert_int_equal(pieces.report.bad_fields, whole.report.bad_fields);
    assert_int_equal(pieces.report.dropped_rows, whole.report.dropped_rows);
    free(whole.rows);
    free(pieces.rows);
}

static void check_seed(int seed)
{
    static const char *const names[MOST_COLUMNS] = {"a", "b", "c", "d", "e", "f"};
    Writer writer = {.seed = (uint64_t)seed * 0x9e3779b97f4a7c15U};
    weir_field fields[MOST_COLUMNS];
    weir_table table = {.fields = fields,
                        .field_count = 1 + (uint32_t)below(&writer, MOST_COLUMNS)};
    for (uint32_t i = 0; i < table.field_count; i++) {
        fields[i] = (weir_field){.name = names[i], .type = random_type(&writer)};
        fields[i].unused = !below(&writer, 8);
    }
    choose_style(&writer);

    char *text = NULL;
    size_t size = 0;
    writer.out = open_memstream(&text, &size);
    fputc('\n', writer.out);
    fputs(PICK(&writer, "", "", "", "title\r\n", "\"title\n"), writer.out);
    for (uint32_t i = below(&writer, 2) ? table.field_count : 0; i > 0; i--)
        fprintf(writer.out, "%s%c", names[i - 1], i > 1 ? writer.dialect.delimiter : '\n');
    put_rows(&writer, &table);
    fclose(writer.out);

    RtCsvText input = {text + 1, size - 1};
    compare_with_model(&writer, &table, input, seed);
    compare_reads(&writer, &table, input, seed);
    free(text);
}

#ifndef SEEDS
#define SEEDS 1000
#endif

static void kernels_agree_with_the_model(void **state)
{
    (void)state;
    for (int seed = 1; seed <= SEEDS; seed++)
        check_seed(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
