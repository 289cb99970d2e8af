/* Statements and queries: the plans that they become, and why they are refused. */
#include "tests/unit/script.h"

#define CSV "WITH ('connector' = 'filesystem', 'path' = 'x.csv', 'format' = 'csv')"

static const char tables[] = "CREATE TABLE ticks (sym STRING, px INT, ts TIMESTAMP(3), "
                             "WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) " CSV ";\n"
                             "CREATE TABLE file (sym STRING, px INT NOT NULL, day DATE) " CSV ";\n"
                             "CREATE TABLE live (px INT, pt AS PROCTIME());\n";

static void print_operators(Buffer *out, const Plan *plan)
{
    static const char *const kinds[] = {
        [PLAN_SCAN] = "scan",     [PLAN_VALUES] = "values",   [PLAN_WATERMARK] = "watermark",
        [PLAN_FILTER] = "filter", [PLAN_PROJECT] = "project", [PLAN_ORDER] = "order",
        [PLAN_MATCH] = "match",   [PLAN_SINK] = "sink"};
    if (plan->input)
        print_operators(out, plan->input);
    bool sorts = plan->kind == PLAN_ORDER && !plan->order.by_watermark;
    buffer_printf(out, "%s ", sorts ? "sort" : kinds[plan->kind]);
}

/* The operators from the source on, then the result's names: @ marks event time, ~ the clock. */
static const char *outline(Arena *arena, const Plan *sink)
{
    static const char *const roles[] = {
        [TIME_NONE] = "", [TIME_EVENT] = "@", [TIME_PROCESSING] = "~"};
    Buffer out = {.arena = arena};
    print_operators(&out, sink->input);
    buffer_printf(&out, ":");
    for (int i = 0; i < sink->columns.count; i++)
        buffer_printf(&out, " %s%s", roles[sink->columns.items[i].time],
                      sink->table.fields[i].name);
    return buffer_text(&out);
}

static const Plan *last_plan(Script **script, const char *text)
{
    Arena arena = {0};
    *script = script_open(arena_printf(&arena, "%s%s", tables, text));
    arena_free(&arena);
    StatementList statements = bind_script(&(*script)->d, (OuterSettings){0});
    assert_no_report(*script);
    return statements.items[statements.count - 1].sinks.items[0];
}

static const Plan *find_operator(const Plan *plan, PlanKind kind)
{
    while (plan->kind != kind)
        plan = plan->input;
    return plan;
}

static void queries_take_their_shapes(void **state)
{
    (void)state;
    static const char *const shapes[][2] = {
        {"SELECT PX, px + 1, t.*, ts + INTERVAL '1' DAY AS later FROM Ticks t WHERE px > 0",
         "scan watermark filter project : px EXPR$1 sym px0 @ts later"},
        {"SELECT *, NOW() AS n FROM live", "scan project project : px ~pt n"},
        {"SELECT NULL, 1 AS a, 2 AS a", "values project : EXPR$0 a a0"},
        {"SELECT b FROM (VALUES (1, 'x'), (2.5, NULL)) AS v (a, b)", "values project project : b"},
        {"SELECT px FROM ticks ORDER BY ts", "scan watermark project order project : px"},
        {"SELECT px AS p FROM file ORDER BY 1 DESC, p", "scan project sort : p"},
        {"SELECT * FROM live ORDER BY pt", "scan project project : px ~pt"},
        {"CREATE VIEW v (t) AS SELECT ts FROM ticks; SET execution.runtime-mode = batch;"
         "SELECT * FROM v ORDER BY t DESC",
         "scan project project project sort : t"},
        {"SET 'execution.runtime-mode' = 'batch'; RESET; SELECT ts FROM ticks",
         "scan watermark project : @ts"},
        {"WITH file AS (SELECT day FROM file), b AS (SELECT * FROM file) SELECT * FROM b",
         "scan project project project : day"},
        {"CREATE TEMPORARY TABLE live (a INT); SELECT * FROM live", "scan project : a"},
        {"CREATE TEMPORARY TABLE live (a INT); DROP TEMPORARY TABLE live; DROP VIEW IF EXISTS v;"
         "CREATE TABLE IF NOT EXISTS live (b INT); SELECT * FROM default_database.live",
         "scan project project : px ~pt"},
        {"CREATE TABLE t (twice AS px * 2) LIKE ticks (EXCLUDING WATERMARKS); SELECT * FROM t",
         "scan project project : sym px ts twice"},
        {"CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS FLOOR(ts TO HOUR)); SELECT * FROM t",
         "scan project watermark project project : @ts"},
        {"INSERT INTO file (px, day) VALUES (1, NULL)", "values project : sym px day"},
        {"CREATE TABLE t WITH ('connector' = 'print') AS SELECT ts, px + 1 AS p FROM ticks",
         "scan watermark project project : ts p"},
        {"SELECT * FROM ticks MATCH_RECOGNIZE (PARTITION BY sym ORDER BY ts MEASURES A.ts AS a, "
         "MATCH_ROWTIME() AS t, MATCH_PROCTIME() AS p PATTERN (A))",
         "scan watermark order match project : sym a @t ~p"},
        {"SELECT * FROM file MATCH_RECOGNIZE (PARTITION BY px % 2 ORDER BY day MEASURES "
         "MATCH_ROWTIME() AS t PATTERN (A) WITHIN INTERVAL '2' DAY)",
         "scan project sort match project : EXPR$0 t"},
        {"SELECT * FROM live MATCH_RECOGNIZE (ORDER BY pt MEASURES COUNT(*) AS n PATTERN (A))",
         "scan project match project : n"},
    };
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        Script *script = NULL;
        const Plan *plan = last_plan(&script, shapes[i][0]);
        assert_string_equal(outline(&script->arena, plan), shapes[i][1]);
        script_close(script);
    }
}

static void delays_and_limits_are_in_ticks(void **state)
{
    (void)state;
    Script *script = NULL;
    const Plan *plan = last_plan(
        &script, "CREATE TABLE t (ts TIMESTAMP(6), WATERMARK FOR ts AS ts - INTERVAL '1.5' SECOND);"
                 "SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES MATCH_ROWTIME(ts) AS fine, "
                 "MATCH_ROWTIME() AS coarse PATTERN (A) WITHIN INTERVAL '1' MINUTE)");
    assert_int_equal(find_operator(plan, PLAN_WATERMARK)->watermark.delay, 1500000);
    assert_int_equal(find_operator(plan, PLAN_MATCH)->match->within, 60000000);
    assert_non_null(strstr(outline(&script->arena, plan), ": @fine coarse"));
    script_close(script);
}

static void a_hint_overrides_an_option(void **state)
{
    (void)state;
    Script *script = NULL;
    const Plan *plan = last_plan(&script, "SELECT * FROM file /*+ OPTIONS('path' = 'y.csv') */");
    weir_table table = find_operator(plan, PLAN_SCAN)->table;
    assert_int_equal(table.option_count, 3);
    assert_string_equal(table.options[1].value, "y.csv");
    script_close(script);
}

static void assert_navigation(const Expr *expr, Navigation expected)
{
    assert_int_equal(expr->kind, EXPR_NAVIGATION);
    assert_true(expr->type.nullable);
    assert_int_equal(expr->navigation.variable, expected.variable);
    assert_int_equal(expr->navigation.from_first, expected.from_first);
    assert_int_equal(expr->navigation.offset, expected.offset);
    assert_int_equal(expr->navigation.step, expected.step);
    assert_int_equal(expr->navigation.column, expected.column);
}

static void columns_become_navigations(void **state)
{
    (void)state;
    Script *script = NULL;
    const Plan *plan = last_plan(
        &script, "SELECT * FROM file MATCH_RECOGNIZE (ORDER BY sym MEASURES px AS m0, b.px AS m1, "
                 "PREV(FIRST(B.px, 1), 2) AS m2, NEXT(COALESCE(A.px, 0)) AS m3, COUNT(B.*) AS m4 "
                 "AFTER MATCH SKIP TO B PATTERN ((A) B{2,}? C?\?))");
    const Match *match = find_operator(plan, PLAN_MATCH)->match;
    const Expr **measures = match->measures.items;
    assert_navigation(measures[0], (Navigation){ANY_VARIABLE, .column = 1});
    assert_navigation(measures[1], (Navigation){1, .column = 1});
    assert_navigation(measures[2], (Navigation){1, true, .offset = 1, .step = -2, .column = 1});
    assert_int_equal(measures[3]->kind, EXPR_CASE);
    assert_navigation(measures[3]->operands.items[0], (Navigation){0, .step = 1, .column = 3});
    assert_int_equal(measures[4]->aggregate.variable, 1);

    const PatternVariable *b = &match->variables.items[1];
    const PatternVariable *c = &match->variables.items[2];
    assert_true(b->quantifier.least == 2 && b->quantifier.most == UNBOUNDED &&
                b->quantifier.reluctant);
    assert_true(c->quantifier.least == 0 && c->quantifier.most == 1 && !is_greedy(c->quantifier));
    assert_true(match->skip == SKIP_TO_LAST && match->skip_variable == 1);
    script_close(script);
}

static void wrong_statements_are_refused(void **state)
{
    (void)state;
    static const Refusal refusals[] = {
        {"SET «'pipeline.nam'» = 'x'", "did you mean 'pipeline.name'?"},
        {"SET «'sql.state-ttl'» = '1 h'", "did you mean 'table.exec.state.ttl'?"},
        {"SET 'execution.runtime-mode' = «'bach'»", "did you mean batch?"},
        {"SET 'table.local-time-zone' = «'Asia/Tokio'»", "no time zone 'Asia/Tokio'"},
        {"SET 'table.local-time-zone' = «'/etc/localtime'»", "no time zone"},
        {"SELECT CONVERT_TZ('', «UPPER('utc')», 'UTC')", "not a constant"},
        {"SET 'execution.runtime-mode' = 'batch'; SELECT * FROM «live»", "input that ends"},
        {"CREATE TABLE «file» (a INT)", "already exists"},
        {"CREATE TABLE t (a INT, «a» INT)", "two columns named a"},
        {"CREATE TABLE t (a «STRNG»); SELECT a FROM t", "did you mean STRING?"},
        {"CREATE TABLE t (a DECIMAL(5, «6»))", "from 0 to 5"},
        {"CREATE TABLE t (a TIMESTAMP(«99999999999999999999»))", "from 0 to 9"},
        {"CREATE TABLE t (a INT, b AS a, c AS «b»)", "unknown column b"},
        {"CREATE TABLE t (a INT, «PRIMARY KEY (a)»)", "NOT ENFORCED"},
        {"CREATE TABLE t (a INT, WATERMARK FOR «a» AS a)", "TO_TIMESTAMP_LTZ(a, 3)"},
        {"CREATE TABLE t (a TIMESTAMP, WATERMARK FOR a AS «1»)", "must be a timestamp"},
        {"CREATE TABLE t (WATERMARK FOR «ts» AS ts) LIKE ticks", "EXCLUDING WATERMARKS"},
        {"CREATE TABLE t (a INT) WITH ('connector' = «'filesytem'»)", "did you mean 'filesystem'?"},
        {"SELECT * FROM file /*+ OPTIONS(«'pth'» = 'y') */", "did you mean 'path'?"},
        {"SELECT * FROM file /*+ OPTIONS(«'delimeter'» = ';') */", "'csv.field-delimiter'?"},
        {"SELECT * FROM file /*+ OPTIONS(«'csv.delimeter'» = ';') */", "'csv.field-delimiter'?"},
        {"SELECT * FROM file /*+ OPTIONS(«'header'» = 'true') */", "'csv.header'?"},
        {"SET «'time-zone'» = 'UTC'", "'table.local-time-zone'?"},
        {"DROP VIEW «file»", "write DROP TABLE"},
        {"CREATE TEMPORARY VIEW file AS SELECT * FROM «file»; SELECT * FROM file", "reads itself"},
        {"INSERT INTO «file» SELECT 1", "fills 3 columns of file, but its query gives 1"},
        {"INSERT INTO «file» (sym) VALUES ('a')", "cannot be left out"},
        {"INSERT INTO file (px, «px») VALUES (1, 2)", "named twice"},
        {"INSERT INTO file (px) SELECT «sym» FROM ticks", "column px of table file is INT"},
    };
    assert_refused(tables, refusals, COUNT_OF(refusals));
}

static void wrong_queries_are_refused(void **state)
{
    (void)state;
    static const Refusal refusals[] = {
        {"SELECT * FROM «tiks»", "did you mean ticks?"},
        {"SELECT «syn» FROM ticks", "did you mean sym?"},
        {"SELECT «ticks».px FROM ticks t", "unknown table ticks"},
        {"SELECT «ab» FROM (SELECT 1 AS Ab, 2 AS aB)", "write Ab or aB"},
        {"SELECT «a» FROM (SELECT 1 AS a, 2 AS a)", "ambiguous"},
        {"SELECT «*»", "needs a FROM"},
        {"SELECT * FROM file AS «f» (a)", "names 1 columns, but there are 3"},
        {"WITH unused AS (SELECT «nothing») SELECT 1", "unknown column"},
        {"VALUES (1, 2), «(3)»", "the first has 2"},
        {"SELECT px FROM ticks WHERE «SUM(px)» > 1", "aggregate cannot stand in WHERE"},
        {"SELECT «LAST»(px) FROM ticks", "only in DEFINE or MEASURES"},
        {"SELECT px FROM ticks ORDER BY «px»", "must start with a time attribute"},
        {"SELECT px FROM ticks ORDER BY «ts» DESC", "ascending"},
        {"SELECT px FROM live ORDER BY pt, «px»", "no key can follow"},
        {"SELECT px FROM file ORDER BY «2»", "from 1 to 1"},
        {"SELECT «px» FROM ticks GROUP BY sym", "neither in GROUP BY nor in an aggregate"},
        {"SELECT MAX(«SUM(px)») FROM ticks", "cannot stand in another aggregate"},
        {"SELECT GROUPING(«px») FROM ticks GROUP BY sym", "only keys of the GROUP BY"},
        {"SELECT sym FROM ticks GROUP BY «2»", "a column's position"},
        {"SELECT DISTINCT sym FROM file ORDER BY «px»", "only what is selected"},

        {"SELECT 1 EXCEPT «SELECT 2, 3»", "has 2 columns, but the first has 1"},

    };
    assert_refused(tables, refusals, COUNT_OF(refusals));
}

#define MATCH(clauses) "SELECT * FROM ticks MATCH_RECOGNIZE (ORDER BY ts " clauses ")"
#define MEASURE(expr) MATCH("MEASURES " expr " AS m PATTERN (A B)")
#define PATTERN(rest) MATCH("MEASURES 1 AS m PATTERN " rest)

static void wrong_patterns_are_refused(void **state)
{
    (void)state;
    static const Refusal refusals[] = {
        {"SELECT * FROM ticks «MATCH_RECOGNIZE» (MEASURES 1 AS m PATTERN (A))",
         "needs an ORDER BY"},
        {"SELECT * FROM file MATCH_RECOGNIZE (ORDER BY day DESC MEASURES 1 AS m PATTERN (A) "
         "WITHIN «INTERVAL '1' DAY»)",
         "ascending timestamp or DATE"},
        {MATCH("MEASURES 1 AS m, 2 AS «m» PATTERN (A)"), "two result columns"},
        {MATCH("MEASURES 1 AS m AFTER MATCH SKIP TO «Z» PATTERN (A)"), "unknown pattern variable"},
        {MATCH("MEASURES 1 AS «px» ALL ROWS PER MATCH PATTERN (A)"), "two result columns"},
        {MEASURE("SUM(A.px + «B.px»)"), "only one pattern variable"},
        {MEASURE("LAST(A.px + «px»)"), "only one pattern variable"},
        {MATCH("MEASURES 1 AS m AFTER MATCH SKIP TO LAST «ROW» PATTERN (A)"), "SKIP PAST LAST ROW"},
        {MEASURE("«LAG»(px)"), "did you mean PREV?"},
        {MEASURE("CAST(px AS «DATETIME»)"), "TIMESTAMP(3)"},
        {MEASURE("«Z».px"), "unknown pattern variable Z"},
        {MEASURE("LAST(«PREV(px)»)"), "cannot stand inside LAST"},
        {MEASURE("MAX(«SUM(px)»)"), "cannot stand inside MAX"},
        {MEASURE("PREV(px, «-1»)"), "from 0 to 1000"},
        {MEASURE("LAST(px, «px»)"), "from 0 to 1000"},
        {MEASURE("LAST(«1»)"), "needs a column"},
        {MEASURE("«MATCH_ROWTIME(px)»"), "the timestamp that ORDER BY starts with"},
        {PATTERN("(«A? B*?»)"), "empty match"},
        {PATTERN("(A{«3»,2})"), "from 0 to 2"},
        {PATTERN("(A B{«0»})"), "from 1 to 10000"},
        {PATTERN("(«A{6000} B{1,6000}»)"), "add up to at most 10000"},
        {PATTERN("(A) SUBSET «A» = (A)"), "already names"},
        {PATTERN("(A) SUBSET U = (A) DEFINE «U» AS TRUE"), "is a subset"},
        {PATTERN("(A) WITHIN «INTERVAL '1' MONTH»"), "constant interval"},
        {PATTERN("(A) WITHIN «INTERVAL '0' SECOND»"), "above zero"},
        {PATTERN("(A) DEFINE «B» AS TRUE"), "unknown pattern variable B"},
        {PATTERN("(A) DEFINE A AS TRUE, «A» AS TRUE"), "defined twice"},
        {PATTERN("(A) DEFINE A AS «px»"), "needs a BOOLEAN"},
        {PATTERN("(A) DEFINE A AS «file».px > 1"), "cannot name table file"},
        {PATTERN("(A) DEFINE A AS «FINAL COUNT(*)» > 1"), "FINAL cannot stand in DEFINE"},
        {PATTERN("(A) DEFINE A AS «MATCH_ROWTIME()» > ts"), "only in MEASURES"},
    };
    assert_refused(tables, refusals, COUNT_OF(refusals));
}

static void an_endless_pattern_is_warned_of_once(void **state)
{
    (void)state;
    static const Refusal warnings[] = {
        {PATTERN("(A «X+» B)"), "as in X+?"},
        {PATTERN("(A «X*?» B) DEFINE B AS px > 0"), "no bound"},
        {PATTERN("(A «X{2,}?» Y? B C) DEFINE X AS TRUE, B AS px > 0"), "add WITHIN"},
        {PATTERN("(A «X+» B?) DEFINE A AS px > 0"), "no bound"},
    };
    for (int i = 0; i < COUNT_OF(warnings); i++) {
        Arena arena = {0};
        Script *script = script_open(arena_printf(&arena, "%sCREATE VIEW v AS %s; SELECT * FROM v",
                                                  tables, warnings[i].text));
        assert_int_equal(bind_script(&script->d, (OuterSettings){0}).count, 1);
        assert_one_report(script, script->d.warnings_shown, warnings[i].words);
        script_close(script);
        arena_free(&arena);
    }
}

static void an_ordinary_pattern_is_not_warned_of(void **state)
{
    (void)state;
    static const char *const queries[] = {
        PATTERN("(A X+? B Y{2} C Z{1,9} D?)"),
        PATTERN("(S D+ U+) DEFINE D AS px < PREV(px), U AS px > PREV(px)"),
        PATTERN("(F{3,} S) DEFINE F AS px = 0"),
        PATTERN("(A X*? B) WITHIN INTERVAL '1' HOUR DEFINE B AS px > 0"),
        PATTERN("(A X{0,50}? B) DEFINE B AS px > 0"),
        ("SELECT * FROM file MATCH_RECOGNIZE (ORDER BY day MEASURES 1 AS m "
         "PATTERN (A X*? B) DEFINE B AS px > 0)"),
    };
    for (int i = 0; i < COUNT_OF(queries); i++) {
        Script *script = NULL;
        last_plan(&script, queries[i]);
        script_close(script);
    }
}

static void given_settings_come_first_and_have_no_place(void **state)
{
    (void)state;
    weir_option option = {"paralelism.default", "1"};
    Script *script = script_open("SELECT 1");
    bind_script(&script->d, (OuterSettings){.given = {&option, 1, 1}});
    assert_one_report(script, script->d.errors_shown, "t.sql: error: unknown setting");
    script_close(script);
}

static void long_flat_expressions_are_bound(void **state)
{
    (void)state;
    Arena arena = {0};
    Script *script = NULL;
    const char *chain =
        repeated(&arena, "SELECT 1 FROM file WHERE ", "px = 1 OR ", 5000, "px = 2", "");
    const Expr *predicate = find_operator(last_plan(&script, chain), PLAN_FILTER)->predicate;
    assert_int_equal(predicate->operands.count, 5001);
    script_close(script);

    last_plan(&script, repeated(&arena, "SELECT px IN (", "7, ", 20000, "8) FROM file", ""));
    script_close(script);
    arena_free(&arena);
}

static void growth_is_limited(void **state)
{
    (void)state;
    Arena arena = {0};
    Buffer views = {.arena = &arena};
    Buffer common = {.arena = &arena};
    buffer_printf(&views, "CREATE VIEW v0 AS SELECT 1 AS a;");
    buffer_printf(&common, "WITH v0 AS (SELECT 1 AS a)");
    for (int i = 0; i < 1500; i++) {
        buffer_printf(&views, "CREATE VIEW v%d AS SELECT a FROM v%d;", i + 1, i);
        buffer_printf(&common, ", v%d AS (SELECT a FROM v%d)", i + 1, i);
    }
    buffer_printf(&common, " SELECT 1");
    const Refusal refusals[] = {
        {views.bytes, "nested more than 200 deep"},
        {common.bytes, "more than 1000 operators"},
        {repeated(&arena, "", "SELECT * FROM (", 210, "SELECT 1", ")"),
         "nested more than 200 deep"},
        {repeated(&arena, "SELECT ", "1, ", 1000, "1", ""), "more than 1000 columns"},
        {repeated(&arena, "SELECT ", "'a' || ", 50000, "'a'", ""), "nested more than 500 deep"},
        {repeated(&arena, "SELECT ", "CASE ", 60, "1", " WHEN 1 THEN 1 WHEN 2 THEN 2 END"),
         "terms"},
    };
    assert_refused("", refusals, COUNT_OF(refusals));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_take_their_shapes),
        cmocka_unit_test(delays_and_limits_are_in_ticks),
        cmocka_unit_test(a_hint_overrides_an_option),
        cmocka_unit_test(columns_become_navigations),
        cmocka_unit_test(wrong_statements_are_refused),
        cmocka_unit_test(wrong_queries_are_refused),
        cmocka_unit_test(wrong_patterns_are_refused),
        cmocka_unit_test(an_endless_pattern_is_warned_of_once),
        cmocka_unit_test(an_ordinary_pattern_is_not_warned_of),
        cmocka_unit_test(given_settings_come_first_and_have_no_place),
        cmocka_unit_test(long_flat_expressions_are_bound),
        cmocka_unit_test(growth_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
