/* Feeds tokens to the grammar, and decides for each free keyword whether it is a name. */
#include "compiler/syntax/parse.h"

#include "compiler/syntax/tokens.h"

/* Only the second token after RUNNING or FINAL tells it from a name, which is one more than the
 * grammar sees. */
static bool stands_before_call(TokenList tokens, int index)
{
    if (index + 2 >= tokens.count || tokens.items[index + 2].kind != TOKEN_OPEN)
        return false;
    TokenKind function = tokens.items[index + 1].kind;
    return function == TOKEN_NAME || function == TOKEN_FIRST || function == TOKEN_LAST;
}

/* After a comparison, ALL, ANY and SOME are names unless a bracket follows. */
static bool is_compared_name(TokenList tokens, int index)
{
    TokenKind kind = tokens.items[index].kind;
    if (kind != TOKEN_ALL && kind != TOKEN_ANY && kind != TOKEN_SOME)
        return false;
    TokenKind before = index ? tokens.items[index - 1].kind : kind;
    return before >= TOKEN_EQUAL && before <= TOKEN_GREATER_EQUAL &&
           (index + 1 == tokens.count || tokens.items[index + 1].kind != TOKEN_OPEN);
}

static TokenKind kind_in_context(sql_pstate *parser, TokenList tokens, int index)
{
    TokenKind kind = tokens.items[index].kind;
    if (!is_free_keyword(kind) || tokens.items[index].never_name)
        return kind;
    if ((kind == TOKEN_RUNNING || kind == TOKEN_FINAL) && !stands_before_call(tokens, index))
        return TOKEN_NAME;
    if (is_compared_name(tokens, index))
        return TOKEN_NAME;
    /* In ROW<a ARRAY<INT>>, this is no suffix as in INT ARRAY. */
    if (kind == TOKEN_ARRAY && index + 1 < tokens.count &&
        tokens.items[index + 1].kind == TOKEN_LESS)
        return TOKEN_NAME;
    return parser_expects(parser, kind) ? kind : TOKEN_NAME;
}

Parse parse_tokens(Arena *arena, TokenList tokens)
{
    Parse parse = {0};
    sql_pstate *parser = sql_pstate_new();
    parse.too_deep = !parser;
    for (; parser && parse.taken < tokens.count; parse.taken++) {
        SQL_STYPE value = {.word = tokens.items[parse.taken].word};
        TokenKind kind = kind_in_context(parser, tokens, parse.taken);
        int status = sql_push_parse(parser, kind, &value, &value.word.span, arena, &parse);
        if (status != YYPUSH_MORE && status != 0)
            break;
    }
    sql_pstate_delete(parser);
    return parse;
}

static bool check_source(Diagnostics *d)
{
    if (d->source->size > (size_t)MAX_SCRIPT_MEBIBYTES << 20) {
        report_error(d, (Span){0}, "the script is larger than %d MiB", MAX_SCRIPT_MEBIBYTES);
        return false;
    }
    uint32_t size = (uint32_t)strlen(d->source->text);
    if (size < d->source->size) {
        report_error(d, (Span){size, size + 1}, "the script holds a zero byte");
        report_help(d, "save the script as UTF-8");
        return false;
    }
    return true;
}

AstStatementList parse_script(Diagnostics *diagnostics)
{
    if (!check_source(diagnostics))
        return (AstStatementList){0};
    int errors = diagnostics->errors;
    TokenList tokens = scan_script(diagnostics);
    if (diagnostics->errors > errors)
        return (AstStatementList){0};
    Parse parse = parse_tokens(diagnostics->arena, tokens);
    if (parse.taken == tokens.count)
        return parse.statements;
    report_syntax_error(diagnostics, tokens, &parse);
    return (AstStatementList){0};
}
