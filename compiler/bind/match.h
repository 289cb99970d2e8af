/* What the files that bind MATCH_RECOGNIZE share. */
#pragma once

#include "compiler/bind/binder.h"

/* The call that encloses the columns being bound, and so decides which row they are read from. */
typedef struct {
    const AstExpr *call;
    Navigation move; /* but for its column */
    bool has_variable;
} Enclosure;

struct MatchScope {
    Match *match;
    Plan *below;        /* projects the input, and whatever else the clause needs of each row */
    int present_column; /* TRUE in every row; NOT_FOUND until it is needed */
    bool defining;
    Enclosure *enclosure;
};

/* pattern.c */

/* Fills in the pattern, its subsets and its variables, with no conditions yet. */
bool bind_pattern(Binder *b, const AstMatch *written, Match *match);

/* A variable or a subset, or NOT_FOUND. */
int find_variable(Binder *b, const Match *match, Word name, bool reports);

/* pattern_warnings.c */

/* Input that is sorted whole is not a stream: all of it is held anyway. */
void warn_if_endless(Binder *b, const Match *match, bool on_stream);

/* navigation.c */

/* Whether a function has a meaning only in DEFINE and MEASURES. */
bool is_match_function(const char *name);

/* Whether the name is that of the clause's input, or of any table or view in sight. */
bool names_table(const Scope *scope, const char *name);

/* The variable or subset before a column, or ANY_VARIABLE. Reports any other name. */
bool resolve_match_variable(const Scope *scope, WordList qualifiers, int *variable);

/* Whether FINAL stands before the call, and makes a difference. */
bool call_is_final(const Scope *scope, const AstExpr *call);

/* A column, with or without a variable before it. */
const Expr *bind_match_column(const Scope *scope, const AstExpr *name);

/* TRUE if the row that `move` leads to is there, and otherwise NULL. */
const Expr *row_is_present(Binder *b, MatchScope *clause, Navigation move, Span span);

const Expr *match_fact(Binder *b, MatchFact fact, SqlType type, Span span);

/* An aggregate or a match function. */
const Expr *bind_match_call(const Scope *scope, const AstExpr *call);

/* match_aggregates.c */

const Expr *bind_match_aggregate(const Scope *scope, const AstExpr *call);

/* outside_table.c */

/* Each reports that DEFINE or MEASURES reads another table, and shows the join to write. */
void refuse_outside_table(const Scope *scope, WordList path);
void refuse_match_subquery(const Scope *scope, const AstExpr *subquery);
