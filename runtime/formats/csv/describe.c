/* Finds the names and types of a file's columns. A column that only an option can make sense of,
 * such as one of 03/01/2025, is refused until that is stated: as text it would sort wrongly. */
#include "runtime/formats/csv/describe.h"

#include <stdarg.h>
#include <stdio.h>

#include "runtime/formats/csv/regional.h"
#include "runtime/values/utf8.h"

enum { SHOWN_SIZE = 80, MOST_COLUMNS = 10000 };

/* Other ways to read a value that is text in the stated dialect, with the plainest first. */
typedef struct {
    RtCsvDateOrder date_order;
    int decimal_separator;
    const char *thousands_separator;
    const char *options;
} Reading;

#define DECIMAL_COMMA "'csv.decimal-separator' = ','"
#define THOUSANDS(mark) "'csv.thousands-separator' = " mark

static const Reading readings[] = {
    {RT_CSV_DAY_FIRST, .options = "'csv.date-order' = 'day-first'"},
    {RT_CSV_MONTH_FIRST, .options = "'csv.date-order' = 'month-first'"},
    {0, '.', ",", THOUSANDS("','")},
    {0, ',', NULL, DECIMAL_COMMA},
    {0, ',', ".", DECIMAL_COMMA ", " THOUSANDS("'.'")},
    {0, ',', " ", DECIMAL_COMMA ", " THOUSANDS("' '")},
};

enum { READINGS = sizeof readings / sizeof *readings, DATE_READINGS = 3 /* as a set */ };

typedef struct {
    uint64_t line;
    char text[SHOWN_SIZE];
    bool is_digits;
} Example;

typedef struct {
    RtGuess values; /* of all but the words */
    uint64_t value_count, word_count, null_word_count;
    uint64_t amount_count; /* of the words, those such as $5 and 5% */
    bool has_comma;        /* in a word; without one, 192.168.100.200 is no number */
    unsigned readings;     /* that make a value of each word, but for those that may mean NULL */
    Example word, null_word;
} Column;

typedef struct {
    const RtSample *sample;
    RtDescription *description;
    RtRemark *failure;
    RtCsvDialect dialect;
    RtCsvLayout layout;
    RtCsvLines lines;
    Column *columns;
} Describer;

__attribute__((format(printf, 3, 4))) static bool say(RtRemark *remark, uint64_t line,
                                                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *remark = (RtRemark){.line = line, .status = WEIR_BAD_DATA};
    vsnprintf(remark->message, sizeof remark->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool no_memory(Describer *d)
{
    *d->failure = (RtRemark){.message = "out of memory", .status = WEIR_NO_MEMORY};
    return false;
}

static uint64_t line_number(Describer *d)
{
    return rt_csv_line_at(d->lines.decoder, rt_csv_span(d->lines.decoder, d->lines.line).start);
}

static const char *shown(RtSpan text, char out[SHOWN_SIZE])
{
    return rt_spell_excerpt(text.begin, rt_span_size(text), out, SHOWN_SIZE);
}

/* ---- Names ---- */

static bool is_taken(const RtDescription *description, RtCsvText name)
{
    for (uint32_t i = 0; i < description->field_count; i++)
        if (strcmp(description->fields[i].name, name.bytes) == 0)
            return true;
    return false;
}

static bool add_field(Describer *d, RtSpan text)
{
    RtArena *arena = d->sample->arena;
    RtDescription *description = d->description;
    uint32_t position = description->field_count;
    if (!rt_is_utf8(text))
        return say(d->failure, line_number(d), "'%s' is not UTF-8; " RT_CSV_ENCODING_HINT,
                   shown(text, (char[SHOWN_SIZE]){0}));
    RtCsvText name = rt_csv_tidy_name(arena, (RtCsvText){text.begin, rt_span_size(text)});
    while (name.bytes && (!name.size || is_taken(description, name)))
        name = rt_csv_numbered_name(arena, name, position);
    description->fields[description->field_count++] = (weir_field){.name = name.bytes};
    return name.bytes || no_memory(d);
}

static bool reach_first_line(Describer *d)
{
    for (uint32_t i = 0; i <= d->layout.titles; i++) {
        if (rt_csv_next_line(&d->lines))
            continue;
        const RtCsvFile *file = &d->lines.decoder->file;
        if (file->status != WEIR_OK)
            say(d->failure, file->failure.line, "%s", file->failure.message);
        else if (d->sample->whole)
            say(d->failure, 0, "the file has no header and no rows");
        else
            say(d->failure, 0, "no line ends within the first %d MiB", RT_SAMPLE_BYTES >> 20);
        return file->status == WEIR_NO_MEMORY && no_memory(d);
    }
    return true;
}

static bool name_columns(Describer *d)
{
    uint32_t width = d->lines.line.width;
    if (width > MOST_COLUMNS)
        return say(d->failure, line_number(d), "the line has %u fields, which is too many", width);
    d->description->fields = rt_arena_allocate(d->sample->arena, width * sizeof(weir_field));
    d->columns = rt_arena_allocate(d->sample->arena, width * sizeof *d->columns);
    if (!d->description->fields || !d->columns)
        return no_memory(d);
    for (uint32_t i = 0; i < width; i++) {
        d->columns[i] = (Column){.readings = (1U << READINGS) - 1};
        if (!add_field(d, rt_csv_cell(&d->lines, d->layout.has_header ? i : width)))
            return false;
    }
    return true;
}

/* ---- Types ---- */

/* An option that is stated is never read otherwise. */
static bool fits_reading(RtCsvDialect dialect, const Reading *reading, RtSpan text)
{
    if (!dialect.date_order)
        dialect.date_order = reading->date_order;
    if (!dialect.thousands_separator && dialect.decimal_separator != '.' &&
        (!dialect.decimal_separator || reading->decimal_separator == ','))
        dialect.thousands_separator = reading->thousands_separator;
    if (!dialect.decimal_separator)
        dialect.decimal_separator = reading->decimal_separator;
    return rt_csv_guess_of(&dialect, text).shapes != RT_SHAPE_TEXT;
}

static bool is_amount(RtSpan text)
{
    bool has_digit = false;
    bool has_sign = false;
    for (const char *c = text.begin; c < text.end; c++) {
        if (rt_is_letter(*c))
            return false;
        has_digit |= rt_is_digit(*c);
        has_sign |= *c == '$' || *c == '%';
    }
    static const char signs[][sizeof "€"] = {"€", "£", "¥"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        has_sign |= rt_span_find(text, (RtSpan){signs[i], signs[i] + strlen(signs[i])}) != NULL;
    return has_digit && has_sign;
}

static void keep_example(Describer *d, Example *example, RtSpan text)
{
    example->line = line_number(d);
    shown(text, example->text);
    rt_take_sign(&text);
    rt_take_digits(&text);
    example->is_digits = rt_span_is_empty(text);
}

static void add_word(Describer *d, Column *column, RtSpan text)
{
    if (rt_csv_is_null_word(text)) {
        if (!column->null_word_count++)
            keep_example(d, &column->null_word, text);
        return;
    }
    if (!column->word_count++)
        keep_example(d, &column->word, text);
    column->amount_count += is_amount(text);
    column->has_comma |= memchr(text.begin, ',', rt_span_size(text)) != NULL;
    for (int i = 0; i < READINGS; i++)
        if ((column->readings >> i & 1) && !fits_reading(d->dialect, &readings[i], text))
            column->readings &= ~(1U << i);
}

static bool is_surely_text(const Column *column)
{
    enum { ENOUGH_WORDS = 100 };
    return !column->readings && column->word_count > column->value_count + ENOUGH_WORDS;
}

static void add_row(Describer *d)
{
    for (uint32_t i = 0; i < d->description->field_count && i < d->lines.line.width; i++) {
        Column *column = &d->columns[i];
        if (is_surely_text(column))
            continue;
        RtSpan text = rt_csv_cell(&d->lines, i);
        if (rt_csv_means_null(d->lines.decoder, d->lines.line.first + i,
                              (RtCsvText){text.begin, rt_span_size(text)}, WEIR_DOUBLE))
            continue;
        RtGuess guess = rt_csv_guess_of(&d->dialect, text);
        if (guess.shapes == RT_SHAPE_TEXT) {
            add_word(d, column, text);
        } else {
            rt_guess_merge(&column->values, guess);
            column->value_count++;
        }
    }
}

/* Names the plainest reading, and the next too where that gives another value. */
static bool ask_for_option(Describer *d, const Column *column, const char *name)
{
    const Reading *first = &readings[__builtin_ctz(column->readings)];
    bool is_date = first->date_order;
    bool ambiguous = first->decimal_separator != ',' && first->date_order != RT_CSV_MONTH_FIRST &&
                     column->readings >> (first + 1 - readings) & 1;
    const char *as_text =
        rt_csv_has_decimal_comma(&d->dialect) ? THOUSANDS("''") : "'csv.decimal-separator' = '.'";
    return say(
        d->failure, column->word.line,
        "column %s: '%s' is %s; set %s%s%s (or, to keep it as text, %s)", name, column->word.text,
        is_date ? "a date whose order must be stated" : "a number whose separators must be stated",
        first->options, ambiguous ? " or " : "", ambiguous ? first[1].options : "",
        is_date ? "'csv.date-order' = 'year-first'" : as_text);
}

static RtRemark *next_warning(Describer *d, RtRemark *spare)
{
    RtDescription *description = d->description;
    return description->warning_count < RT_MAX_SAMPLE_WARNINGS
               ? &description->warnings[description->warning_count++]
               : spare;
}

/* Warns of a column of text that one might take for numbers or times. */
static void warn_of_words(Describer *d, const Column *column, const char *name, weir_type type)
{
    RtRemark spare;
    const Example *word = column->word_count ? &column->word : &column->null_word;
    if (column->word_count && column->amount_count == column->word_count)
        say(next_warning(d, &spare), word->line,
            "column %s is STRING because of the sign in '%s'; for a number, REPLACE that and CAST",
            name, word->text);
    else if (type.kind != WEIR_STRING && !word->is_digits &&
             column->word_count <= column->value_count)
        say(next_warning(d, &spare), word->line,
            "column %s is STRING and not %s because of '%s'; %s", name,
            rt_spell_type(&type, (char[RT_SPELLING_MAX]){0}), word->text,
            column->word_count ? "TRY_CAST reads the other values"
                               : "if that stands for NULL, name it in 'csv.null-literal'");
}

static bool settle_type(Describer *d, const Column *column, weir_field *field)
{
    char name[SHOWN_SIZE];
    rt_spell_excerpt(field->name, strlen(field->name), name, sizeof name);
    field->type = rt_guessed_type(column->values);
    if (!column->word_count && !column->null_word_count)
        return true;
    bool may_be_number = column->has_comma || rt_csv_has_decimal_comma(&d->dialect);
    if (column->word_count && (may_be_number ? column->readings : column->readings & DATE_READINGS))
        return ask_for_option(d, column, name);
    warn_of_words(d, column, name, field->type);
    field->type = (weir_type){WEIR_STRING, .nullable = true};
    return true;
}

/* A line that cannot be read ends the sample; the run will say what is wrong with it. */
static bool find_types(Describer *d)
{
    RtDescription *description = d->description;
    uint32_t last = description->field_count - 1;
    bool ends_in_delimiter = last && rt_span_is_empty(rt_csv_cell(&d->lines, last));
    if (!d->layout.has_header)
        add_row(d);
    while (rt_csv_next_line(&d->lines))
        add_row(d);
    if (d->lines.decoder->file.status == WEIR_NO_MEMORY)
        return no_memory(d);
    const Column *extra = &d->columns[last];
    description->field_count -= ends_in_delimiter && d->layout.has_header && d->sample->whole &&
                                !(extra->value_count + extra->word_count + extra->null_word_count);
    for (uint32_t i = 0; i < description->field_count; i++)
        if (!settle_type(d, &d->columns[i], &description->fields[i]))
            return false;
    return true;
}

/* ---- Options ---- */

static bool imply(Describer *d, const char *key, const char *value)
{
    RtDescription *description = d->description;
    const char *copy = rt_arena_copy(d->sample->arena, value, strlen(value) + 1);
    description->options[description->option_count++] = (weir_option){key, copy};
    return copy || no_memory(d);
}

static bool imply_options(Describer *d)
{
    const RtCsvLayout *layout = &d->layout;
    char delimiter[] = {(char)layout->delimiter, 0};
    char skipped[RT_SPELLING_MAX];
    snprintf(skipped, sizeof skipped, "%u", d->dialect.skip_lines + layout->titles);
    if (!layout->has_header && d->dialect.header == RT_CSV_HEADER_AUTO)
        say(&d->description->warnings[d->description->warning_count++], 0,
            "the first line looks like a row, so the columns are column_1, column_2 and so on; "
            "'csv.header' = 'true' or 'false' settles it, and 'csv.skip-lines' passes over a "
            "title");
    return imply(d, "csv.header", layout->has_header ? "true" : "false") &&
           (!layout->titles || imply(d, "csv.skip-lines", skipped)) &&
           (d->dialect.delimiter_declared ||
            imply(d, "csv.field-delimiter", layout->delimiter == '\t' ? "\\t" : delimiter)) &&
           (!d->dialect.trim_spaces || imply(d, "csv.trim-spaces", "true")) &&
           (rt_option_text(d->sample->table, "csv.lossless") || imply(d, "csv.lossless", "true"));
}

static bool begins_as_json(RtBytes bytes)
{
    RtSpan text = rt_span_trimmed((RtSpan){bytes.bytes, bytes.bytes + bytes.size});
    rt_take_byte(&text, '[');
    text = rt_span_trimmed(text);
    if (!rt_take_byte(&text, '{'))
        return false;
    text = rt_span_trimmed(text);
    return rt_take_byte(&text, '"');
}

bool rt_csv_describe(const RtSample *sample, RtDescription *description, RtRemark *failure)
{
    if (begins_as_json(sample->bytes))
        return say(failure, 0, "this is JSON, which its name does not say; set 'format' = 'json'");
    Describer d = {sample, description, failure};
    rt_csv_read_dialect(sample->table, &d.dialect, &(RtOptionProblem){0});
    if (!rt_csv_find_layout(sample, &d.dialect, &d.layout))
        return no_memory(&d);
    d.dialect.delimiter = d.layout.delimiter;
    if (!d.dialect.trimming_declared)
        d.dialect.trim_spaces = d.layout.is_padded;
    bool done = (rt_csv_open_lines(&d.lines, sample, d.dialect) || no_memory(&d)) &&
                reach_first_line(&d) && imply_options(&d) && name_columns(&d) && find_types(&d);
    rt_csv_close(d.lines.decoder);
    return done;
}
