/* Says what is wrong with a row, and where it can tell, what would put it right. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/formats/csv/state.h"
#include "runtime/values/spelling.h"
#include "runtime/values/type.h"

enum { EXCERPT_SIZE = 80, HINT_SIZE = 200 };

bool rt_csv_fail(RtCsvDecoder *decoder, weir_status status, uint32_t offset, const char *format,
                 ...)
{
    RtCsvProblem *failure = &decoder->file.failure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->line = rt_csv_line_at(decoder, offset);
    decoder->file.status = status;
    return false;
}

bool rt_csv_out_of_memory(RtCsvDecoder *decoder)
{
    return rt_csv_fail(decoder, WEIR_NO_MEMORY, decoder->file.start, "out of memory");
}

/* Columns are parsed one after another, so problems are not found in the file's order. This gives
 * the place for one that is among the first so far, and NULL for any other. */
static RtCsvProblem *make_note(RtCsvFile *file, uint32_t offset)
{
    uint32_t room = RT_CSV_MAX_EXAMPLES - file->report.example_count;
    uint32_t place = file->note_count;
    while (place && file->notes[place - 1].offset > offset)
        place--;
    if (place == room)
        return NULL;
    file->note_count += file->note_count < room;
    RtCsvNote *note = &file->notes[place];
    memmove(note + 1, note, (file->note_count - 1 - place) * sizeof *note);
    note->offset = offset;
    return &note->problem;
}

void rt_csv_settle_notes(RtCsvDecoder *decoder)
{
    RtCsvFile *file = &decoder->file;
    for (uint32_t i = 0; i < file->note_count; i++)
        file->notes[i].problem.line = rt_csv_line_at(decoder, file->notes[i].offset);
    if (file->dialect.ignore_parse_errors) {
        for (uint32_t i = 0; i < file->note_count; i++)
            file->report.examples[file->report.example_count++] = file->notes[i].problem;
    } else if (file->note_count) {
        file->status = WEIR_BAD_DATA;
        file->failure = file->notes[0].problem;
        while (file->row_count &&
               rt_csv_span(decoder, rt_csv_row(decoder, file->row_count - 1)).end >=
                   file->notes[0].offset)
            file->row_count--;
    }
    file->note_count = 0;
}

static const char *excerpt(RtCsvText text, char out[EXCERPT_SIZE])
{
    return rt_spell_excerpt(text.bytes, text.size, out, EXCERPT_SIZE);
}

static size_t count_byte(RtCsvText text, char c)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.bytes[i] == c;
    return count;
}

static bool opens_the_file(const RtCsvDecoder *decoder, RtCsvRow row)
{
    const RtCsvFile *file = &decoder->file;
    return file->line == 1 && row.first == 0 && !file->header_size;
}

static const char header_hint[] = "; if this line is a header with other names than the table's, "
                                  "set 'csv.ignore-first-line' = 'true'";

static const char *hint_at_width(const RtCsvDecoder *decoder, RtCsvRow line, char hint[HINT_SIZE])
{
    const RtCsvFile *file = &decoder->file;
    RtCsvText text = rt_csv_text(decoder, rt_csv_span(decoder, line));
    for (const char *other = RT_CSV_USUAL_DELIMITERS; *other && file->width > 1; other++) {
        if (*other == file->dialect.delimiter || count_byte(text, *other) + 1 < file->width)
            continue;
        snprintf(hint, HINT_SIZE,
                 "; if the file has another delimiter, set "
                 "'csv.field-delimiter' = '%s'",
                 *other == '\t' ? "\\t" : (char[]){*other, 0});
        return hint;
    }
    if (line.width > file->width)
        return "; put quotes around a field that holds the delimiter, or set "
               "'csv.ignore-trailing-unmappable' = 'true' to drop extra fields";
    return opens_the_file(decoder, line)
               ? "; if this line is a title, set 'csv.ignore-first-line' = 'true'"
               : "";
}

void rt_csv_note_bad_width(RtCsvDecoder *decoder, RtCsvRow line)
{
    RtCsvSpan span = rt_csv_span(decoder, line);
    RtCsvProblem *problem = make_note(&decoder->file, span.start);
    char text[EXCERPT_SIZE];
    char hint[HINT_SIZE];
    if (!problem)
        return;
    snprintf(problem->message, sizeof problem->message,
             "the row has %u field%s where the %s has %u: '%s'%s", line.width,
             line.width == 1 ? "" : "s", decoder->file.header_size ? "header" : "table",
             decoder->file.least_width, excerpt(rt_csv_text(decoder, span), text),
             hint_at_width(decoder, line, hint));
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool has_comma_between_digits(RtCsvText text)
{
    for (size_t i = 1; i + 1 < text.size; i++) {
        if (text.bytes[i] == ',' && is_digit(text.bytes[i - 1]) && is_digit(text.bytes[i + 1]))
            return true;
    }
    return false;
}

static bool has_digit(RtCsvText text)
{
    while (text.size && !is_digit(text.bytes[text.size - 1]))
        text.size--;
    return text.size != 0;
}

static const char *hint_at_value(const RtCsvDecoder *decoder, RtCsvRow row, RtCsvText text,
                                 weir_kind kind)
{
    if (!has_digit(text))
        return opens_the_file(decoder, row)
                   ? header_hint
                   : "; if it stands for NULL, name it in 'csv.null-literal'";
    if (kind == WEIR_DATE)
        return "; for another layout, declare the column STRING and use TO_DATE(column, 'pattern')";
    if (kind == WEIR_TIMESTAMP || kind == WEIR_TIMESTAMP_LTZ)
        return "; for another layout, declare the column STRING and use "
               "TO_TIMESTAMP(column, 'pattern')";
    if (has_comma_between_digits(text))
        return "; for a decimal comma, declare the column STRING and CAST(REPLACE(column, ',', "
               "'.') "
               "AS ...); for commas between thousands, replace them with ''";
    if (kind >= WEIR_TINYINT && kind <= WEIR_BIGINT && count_byte(text, '.'))
        return "; for numbers with a point, declare the column DECIMAL or DOUBLE";
    return "; to clean such values in the query, declare the column STRING and use TRY_CAST";
}

static const char *hint_at_order(weir_kind kind)
{
    return kind == WEIR_DATE ? "TO_DATE(column, 'dd/MM/yyyy')"
                             : "TO_TIMESTAMP(column, 'dd/MM/yyyy HH:mm:ss')";
}

static void describe_value(RtCsvDecoder *decoder, RtCsvRow row, uint32_t column, RtOutcome outcome,
                           char *out, size_t size)
{
    weir_type type = decoder->table->fields[column].type;
    uint32_t field = row.first + decoder->columns[column].position;
    RtCsvText text;
    char shown[EXCERPT_SIZE];
    char name[RT_SPELLING_MAX];
    if (rt_csv_unquote(decoder, field, &text) != RT_OK) {
        snprintf(out, size,
                 "'%s' has text after its closing quote; double a quote that is inside quotes, "
                 "or set 'csv.escape-character' or 'csv.disable-quote-character'",
                 excerpt(rt_csv_text(decoder, rt_csv_field_span(decoder, field)), shown));
        return;
    }
    excerpt(text, shown);
    rt_spell_type(&type, name);
    if (outcome == RT_NULL)
        snprintf(out, size, "'%s' means NULL, but the column is NOT NULL", shown);
    else if (type.kind == WEIR_STRING)
        snprintf(out, size,
                 "'%s' is not UTF-8; convert the file, as with "
                 "iconv -f WINDOWS-1252 -t UTF-8",
                 shown);
    else if (rt_type_is_nested(type))
        snprintf(out, size, "cannot read '%s' as %s, with '%c' between its values", shown, name,
                 decoder->file.dialect.element_delimiter);
    else if (outcome == RT_OVERFLOW)
        snprintf(out, size, "'%s' is out of range for %s", shown, name);
    else if (outcome == RT_AMBIGUOUS_DATE)
        snprintf(out, size,
                 "'%s' could have the day or the month first; declare the column "
                 "STRING and state the pattern, as in %s",
                 shown, hint_at_order(type.kind));
    else
        snprintf(out, size, "cannot read '%s' as %s%s", shown, name,
                 hint_at_value(decoder, row, text, type.kind));
}

void rt_csv_note_bad_field(RtCsvDecoder *decoder, RtCsvRow row, uint32_t column, RtOutcome outcome)
{
    uint32_t position = decoder->columns[column].position;
    if (position >= row.width) /* the row was noted as short */
        return;
    RtCsvProblem *problem =
        make_note(&decoder->file, rt_csv_field_span(decoder, row.first + position).start);
    if (!problem)
        return;
    const char *name = decoder->table->fields[column].name;
    char shown[EXCERPT_SIZE];
    size_t size = (size_t)snprintf(problem->message, sizeof problem->message,
                                   "column %s: ", excerpt((RtCsvText){name, strlen(name)}, shown));
    describe_value(decoder, row, column, outcome, problem->message + size,
                   sizeof problem->message - size);
}
