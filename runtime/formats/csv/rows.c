/* Groups the fields that a scan found into rows, leaving out the lines that are not rows. */
#include "runtime/formats/csv/state.h"

RtCsvRow rt_csv_line(const RtCsvDecoder *decoder, uint32_t first)
{
    const uint32_t *ends = decoder->file.scan.ends + first;
    uint32_t width = 1;
    while (!rt_csv_is_break(decoder->bytes[ends[width] & ~RT_CSV_ODD_FIELD]))
        width++;
    return (RtCsvRow){first, width};
}

bool rt_csv_line_is_void(const RtCsvDecoder *decoder, RtCsvRow line)
{
    if (line.width > 1)
        return false;
    RtCsvSpan span = rt_csv_span(decoder, line);
    if (decoder->file.dialect.allow_comments && decoder->bytes[span.start] == '#')
        return true;
    if (decoder->file.width > 1) /* else spaces may be a value */
        span = rt_csv_trim(decoder, span);
    return span.start == span.end;
}

bool rt_csv_line_fits(const RtCsvDecoder *decoder, RtCsvRow line)
{
    const RtCsvFile *file = &decoder->file;
    if (line.width <= file->width)
        return line.width >= file->least_width;
    if (file->dialect.ignore_trailing_unmappable)
        return true;
    RtCsvSpan last = rt_csv_field_span(decoder, line.first + file->width);
    return file->dialect.allow_trailing_comma && line.width == file->width + 1 &&
           last.start == last.end;
}

static bool holds_only_delimiters(const RtCsvDecoder *decoder, RtCsvRow line)
{
    RtCsvSpan span = rt_csv_span(decoder, line);
    return span.end - span.start == line.width - 1;
}

/* The scan counted the line ends, so if every `width`th field ends a line, no other field does. */
static bool all_lines_are_rows(const RtCsvDecoder *decoder)
{
    const RtCsvFile *file = &decoder->file;
    const RtCsvScan *scan = &file->scan;
    size_t width = file->width;
    if ((scan->saw & RT_CSV_SAW_ODD_FIELD) || !width || scan->lines * width > scan->fields)
        return false;

    /* The length, with its line end, of a line that is blank or has only delimiters. */
    size_t empty = file->header_size || width == 1 ? width + !!(scan->saw & RT_CSV_SAW_CR) : 0;
    const char *bytes = decoder->bytes;
    char delimiter = (char)file->dialect.delimiter;
    const uint32_t *last = scan->ends + scan->lines * width;
    for (const uint32_t *end = scan->ends; end != last; end += width) {
        if (bytes[end[width]] == delimiter || end[width] - end[0] <= empty)
            return false;
    }
    return true;
}

static bool is_row(RtCsvDecoder *decoder, RtCsvRow line)
{
    RtCsvFile *file = &decoder->file;
    if (rt_csv_line_is_void(decoder, line))
        return false;
    if (file->header_size && holds_only_delimiters(decoder, line)) {
        file->report.empty_rows++;
        return false;
    }
    if (rt_csv_line_fits(decoder, line))
        return true;
    rt_csv_note_bad_width(decoder, line);
    if (!file->dialect.ignore_parse_errors)
        return false;
    bool padded = line.width < file->width && !file->dialect.fail_on_missing_columns;
    file->report.padded_rows += padded;
    file->report.dropped_rows += !padded;
    return padded;
}

void rt_csv_group_rows(RtCsvDecoder *decoder)
{
    RtCsvFile *file = &decoder->file;
    uint32_t fields = 0;
    file->regular = all_lines_are_rows(decoder);
    if (file->regular) {
        file->row_count = file->scan.lines;
        fields = file->scan.lines * file->width;
    } else {
        for (uint32_t i = 0; i < file->scan.lines; i++) {
            RtCsvRow line = rt_csv_line(decoder, fields);
            if (is_row(decoder, line))
                decoder->rows[file->row_count++] = line;
            fields += line.width;
        }
    }
    file->batch_end = (file->scan.ends[fields] & ~RT_CSV_ODD_FIELD) + 1;
}
