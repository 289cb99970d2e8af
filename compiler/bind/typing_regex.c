/* Regular expressions. One that is a constant is checked now. */
#include "compiler/bind/typing_rules.h"
#include "runtime/values/regex.h"
#include "runtime/values/regex_engine.h"

const Expr *checked_regex(Diagnostics *d, const Expr *pattern)
{
    char problem[RT_REGEX_PROBLEM_MAX];
    if (!expr_is_value(pattern) || rt_regex_check(rt_span_of(&pattern->constant.text), problem))
        return pattern;
    report_error(d, pattern->span, "cannot use this pattern: %s", problem);
    return typed_poison(d, pattern->span);
}

static const Expr *translated(const Call *call)
{
    Diagnostics *d = call->d;
    const Expr *pattern = call->operands.items[1];
    const Expr *escape =
        call->operands.count > 2 ? call->operands.items[2] : typed_string(d, "", 0, call->span);
    if (!expr_is_value(pattern) || !expr_is_value(escape))
        return call_to(call, &builtin_similar_pattern, OPERANDS(d, pattern, escape));
    weir_text regex;
    if (rt_similar_pattern(arena_blocks(d->arena), &regex, &pattern->constant.text,
                           &escape->constant.text) == RT_OK)
        return typed_string(d, weir_text_bytes(&regex), regex.size, pattern->span);
    report_error(d, call->span, "this pattern and its ESCAPE do not fit each other");
    report_help(d, "an escape is one character, and stands before another");
    return typed_poison(d, call->span);
}

const Expr *rule_similar(Call *call)
{
    return CALL_INSTEAD(call, "REGEXP", call->operands.items[0], translated(call));
}
