#include "runtime/formats/csv/dialect.h"

#include <strings.h>

const char *const rt_csv_option_keys[] = {
    "csv.allow-comments",
    "csv.allow-trailing-comma",
    "csv.array-element-delimiter",
    "csv.disable-quote-character",
    "csv.empty-string-as-null",
    "csv.escape-character",
    "csv.fail-on-missing-columns",
    "csv.field-delimiter",
    "csv.header",
    "csv.ignore-first-line",
    "csv.ignore-parse-errors",
    "csv.ignore-trailing-unmappable",
    "csv.null-literal",
    "csv.quote-character",
    "csv.trim-spaces",
    "csv.write-bigdecimal-in-scientific-notation",
    NULL,
};

RtCsvDialect rt_csv_default_dialect(void)
{
    return (RtCsvDialect){
        .delimiter = ',',
        .quote = '"',
        .escape = RT_CSV_NO_CHARACTER,
        .element_delimiter = ';',
        .allow_trailing_comma = true,
    };
}

static bool read_character(const weir_table *table, const char *key, int *character,
                           RtOptionProblem *problem)
{
    int option = rt_option_find(table, key);
    char value = 0;
    if (option < 0)
        return true;
    if (!rt_option_character(table, key, &value, problem))
        return false;
    if (value == '\n' || value == '\r')
        return rt_refuse_value(problem, option, "'%s' cannot be a line break", key);
    *character = (unsigned char)value;
    return true;
}

static bool read_characters(const weir_table *table, RtCsvDialect *dialect,
                            RtOptionProblem *problem)
{
    bool no_quote = false;
    if (!read_character(table, "csv.field-delimiter", &dialect->delimiter, problem) ||
        !read_character(table, "csv.quote-character", &dialect->quote, problem) ||
        !read_character(table, "csv.escape-character", &dialect->escape, problem) ||
        !read_character(table, "csv.array-element-delimiter", &dialect->element_delimiter,
                        problem) ||
        !rt_option_boolean(table, "csv.disable-quote-character", &no_quote, problem))
        return false;

    int delimiter = rt_option_find(table, "csv.field-delimiter");
    int quote = rt_option_find(table, "csv.quote-character");
    int escape = rt_option_find(table, "csv.escape-character");
    dialect->delimiter_declared = delimiter >= 0;
    if (no_quote && quote >= 0)
        return rt_refuse_key(problem, quote,
                             "'csv.quote-character' cannot go with 'csv.disable-quote-character'");
    if (no_quote)
        dialect->quote = RT_CSV_NO_CHARACTER;
    if (dialect->delimiter == dialect->quote)
        return rt_refuse_value(problem, quote >= 0 ? quote : delimiter,
                               "the quote character and the field delimiter must differ");
    if (dialect->delimiter == dialect->escape)
        return rt_refuse_value(problem, escape,
                               "the escape character and the field delimiter must differ");
    if (dialect->escape == dialect->quote) /* which only says that quotes are doubled */
        dialect->escape = RT_CSV_NO_CHARACTER;
    return true;
}

static bool read_header(const weir_table *table, RtCsvHeader *header, RtOptionProblem *problem)
{
    static const char *const words[] = {[RT_CSV_HEADER_AUTO] = "auto",
                                        [RT_CSV_HEADER_ALWAYS] = "true",
                                        [RT_CSV_HEADER_NEVER] = "false",
                                        NULL};
    int option = rt_option_find(table, "csv.header");
    if (option < 0)
        return true;
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(table->options[option].value, words[i]) == 0) {
            *header = (RtCsvHeader)i;
            return true;
        }
    }
    rt_refuse_value(problem, option, "'csv.header' must be 'auto', 'true' or 'false'");
    problem->choices = words;
    return false;
}

bool rt_csv_read_dialect(const weir_table *table, RtCsvDialect *dialect, RtOptionProblem *problem)
{
    *dialect = rt_csv_default_dialect();
    if (!rt_option_check_keys(table, &(RtOptionKeys){.prefix = "csv.", .known = rt_csv_option_keys},
                              problem))
        return false;

    bool scientific = false; /* either spelling reads back as the same number */
    const struct {
        const char *key;
        bool *value;
    } switches[] = {
        {"csv.allow-comments", &dialect->allow_comments},
        {"csv.allow-trailing-comma", &dialect->allow_trailing_comma},
        {"csv.empty-string-as-null", &dialect->empty_string_as_null},
        {"csv.fail-on-missing-columns", &dialect->fail_on_missing_columns},
        {"csv.ignore-first-line", &dialect->ignore_first_line},
        {"csv.ignore-parse-errors", &dialect->ignore_parse_errors},
        {"csv.ignore-trailing-unmappable", &dialect->ignore_trailing_unmappable},
        {"csv.trim-spaces", &dialect->trim_spaces},
        {"csv.write-bigdecimal-in-scientific-notation", &scientific},
    };
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
        if (!rt_option_boolean(table, switches[i].key, switches[i].value, problem))
            return false;
    }
    dialect->null_literal = rt_option_text(table, "csv.null-literal");
    return read_characters(table, dialect, problem) &&
           read_header(table, &dialect->header, problem);
}
