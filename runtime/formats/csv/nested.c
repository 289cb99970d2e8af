#include "runtime/formats/csv/nested.h"

#include "runtime/formats/csv/regional.h"

static bool fits_a_field(const weir_type *type)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        if (rt_type_is_view(type->members[i].type) && type->members[i].type.kind != WEIR_STRING)
            return false;
    return !rt_type_has_keys(*type);
}

bool rt_csv_check_types(const weir_table *table, RtOptionProblem *problem)
{
    for (const weir_field *field = table->fields; field < table->fields + table->field_count;
         field++) {
        if (fits_a_field(&field->type))
            continue;
        rt_refuse_value(problem, rt_option_find(table, "format"),
                        "CSV cannot hold column %s, which is %s", field->name,
                        rt_spell_type(&field->type, (char[RT_SPELLING_MAX]){0}));
        return rt_problem_help(problem, "a field can hold an array or a row of simple values; "
                                        "for more, use 'format' = 'json'");
    }
    return true;
}

static bool means_null(const RtCsvDialect *dialect, const weir_type *type, RtSpan part)
{
    const char *literal = dialect->null_literal;
    if (literal && strlen(literal) == rt_span_size(part) &&
        memcmp(literal, part.begin, rt_span_size(part)) == 0)
        return true;
    if (type->kind == WEIR_STRING)
        return dialect->empty_string_as_null && rt_span_is_empty(part);
    return rt_span_is_empty(rt_span_trimmed(part));
}

static RtOutcome add_part(RtBuilder *out, const RtCsvDialect *dialect, const weir_type *type,
                          RtSpan part)
{
    if (means_null(dialect, type, part)) {
        rt_build_element(out, (RtElement){0});
        return type->nullable ? RT_OK : RT_BAD_TEXT;
    }
    if (type->kind == WEIR_STRING) {
        rt_build_element(out, part);
        return RT_OK;
    }
    RtValue value = {.i128 = 0};
    RtOutcome outcome = rt_csv_parse_value(dialect, type, part, &value);
    rt_build_value(out, type, &value);
    return outcome;
}

RtOutcome rt_csv_read_nested(RtArena *arena, const RtCsvDialect *dialect, const weir_type *type,
                             RtSpan text, weir_text *result)
{
    const char delimiter = (char)dialect->element_delimiter;
    RtBuilder out;
    rt_build_begin(&out, arena);
    size_t count = 0;
    for (bool more = !rt_span_is_empty(text); more; count++) {
        RtSpan part = rt_take_part(&text, (RtSpan){&delimiter, &delimiter + 1}, &more);
        RtOutcome outcome = add_part(&out, dialect, rt_element_type(type, count), part);
        if (outcome != RT_OK)
            return outcome;
    }
    if (type->kind == WEIR_ROW && count != type->member_count)
        return RT_BAD_TEXT;
    return rt_build_finish(&out, type, result);
}
