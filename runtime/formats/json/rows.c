#include "runtime/formats/json/rows.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/formats/json/write.h"
#include "runtime/values/encodings.h"
#include "runtime/values/floats.h"
#include "runtime/values/nested.h"

enum { EXCERPT_SIZE = 80 };

/* A type, prepared for finding its fields by name. The table as a whole is a ROW with no parent. */
typedef struct RtJsonShape {
    weir_type type;
    RtSpan name; /* empty for an element, a key or a value */
    struct RtJsonShape *parent, *members;
    struct RtJsonShape **by_name;
    const RtJson *found; /* this field's value in the object being read, or NULL */
} Shape;

/* ---- Shapes ---- */

static int compare_names(RtSpan a, RtSpan b)
{
    if (rt_span_size(a) != rt_span_size(b))
        return rt_span_size(a) < rt_span_size(b) ? -1 : 1;
    return memcmp(a.begin, b.begin, rt_span_size(a));
}

static int by_name(const void *a, const void *b)
{
    return compare_names((*(Shape *const *)a)->name, (*(Shape *const *)b)->name);
}

static int seek_name(const void *name, const void *member)
{
    return compare_names(*(const RtSpan *)name, (*(Shape *const *)member)->name);
}

static bool add_members(RtArena *arena, Shape *shape)
{
    uint32_t count = shape->type.member_count;
    if (!count)
        return true;
    shape->members = rt_arena_allocate(arena, count * sizeof *shape->members);
    shape->by_name = (Shape **)rt_arena_allocate(arena, count * sizeof(Shape *));
    if (!shape->members || !shape->by_name)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const weir_field *field = &shape->type.members[i];
        const char *name = shape->type.kind == WEIR_ROW ? field->name : "";
        shape->members[i] = (Shape){field->type, {name, name + strlen(name)}, shape};
        shape->by_name[i] = &shape->members[i];
        if (!field->unused && !add_members(arena, &shape->members[i]))
            return false;
    }
    qsort((void *)shape->by_name, count, sizeof(Shape *), by_name);
    return true;
}

/* Names mostly come in the declared order, so the one after the last is tried first. */
static void find_fields(Shape *row, const RtJson *object)
{
    uint32_t count = row->type.member_count;
    for (uint32_t i = 0; i < count; i++)
        row->members[i].found = NULL;
    Shape *expected = row->members;
    for (const RtJson *key = object + 1; key < rt_json_after(object);
         key = rt_json_after(key + 1)) {
        RtSpan name = {key->text, key->text + key->size};
        if (expected == row->members + count || compare_names(expected->name, name) != 0) {
            Shape **match = (Shape **)bsearch(&name, (const void *)row->by_name, count,
                                              sizeof(Shape *), seek_name);
            if (!match)
                continue;
            expected = *match;
        }
        expected++->found = key + 1;
    }
}

/* ---- Problems ---- */

__attribute__((format(printf, 2, 3))) static void say(RtJsonRows *rows, const char *format, ...)
{
    char *message = rows->problem.message;
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof rows->problem.message - used, format, arguments);
    va_end(arguments);
}

static void say_path(RtJsonRows *rows, const Shape *shape)
{
    char shown[EXCERPT_SIZE];
    if (shape->parent->parent)
        say_path(rows, shape->parent);
    if (shape->parent->type.kind == WEIR_ROW)
        say(rows, "%s%s", shape->parent->parent ? "." : "column ",
            rt_spell_excerpt(shape->name.begin, rt_span_size(shape->name), shown, sizeof shown));
}

static void describe(RtJsonRows *rows, const Shape *shape, const RtJson *json, RtOutcome outcome)
{
    char shown[EXCERPT_SIZE];
    char type[RT_SPELLING_MAX];
    rows->problem.message[0] = '\0';
    say_path(rows, shape);
    if (!json) {
        say(rows, shape->type.nullable
                      ? ": the field is missing, and 'json.fail-on-missing-field' is set"
                      : ": the field is missing, but it is NOT NULL");
        return;
    }
    rows->compact.size = 0;
    rt_json_write_parsed(&rows->compact, json);
    rt_spell_excerpt(rows->compact.bytes, rows->compact.size, shown, sizeof shown);
    rt_spell_type(&shape->type, type);
    if (outcome == RT_NULL)
        say(rows, ": the value is null, but it is NOT NULL");
    else if (outcome == RT_OVERFLOW)
        say(rows, ": %s is out of range for %s", shown, type);
    else
        say(rows, ": cannot read %s as %s", shown, type);
    bool is_time = shape->type.kind >= WEIR_DATE && shape->type.kind <= WEIR_TIMESTAMP_LTZ;
    if (is_time && json->kind == RT_JSON_NUMBER)
        say(rows,
            "; for milliseconds since 1970, declare it BIGINT and use TO_TIMESTAMP_LTZ(column, 3)");
    else if (is_time && json->kind == RT_JSON_STRING)
        say(rows,
            "; for another layout, declare it STRING and use TO_TIMESTAMP(column, 'pattern')");
}

/* ---- Values ---- */

static RtOutcome read_text(RtJsonRows *rows, const RtJson *json, weir_text *text)
{
    if (rt_json_is_scalar(json)) {
        *text = weir_text_of(json->text, json->size);
    } else {
        rows->compact.size = 0;
        rt_json_write_parsed(&rows->compact, json);
        *text = weir_text_of(rows->compact.bytes, (uint32_t)rows->compact.size);
    }
    return !rows->compact.failed && rt_arena_keep_text(&rows->values, text) ? RT_OK : RT_NO_MEMORY;
}

/* A number loses its fraction, as in Flink. */
static RtOutcome read_integer(const weir_type *type, const RtJson *number, void *value)
{
    RtOutcome outcome = rt_parse_value(type, RT_READ_AS_CAST, number->text, number->size, value);
    double real = 0;
    if (outcome != RT_BAD_TEXT || !rt_read_double(number->text, number->text + number->size, &real))
        return outcome;
    char digits[RT_SPELLING_MAX]; /* it has an exponent; cut short, it still overflows */
    snprintf(digits, sizeof digits, "%.0f", trunc(real));
    return rt_parse_value(type, RT_READ_AS_FIELD, digits, strlen(digits), value) ? RT_OVERFLOW
                                                                                 : RT_OK;
}

static RtOutcome read_scalar(const weir_type *type, const RtJson *json, void *value)
{
    if (json->kind == RT_JSON_NUMBER && type->kind >= WEIR_TINYINT && type->kind <= WEIR_BIGINT)
        return read_integer(type, json, value);
    RtOutcome outcome = rt_parse_value(type, RT_READ_AS_FIELD, json->text, json->size, value);
    if (type->kind != WEIR_BOOLEAN || outcome == RT_OK)
        return outcome;
    *(bool *)value = false; /* as in Flink, whatever is not "true" */
    return RT_OK;
}

static RtOutcome read_field(RtJsonRows *rows, Shape *shape, const RtJson *json, void *value);

static RtOutcome read_member(RtJsonRows *rows, RtBuilder *out, Shape *shape, const RtJson *json)
{
    RtValue value;
    RtOutcome outcome = read_field(rows, shape, json, &value);
    if (outcome > RT_NULL)
        return outcome;
    rt_build_value(out, &shape->type, outcome == RT_OK ? &value : NULL);
    return RT_OK;
}

static RtOutcome read_nested(RtJsonRows *rows, Shape *shape, const RtJson *json, weir_text *value)
{
    if (json->kind != (shape->type.kind == WEIR_ARRAY ? RT_JSON_ARRAY : RT_JSON_OBJECT))
        return RT_BAD_TEXT;
    uint32_t count = shape->type.member_count;
    RtOutcome outcome = RT_OK;
    RtBuilder out;
    rt_build_begin(&out, &rows->values);
    if (shape->type.kind == WEIR_ROW) {
        find_fields(shape, json);
        for (uint32_t i = 0; i < count && !outcome; i++)
            outcome = read_member(rows, &out, &shape->members[i], shape->members[i].found);
    } else { /* a map's keys and values come in turn, just as an object's do */
        uint32_t index = 0;
        for (const RtJson *item = json + 1; item < rt_json_after(json) && !outcome;
             item = rt_json_after(item))
            outcome = read_member(rows, &out, &shape->members[index++ % count], item);
    }
    return outcome ? outcome : rt_build_finish(&out, &shape->type, value);
}

static RtOutcome read_value(RtJsonRows *rows, Shape *shape, const RtJson *json, void *value)
{
    if (!json)
        return rows->options->fail_on_missing_field ? RT_BAD_TEXT : RT_NULL;
    if (json->kind == RT_JSON_NULL)
        return RT_NULL;
    if (shape->type.kind == WEIR_STRING)
        return read_text(rows, json, value);
    if (shape->type.kind == WEIR_BYTES && json->kind == RT_JSON_STRING)
        return rt_bytes_from_base64(&rows->values, value,
                                    (RtSpan){json->text, json->text + json->size});
    if (rt_type_is_nested(shape->type))
        return read_nested(rows, shape, json, value);
    return rt_json_is_scalar(json) ? read_scalar(&shape->type, json, value) : RT_BAD_TEXT;
}

/* Gives RT_OK, RT_NULL, RT_NO_MEMORY or RT_ALREADY_REPORTED. Under ignore-parse-errors, the
 * innermost value around a problem that can be NULL becomes so. */
static RtOutcome read_field(RtJsonRows *rows, Shape *shape, const RtJson *json, void *value)
{
    RtOutcome outcome = read_value(rows, shape, json, value);
    if (outcome == RT_OK || outcome == RT_NO_MEMORY || (outcome == RT_NULL && shape->type.nullable))
        return outcome;
    if (outcome != RT_ALREADY_REPORTED && !rows->bad_fields)
        describe(rows, shape, json, outcome);
    if (!rows->options->ignore_parse_errors || !shape->type.nullable)
        return RT_ALREADY_REPORTED;
    rows->bad_fields++;
    return RT_NULL;
}

/* ---- Rows ---- */

RtOutcome rt_json_rows_add(RtJsonRows *rows, const RtJson *object)
{
    Shape *row = rows->shape;
    rows->bad_fields = 0;
    find_fields(row, object);
    for (uint32_t i = 0; i < row->type.member_count; i++) {
        Shape *field = &row->members[i];
        weir_column column = rows->columns[i];
        if (!column.values && !field->found && rows->options->fail_on_missing_field) {
            describe(rows, field, NULL, RT_BAD_TEXT);
            return RT_BAD_TEXT;
        }
        if (!column.values)
            continue;
        void *value = (void *)rt_column_value(&column, field->type, rows->count);
        RtOutcome outcome = read_field(rows, field, field->found, value);
        if (outcome > RT_NULL)
            return outcome == RT_NO_MEMORY ? RT_NO_MEMORY : RT_BAD_TEXT;
        if (outcome == RT_NULL)
            memset(value, 0, rt_type_size(field->type));
        ((bool *)column.nulls)[rows->count] = outcome == RT_NULL;
    }
    rows->count++;
    return RT_OK;
}

static bool add_column(RtArena *arena, weir_type type, weir_column *column)
{
    enum { ALIGNMENT = _Alignof(weir_int128) };
    char *block =
        rt_arena_allocate(arena, RT_JSON_BATCH_ROWS * (1 + rt_type_size(type)) + ALIGNMENT);
    if (!block)
        return false;
    block += -(uintptr_t)block % ALIGNMENT;
    *column = (weir_column){block + RT_JSON_BATCH_ROWS, (bool *)block};
    return true;
}

bool rt_json_rows_open(RtJsonRows *rows, RtMemory *memory, const weir_table *table,
                       const RtJsonOptions *options)
{
    *rows = (RtJsonRows){options, .layout.memory = memory, .values.memory = memory,
                         .compact.memory = memory};
    rows->shape = rt_arena_allocate(&rows->layout, sizeof *rows->shape);
    rows->columns = rt_arena_allocate(&rows->layout, table->field_count * sizeof *rows->columns);
    if (!rows->shape || !rows->columns)
        return false;
    *rows->shape =
        (Shape){{WEIR_ROW, .member_count = table->field_count, .members = table->fields}};
    for (uint32_t i = 0; i < table->field_count; i++) {
        rows->columns[i] = (weir_column){0};
        if (!table->fields[i].unused &&
            !add_column(&rows->layout, table->fields[i].type, &rows->columns[i]))
            return false;
    }
    return add_members(&rows->layout, rows->shape);
}

void rt_json_rows_clear(RtJsonRows *rows)
{
    rows->count = 0;
    rt_arena_reset(&rows->values);
}

void rt_json_rows_close(RtJsonRows *rows)
{
    rt_arena_free(&rows->layout);
    rt_arena_free(&rows->values);
    rt_buffer_free(&rows->compact);
}
