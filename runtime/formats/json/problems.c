#include "runtime/formats/json/problems.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "runtime/values/spelling.h"

enum { EXCERPT_SIZE = 80 };

#define SHOWN(span) \
    rt_spell_excerpt((span).begin, rt_span_size(span), (char[EXCERPT_SIZE]){0}, EXCERPT_SIZE)

__attribute__((format(printf, 2, 3))) static void say(RtRemark *remark, const char *format, ...)
{
    size_t used = strlen(remark->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark->message + used, sizeof remark->message - used, format, arguments);
    va_end(arguments);
}

static void say_path(RtRemark *remark, const RtJsonField *field)
{
    if (field->parent->parent)
        say_path(remark, field->parent);
    if (field->parent->type.kind == WEIR_ROW)
        say(remark, "%s%s", field->parent->parent ? "." : "column ", SHOWN(field->name));
}

static void say_how_to_declare(RtRemark *remark, const char *change)
{
    say(remark, "; declare the table as DESCRIBE prints it, and %s", change);
}

/* ---- Records ---- */

RtRemark rt_json_explain_record(RtJsonRecord record, const char *problem, const char *help)
{
    RtRemark remark = {record.line, .status = WEIR_BAD_DATA};
    say(&remark, "%s: '%s'%s", problem, SHOWN(record.text), help);
    return remark;
}

static const char *cause_at(const char *fault)
{
    static const struct {
        const char *sign, *cause;
    } causes[] = {
        {"NaN", "; NaN needs quotes"},
        {"Infinity", "; Infinity needs quotes"},
        {"'", "; names and text need double quotes"},
        {"True", "; true needs small letters"},
        {"False", "; false needs small letters"},
        {"None", "; JSON has null for None"},
        {"/", "; JSON has no comments"},
        {"```", "; remove the Markdown fence around it"},
        {"#", "; JSON has no comments"},
        {"\\", "; it has a backslash that starts no escape, or half a surrogate pair"},
    };
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (rt_begins_with(fault, causes[i].sign))
            return causes[i].cause;
    return "";
}

static const char *likely_cause(const RtJsonRecords *records)
{
    RtSpan text = records->record.text;
    const char *fault = records->scan.lexer.fault;
    if (fault == text.end)
        return "; the file ends before all is closed";
    if (*cause_at(fault))
        return cause_at(fault);
    const char *before = fault;
    while (before > text.begin && rt_json_is_space(before[-1]))
        before--;
    bool outside = records->stream.place == RT_OUTSIDE_ARRAY;
    int last = before > text.begin ? (uint8_t)before[-1] : 0;
    if (records->stream.place == RT_AFTER_ELEMENT)
        return "; a comma or the array's closing bracket is missing";
    bool follows_comma = last ? last == ',' : records->stream.place == RT_AFTER_COMMA;
    if (follows_comma && (*fault == '}' || *fault == ']'))
        return "; a comma stands before a closing brace or bracket";
    if (outside && last == '}' && *fault == '{' && fault[-1] != '\n')
        return fault[-1] == '\r' ? "; lines must end in LF or CRLF, and not in CR alone"
                                 : "; each object must start a line";
    if (outside && last == '}' && *fault == ',')
        return "; commas may part rows only within [ and ]";
    return "";
}

/* The line of the fault if the record is laid out over several, and else its first. */
static RtJsonRecord faulty_line(const RtJsonRecords *records)
{
    RtJsonRecord line = records->record;
    const RtJsonLexer *lexer = &records->scan.lexer;
    const char *start = memrchr(line.text.begin, '\n', (size_t)(lexer->fault - line.text.begin));
    if (start && lexer->fault < line.text.end && (start + 1 < lexer->fault || *lexer->fault != '{'))
        line = (RtJsonRecord){lexer->line, {start + 1 + strspn(start + 1, " \t"), line.text.end}};
    if (rt_span_is_empty(line.text))
        line.line = records->stream.array_line;
    const char *end = memchr(line.text.begin, '\n', rt_span_size(line.text));
    if (end)
        line.text.end = end - (end > line.text.begin && end[-1] == '\r');
    return line;
}

static RtRemark explain_unknown(const RtJsonRecords *records)
{
    const RtJsonScan *scan = &records->scan;
    RtRemark remark = {scan->lexer.line, .status = WEIR_BAD_DATA};
    if (scan->unknown_in->parent)
        say_path(&remark, scan->unknown_in);
    else
        say(&remark, "the table");
    say(&remark, " has no field \"%s\"", SHOWN(scan->unknown));
    say_how_to_declare(&remark, "add the field, or leave out 'json.lossless' to pass over it");
    return remark;
}

RtRemark rt_json_explain_broken(const RtJsonRecords *records)
{
    uint64_t line = records->record.line;
    if (rt_json_is_utf16(records))
        return (RtRemark){line,
                          "the file is UTF-16, and JSON must be UTF-8; save it so, or convert it "
                          "with iconv -f UTF-16 -t UTF-8",
                          WEIR_BAD_DATA};
    switch (records->scan.lexer.failure) {
    case RT_JSON_NO_MEMORY: return (RtRemark){line, "out of memory", WEIR_NO_MEMORY};
    case RT_JSON_TOO_LONG: return (RtRemark){line, "the row is longer than 16 MB", WEIR_LIMIT};
    case RT_JSON_TOO_MANY:
        return (RtRemark){line,
                          "a column's arrays or maps hold more than 16 million values, with the "
                          "NULLs of missing fields",
                          WEIR_LIMIT};
    case RT_JSON_UNKNOWN_NAME: return explain_unknown(records);
    case RT_JSON_NOT_UTF8:
        return rt_json_explain_record(records->record, "the row is not UTF-8", "");
    case RT_JSON_TOO_DEEP:
        return rt_json_explain_record(faulty_line(records), "the row is nested more than 500 deep",
                                      "");
    default: break;
    }
    RtJsonRecord faulty = faulty_line(records);
    if (rt_span_is_empty(records->record.text))
        return (RtRemark){faulty.line, "the file ends before this line's array is closed",
                          WEIR_BAD_DATA};
    RtRemark remark =
        rt_json_explain_record(faulty, "the line is not valid JSON", likely_cause(records));
    if (faulty.line != line)
        say(&remark, "; its row starts on line %" PRIu64, line);
    return remark;
}

RtRemark rt_json_explain_message(const RtJsonRecords *records)
{
    RtJsonRecord record = records->record;
    const RtJsonLexer *lexer = &records->scan.lexer;
    if (lexer->failure == RT_JSON_NOT_UTF8)
        return rt_json_explain_record(record, "the message is not UTF-8", "");
    if (lexer->failure != RT_JSON_MALFORMED) {
        RtRemark remark = rt_json_explain_broken(records);
        remark.line = record.line;
        return remark;
    }
    if (rt_span_is_empty(record.text))
        return (RtRemark){record.line, "the message is empty", WEIR_BAD_DATA};
    const char *cause =
        lexer->fault == record.text.end ? "; it ends before all is closed" : cause_at(lexer->fault);
    return rt_json_explain_record(record, "the message is not one JSON value", cause);
}

/* ---- Values ---- */

static void say_value(RtRemark *remark, RtJsonKind kind, RtSpan text)
{
    const char *quote = kind == RT_JSON_STRING ? "\"" : "";
    say(remark, "%s%s%s", quote, SHOWN(text), quote);
}

static void say_misfit(RtRemark *remark, const RtJsonField *field, uint8_t state, RtSpan text)
{
    RtJsonKind kind = (RtJsonKind)(state & RT_CELL_KIND);
    const char *type = rt_spell_type(&field->type, (char[RT_SPELLING_MAX]){0});
    say(remark, state & RT_CELL_BAD_TEXT ? ": cannot read " : ": ");
    say_value(remark, kind, text);
    if (state & RT_CELL_BAD_TEXT)
        say(remark, " as %s", type);
    else
        say(remark, state & RT_CELL_OVERFLOW ? " is out of range for %s" : " does not fit %s",
            type);
}

RtRemark rt_json_explain_cell(const RtJsonScan *scan, const RtJsonField *field, uint32_t cell)
{
    RtRemark remark = {.status = WEIR_BAD_DATA};
    uint8_t state = field->states[cell];
    say_path(&remark, field);
    if (state == RT_JSON_MISSING_VALUE) {
        say(&remark, field->type.nullable
                         ? ": the field is missing, and 'json.fail-on-missing-field' is set"
                         : ": the field is missing, but it is NOT NULL");
        return remark;
    }
    if (state == RT_JSON_NULL) {
        say(&remark, ": the value is null, but it is NOT NULL");
        return remark;
    }
    say_misfit(&remark, field, state, rt_json_cell_text(scan, field, cell));
    bool is_time = field->type.kind >= WEIR_DATE && field->type.kind <= WEIR_TIMESTAMP_LTZ;
    if (scan->refuses_unknown)
        say_how_to_declare(&remark, "give the column a wider type or STRING");
    else if (is_time && (state & RT_CELL_KIND) == RT_JSON_NUMBER)
        say(&remark,
            "; for milliseconds since 1970, declare it BIGINT and use TO_TIMESTAMP_LTZ(column, 3)");
    else if (is_time && (state & RT_CELL_KIND) == RT_JSON_STRING)
        say(&remark,
            "; for another layout, declare it STRING and use TO_TIMESTAMP(column, 'pattern')");
    return remark;
}

RtRemark rt_json_explain_recased(const RtJsonField *field)
{
    RtRemark remark = {0};
    say(&remark, "read ");
    say_path(&remark, field);
    say(&remark, " from a field whose name is in another letter case");
    return remark;
}
