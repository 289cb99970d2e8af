/* Finds the delimiter and the header of a file whose columns are not known. */
#include "runtime/formats/csv/describe.h"

#include "runtime/formats/guess.h"

enum { JUDGED_LINES = 100, JUDGED_FIELDS = 64 };

/* ---- Lines ---- */

bool rt_csv_open_lines(RtCsvLines *lines, const RtSample *sample, RtCsvDialect dialect)
{
    /* With more than one column, a line of spaces is blank. */
    static const weir_field fields[] = {{"", .unused = true}, {"", .unused = true}};
    static const weir_table stand_in = {.fields = fields, .field_count = 2};
    dialect.header = RT_CSV_HEADER_NEVER;
    *lines =
        (RtCsvLines){rt_csv_open(sample->arena->memory, &stand_in, &dialect, RT_CSV_BEST_KERNEL),
                     sample->bytes, sample->whole};
    return lines->decoder;
}

static bool feed(RtCsvLines *lines)
{
    RtCsvDecoder *decoder = lines->decoder;
    if (decoder->file.status != WEIR_OK || decoder->file.ended ||
        (!lines->rest.size && !lines->whole))
        return false;
    size_t size = 0;
    char *space = rt_csv_space(decoder, &size);
    if (!space)
        return rt_csv_out_of_memory(decoder);
    size = size < lines->rest.size ? size : lines->rest.size;
    memcpy(space, lines->rest.bytes, size);
    lines->rest = (RtBytes){lines->rest.bytes + size, lines->rest.size - size};
    if (size)
        rt_csv_fill(decoder, size);
    else
        rt_csv_end(decoder);
    return true;
}

static bool scan_more(RtCsvLines *lines)
{
    RtCsvDecoder *decoder = lines->decoder;
    if (lines->line.width)
        rt_csv_skip_to(decoder, rt_csv_span(decoder, lines->line).end + 1);
    lines->line = (RtCsvRow){0};
    rt_arena_reset(&decoder->scratch);
    while (decoder->file.status == WEIR_OK && !rt_csv_find_lines(decoder) && feed(lines)) {
    }
    lines->left = decoder->file.status == WEIR_OK ? decoder->file.scan.lines : 0;
    return lines->left;
}

bool rt_csv_next_line(RtCsvLines *lines)
{
    while (lines->left || scan_more(lines)) {
        lines->left--;
        lines->line = rt_csv_line(lines->decoder, lines->line.first + lines->line.width);
        if (!rt_csv_line_is_void(lines->decoder, lines->line))
            return true;
    }
    return false;
}

RtSpan rt_csv_cell(RtCsvLines *lines, uint32_t position)
{
    RtCsvText text = {"", 0};
    if (position < lines->line.width &&
        rt_csv_unquote(lines->decoder, lines->line.first + position, &text) == RT_NO_MEMORY)
        rt_csv_out_of_memory(lines->decoder);
    return (RtSpan){text.bytes, text.bytes + text.size};
}

bool rt_csv_is_null_word(RtSpan text)
{
    static const char words[][sizeof "#N/A"] = {"NA",   "N/A", "#N/A", "NULL",
                                                "None", "\\N", "-",    "?"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strlen(words[i]) == rt_span_size(text) &&
            rt_take_word(&text, words[i], rt_span_size(text)))
            return true;
    return false;
}

/* ---- Judging the first lines ---- */

typedef struct {
    uint32_t width, filled; /* fields: all, and those not empty */
    bool is_padded, last_is_filled, may_be_comment;
    uint64_t values, words; /* a bit a field: numbers, dates and their like, and other text */
} Shape;

typedef struct {
    Shape lines[JUDGED_LINES];
    uint32_t count;
    uint32_t width, votes; /* the width that most fields lie in, and how many lines have it */
} Top;

static bool looks_like_a_value(RtSpan text)
{
    bool has_digit = false;
    bool has_letter = false;
    for (const char *c = text.begin; c < text.end; c++) {
        has_digit |= rt_is_digit(*c);
        has_letter |= rt_is_letter(*c);
    }
    return (has_digit && !has_letter) || rt_guess_of(text).shapes != RT_SHAPE_TEXT;
}

static Shape shape_of(RtCsvLines *lines)
{
    Shape shape = {.width = lines->line.width};
    RtSpan first = rt_csv_cell(lines, 0);
    shape.is_padded = rt_csv_line_is_padded(lines->decoder, lines->line);
    shape.may_be_comment = rt_take_byte(&first, '#');
    for (uint32_t i = 0; i < shape.width; i++) {
        RtSpan text = rt_span_trimmed(rt_csv_cell(lines, i));
        shape.last_is_filled = !rt_span_is_empty(text);
        shape.filled += shape.last_is_filled;
        if (shape.last_is_filled && i < JUDGED_FIELDS && !rt_csv_is_null_word(text))
            *(looks_like_a_value(text) ? &shape.values : &shape.words) |= (uint64_t)1 << i;
    }
    return shape;
}

static void find_width(Top *top)
{
    for (const Shape *line = top->lines; line < top->lines + top->count; line++) {
        uint32_t votes = 0;
        for (uint32_t i = 0; i < top->count; i++)
            votes += top->lines[i].width == line->width;
        if ((uint64_t)votes * line->width > (uint64_t)top->votes * top->width) {
            top->votes = votes;
            top->width = line->width;
        }
    }
}

/* Sets the delimiter to the one that a `sep=` line names, if there is such a line. */
static bool read_top(const RtSample *sample, RtCsvDialect *dialect, Top *top)
{
    RtCsvLines lines;
    *top = (Top){.count = 0};
    if (!rt_csv_open_lines(&lines, sample, *dialect))
        return false;
    while (top->count < JUDGED_LINES && rt_csv_next_line(&lines))
        top->lines[top->count++] = shape_of(&lines);
    find_width(top);
    dialect->delimiter = lines.decoder->file.dialect.delimiter;
    bool fine = lines.decoder->file.status != WEIR_NO_MEMORY;
    rt_csv_close(lines.decoder);
    return fine;
}

/* Above zero if, more often than not, the line has words over the columns that hold values. */
static int header_evidence(const Top *top, uint32_t index)
{
    int evidence = 0;
    for (uint64_t bit = 1; bit; bit <<= 1) {
        int values = 0;
        for (uint32_t i = index + 1; i < top->count; i++)
            values += !!(top->lines[i].values & bit) - !!(top->lines[i].words & bit);
        if (values > 0)
            evidence += !!(top->lines[index].words & bit) - !!(top->lines[index].values & bit);
    }
    return evidence;
}

/* The fullest line that has no values and stands over some, if all above it have less or are of
 * another width. Otherwise -1. */
static int64_t find_sure_header(const Top *top)
{
    int64_t found = -1;
    uint32_t most_filled = 0;
    for (uint32_t i = 0; i < top->count && most_filled < top->width; i++) {
        const Shape *line = &top->lines[i];
        if (line->filled <= most_filled || line->width + 1 < top->width ||
            line->width > top->width + 1)
            continue;
        if (!line->values && header_evidence(top, i) > 0)
            found = i;
        if ((line->width == top->width || found == i) && !line->may_be_comment)
            most_filled = line->filled;
    }
    return found;
}

/* Above a header that is not sure, a title may hold only its first field. */
static void find_header(const Top *top, bool required, RtCsvLayout *layout)
{
    int64_t sure = find_sure_header(top);
    uint32_t first = sure < 0 ? 0 : (uint32_t)sure;
    while (sure < 0 && first + 1 < top->count && top->lines[first].filled <= 1 &&
           (top->lines[first].width < top->width || !top->lines[first].last_is_filled))
        first++;
    if (top->lines[first].values && top->lines[0].width == top->width && !required)
        first = 0;
    layout->has_header = required || !top->lines[first].values || header_evidence(top, first) > 0;
    layout->titles = layout->has_header ? first : 0;
    layout->is_padded = top->width > 1 && top->lines[first].is_padded;
}

/* A comma comes last, and so loses a tie, since it is the likeliest to stand within fields. */
bool rt_csv_find_layout(const RtSample *sample, const RtCsvDialect *dialect, RtCsvLayout *layout)
{
    const char stated[] = {(char)dialect->delimiter, 0};
    Top best = {.count = 0};
    *layout = (RtCsvLayout){dialect->delimiter};
    for (const char *c = dialect->delimiter_declared ? stated : "\t;|,"; *c; c++) {
        RtCsvDialect tried = *dialect;
        Top top;
        tried.delimiter = (unsigned char)*c;
        if (!rt_csv_can_delimit(dialect, *c))
            continue;
        if (!read_top(sample, &tried, &top))
            return false;
        if (best.width <= 1 || (top.width > 1 && top.votes > best.votes)) {
            best = top;
            layout->delimiter = tried.delimiter;
        }
    }
    if (dialect->header != RT_CSV_HEADER_NEVER)
        find_header(&best, dialect->header == RT_CSV_HEADER_ALWAYS, layout);
    return true;
}
