/* Reads PATTERN as a sequence of distinct, quantified variables, and refuses any other shape. */
#include "compiler/bind/match.h"

static bool read_quantifier(Binder *b, const AstPattern *repeat, PatternVariable *variable)
{
    AstQuantifier written = repeat->quantifier;
    variable->least = 0;
    variable->most = UNBOUNDED;
    if (written.most.text &&
        !read_count(b, written.most, 1, MAX_REPETITIONS, "the most repetitions", &variable->most))
        return false;
    int limit = written.most.text ? variable->most : MAX_REPETITIONS;
    if (written.least.text &&
        !read_count(b, written.least, 0, limit, "the fewest repetitions", &variable->least))
        return false;
    /* {n}? has no choice to make, and ?? means what ? does. */
    variable->reluctant =
        written.reluctant && variable->least != variable->most && variable->most != 1;
    return true;
}

/* `whole` is the variable itself, or the repetition of it. */
static bool add_variable(Binder *b, Word name, const AstPattern *whole, Match *match)
{
    PatternVariable variable = {.name = name.text, .span = whole->span, .least = 1, .most = 1};
    if (whole->kind == PATTERN_REPEAT && !read_quantifier(b, whole, &variable))
        return false;
    if (find_exact_name(b, NAMES_OF(match->variables), name.text) != NOT_FOUND) {
        refuse_unsupported(b, name.span, "a variable that stands twice in a pattern");
        report_help(b->d, "give this %s another name, with the same condition", name.text);
        return false;
    }
    if (match->variables.count == MAX_PATTERN_VARIABLES) {
        report_error(b->d, name.span, "a pattern may have at most %d variables",
                     MAX_PATTERN_VARIABLES);
        return false;
    }
    PUSH(b->arena, match->variables, variable);
    return true;
}

static bool add_part(Binder *b, const AstPattern *part, Match *match)
{
    static const char *const unsupported[] = {
        [PATTERN_ALTERNATIVES] = "alternatives in a pattern",
        [PATTERN_PERMUTE] = "PERMUTE",
        [PATTERN_REPEAT] = "a quantifier on a group",
        [PATTERN_EXCLUDE] = "exclusions in a pattern",
        [PATTERN_START] = "anchors in a pattern",
        [PATTERN_END] = "anchors in a pattern",
    };
    if (!spend(b, 1))
        return false;
    if (part->kind == PATTERN_SEQUENCE) {
        FOR_EACH (inner, part->parts)
            if (!add_part(b, *inner, match))
                return false;
        return true;
    }
    const AstPattern *core = part->kind == PATTERN_REPEAT ? part->parts.items[0] : part;
    if (core->kind == PATTERN_VARIABLE)
        return add_variable(b, core->variable, part, match);
    refuse_unsupported(b, part->span, unsupported[part->kind]);
    return false;
}

bool bind_flat_pattern(Binder *b, const AstPattern *pattern, Match *match)
{
    match->pattern_span = pattern->span;
    if (!add_part(b, pattern, match))
        return false;
    int required = 0;
    int counted = 0;
    FOR_EACH (variable, match->variables) {
        required += variable->least;
        counted += larger(variable->least, variable->most);
    }
    if (!required) {
        report_error(b->d, pattern->span, "this pattern can produce an empty match");
        report_help(b->d, "make one variable take a row, as A+ does where A* does not");
        return false;
    }
    if (counted > MAX_REPETITIONS) {
        report_error(b->d, pattern->span, "a pattern's counts may add up to at most %d, not %d",
                     MAX_REPETITIONS, counted);
        return false;
    }
    return true;
}

static bool fits_every_row(const PatternVariable *variable)
{
    const Expr *condition = variable->condition;
    return !condition || (expr_is_value(condition) && condition->constant.integer);
}

static bool warn_if_blocked(Binder *b, const Match *match)
{
    const PatternVariable *blocker = NULL;
    FOR_EACH (variable, match->variables) {
        if (blocker && variable->least) {
            report_warning(b->d, blocker->span,
                           "this pattern can never match: %s is greedy and fits every row, so it "
                           "lets none past to %s",
                           blocker->name, variable->name);
            report_help(b->d, "make it reluctant, as in %s?, or give it a condition in DEFINE",
                        span_text(b->arena, b->d->source, blocker->span));
            return true;
        }
        if (!blocker && is_greedy(variable) && fits_every_row(variable))
            blocker = variable;
    }
    return false;
}

/* A loop in which an attempt can stay whatever rows come, or NULL. */
static const PatternVariable *find_endless_loop(const Match *match)
{
    bool awaits_a_row = false; /* a later variable needs one, and may never get it */
    for (int v = match->variables.count - 1; v >= 0; v--) {
        const PatternVariable *variable = &match->variables.items[v];
        if (variable->most == UNBOUNDED && fits_every_row(variable) &&
            (awaits_a_row || is_greedy(variable)))
            return variable;
        awaits_a_row |= variable->least && !fits_every_row(variable);
    }
    return NULL;
}

void warn_if_endless(Binder *b, const Match *match, bool on_stream)
{
    if (warn_if_blocked(b, match) || !on_stream || match->within)
        return;
    const PatternVariable *loop = find_endless_loop(match);
    if (!loop)
        return;
    report_warning(b->d, loop->span,
                   "this pattern's state has no bound: %s fits every row, so an attempt can stay "
                   "open for ever",
                   loop->name);
    report_help(b->d,
                "add WITHIN after the pattern, as in WITHIN INTERVAL '1' HOUR, or give %s a "
                "condition in DEFINE",
                loop->name);
}
