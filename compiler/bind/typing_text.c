/* The functions on text that are more than a call with a fixed signature. */
#include <strings.h>

#include "compiler/bind/typing_rules.h"
#include "runtime/values/text.h"

enum { LONGEST_FLATTENED = 64 };

/* a || b || c copies its parts once. */
const Expr *rule_concat(Call *call)
{
    const Expr *first = call->operands.items[0];
    if (first->kind == EXPR_CALL && first->builtin == call->builtin &&
        first->operands.count < LONGEST_FLATTENED) {
        ExprList parts = operand_list(call->d, first->operands.items, first->operands.count);
        for (int i = 1; i < call->operands.count; i++)
            PUSH(call->d->arena, parts, call->operands.items[i]);
        call->operands = parts;
    }
    return call_node(call, call->builtin->result);
}

/* A pattern whose only wildcard is a % at one end, or at both, needs no matcher. */
static const Expr *simpler_like(const Call *call)
{
    const Expr *text = call->operands.items[0];
    const Expr *pattern = call->operands.items[1];
    const char *bytes = weir_text_bytes(&pattern->constant.text);
    size_t size = pattern->constant.text.size;
    bool open_start = size > 0 && bytes[0] == '%';
    bytes += open_start;
    size -= open_start;
    bool open_end = size > 0 && bytes[size - 1] == '%';
    size -= open_end;
    if (memchr(bytes, '%', size) || memchr(bytes, '_', size))
        return NULL;

    Diagnostics *d = call->d;
    const Expr *part = typed_string(d, bytes, size, pattern->span);
    if (open_start && open_end)
        return typed_compare(d, COMPARE_GREATER, CALL_INSTEAD(call, "POSITION", part, text),
                             typed_integer(d, type_of_kind(WEIR_INT), 0, call->span), call->span);
    if (open_start || open_end)
        return CALL_INSTEAD(call, open_end ? "STARTSWITH" : "ENDSWITH", text, part);
    return typed_compare(d, COMPARE_EQUAL, text, part, call->span);
}

static bool has_valid_escapes(const Expr *pattern, const Expr *escape)
{
    bool matches = false;
    return !expr_is_value(pattern) || !expr_is_value(escape) ||
           rt_text_like(&matches, &(weir_text){0}, &pattern->constant.text,
                        &escape->constant.text) == RT_OK;
}

const Expr *rule_like(Call *call)
{
    const Expr *pattern = call->operands.items[1];
    bool has_escape = call->operands.count > 2;
    if (has_escape && !has_valid_escapes(pattern, call->operands.items[2])) {
        report_error(call->d, call->span, "this pattern and its ESCAPE do not fit each other");
        report_help(call->d, "an escape is one character, and stands before %%, _ or itself");
        return typed_poison(call->d, call->span);
    }
    const Expr *simpler = !has_escape && expr_is_value(pattern) ? simpler_like(call) : NULL;
    return simpler ? simpler : call_node(call, call->builtin->result);
}

const Expr *rule_trim(Call *call)
{
    static const struct {
        const char *side, *function;
    } sides[] = {{"BOTH", "BTRIM"}, {"LEADING", "LTRIM"}, {"TRAILING", "RTRIM"}};
    const Expr **operands = call->operands.items;
    for (int i = 0; expr_is_value(operands[0]) && i < COUNT_OF(sides); i++)
        if (strcasecmp(constant_string(call->d, operands[0]), sides[i].side) == 0)
            return CALL_INSTEAD(call, sides[i].function, operands[2], operands[1]);
    report_error(call->d, operands[0]->span, "expected BOTH, LEADING or TRAILING");
    report_help(call->d, "write %s", call->builtin->usage);
    return typed_poison(call->d, call->span);
}

const Expr *rule_overlay_all(Call *call)
{
    const Expr **operands = call->operands.items;
    return CALL_INSTEAD(call, "OVERLAY", operands[0], operands[1], operands[2],
                        CALL_INSTEAD(call, "CHAR_LENGTH", operands[1]));
}
