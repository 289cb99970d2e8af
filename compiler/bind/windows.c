/* Gives rows their windows, and finds those again among the columns of later operators. */
#include "compiler/bind/window.h"

#include "compiler/bind/typing_rules.h"

/* ---- Expressions ---- */

static SqlType bound_type(const Window *window)
{
    return (SqlType){WEIR_TIMESTAMP, window->time.precision};
}

static const Expr *interval(Binder *b, const Window *window, int64_t ticks)
{
    SqlType type = {WEIR_INTERVAL, window->time.precision};
    return typed_integer(b->d, type, ticks, window->span);
}

static const Expr *moved(Binder *b, const Window *window, const Expr *time, const char *sign,
                         int64_t ticks)
{
    return typed_call(b->d, sign, window->span, OPERANDS(b->d, time, interval(b, window, ticks)),
                      window->span);
}

/* The last multiple of the size that is not after `time`. */
static const Expr *floored(Binder *b, const Window *window, const Expr *time)
{
    ExprList operands = OPERANDS(b->d, time, interval(b, window, window->shape.size),
                                 interval(b, window, window->shape.offset));
    return call_node(&(Call){b->d, &builtin_window_floor, .operands = operands, window->span},
                     bound_type(window));
}

static const Expr *as_type(Binder *b, const Expr *time, SqlType type)
{
    return type_equal(time->type, type) ? time : typed_cast(b->d, time, type, false, time->span);
}

static const Expr *part_value(Binder *b, const Plan *rows, WindowBounds bounds, WindowPart part)
{
    const Window *window = bounds.window;
    const RtWindow *shape = &window->shape;
    const Expr *end = read_column(b, rows, bounds.end, window->span);
    if (part == WINDOW_END)
        return end;
    if (part == WINDOW_TIME)
        return as_type(b, moved(b, window, end, "-", shape->grain), window->time);
    if (shape->kind == RT_SESSION)
        return read_column(b, rows, bounds.start, window->span);
    if (shape->kind == RT_CUMULATE)
        return floored(b, window, moved(b, window, end, "-", shape->step));
    return moved(b, window, end, "-", shape->size);
}

static const char *const part_names[] = {
    [WINDOW_START] = "window_start", [WINDOW_END] = "window_end", [WINDOW_TIME] = "window_time"};

int project_window_part(Binder *b, Plan *project, WindowBounds bounds, WindowPart part)
{
    int index =
        project_expr(b, project, part_names[part], part_value(b, project->input, bounds, part));
    Column *column = &project->columns.items[index];
    column->window = bounds.window;
    column->part = part;
    column->time = part == WINDOW_TIME ? bounds.window->clock : TIME_NONE;
    return index;
}

/* Processing time is read anew: the row may have waited since its table was read. In batch mode
 * Flink gives a NULL time no window, but a row that is lost in silence is worse than an error. */
int project_wall_clock(Binder *b, Plan *project, int column, const Window *window)
{
    const Expr *time = window->clock == TIME_PROCESSING
                           ? typed_call(b->d, "PROCTIME", window->span, (ExprList){0}, window->span)
                           : read_column(b, project->input, column, window->span);
    time = as_type(b, time, bound_type(window));
    const char *target = arena_printf(b->arena, "the time of its window, from column %s",
                                      project->input->columns.items[column].name);
    int index =
        project_expr(b, project, "$time", typed_assignment(b->d, time, bound_type(window), target));
    forget_time(&project->columns.items[index]);
    return index;
}

const Expr *window_closing_time(Binder *b, const Plan *rows, int end_column)
{
    const Window *window = rows->columns.items[end_column].window;
    if (window->clock == TIME_PROCESSING)
        return NULL;
    const Expr *end = read_column(b, rows, end_column, window->span);
    if (window->shape.kind == RT_SESSION) /* a row at its very end would extend it */
        end = moved(b, window, end, "+", 1);
    if (window->time.kind == WEIR_TIMESTAMP)
        return end;
    Call call = {b->d, &builtin_wall_clock_stays, .operands = OPERANDS(b->d, end), window->span};
    return call_node(&call, window->time);
}

/* ---- Labelling ---- */

static Plan *plan_tumbled(Binder *b, Timed timed, int width)
{
    const Window *window = timed.window;
    Plan *project = plan_first_columns(b, timed.rows, width, window->span);
    const Expr *time = read_column(b, timed.rows, timed.time_column, window->span);
    project_expr(b, project, part_names[WINDOW_END],
                 moved(b, window, floored(b, window, time), "+", window->shape.size));
    return project;
}

static Plan *plan_spread(Binder *b, Timed timed)
{
    Plan *plan = plan_over(b, PLAN_SPREAD, timed.rows, timed.window->span);
    plan->window = timed.window;
    plan->window_column = timed.time_column;
    PUSH(b->arena, plan->columns, (Column){part_names[WINDOW_END], bound_type(timed.window)});
    return plan;
}

Plan *plan_labelled(Binder *b, Timed timed, int width)
{
    const Window *window = timed.window;
    Plan *rows =
        window->shape.kind == RT_TUMBLE ? plan_tumbled(b, timed, width) : plan_spread(b, timed);
    WindowBounds bounds = {window, rows->columns.count - 2, rows->columns.count - 1};
    Plan *project = plan_first_columns(b, rows, width, window->span);
    for (WindowPart part = WINDOW_START; part <= WINDOW_TIME; part++)
        project_window_part(b, project, bounds, part);
    return project;
}

/* ---- Finding windows ---- */

/* An outer join may have left a row with no window. */
static bool is_part(Column column, WindowPart part)
{
    return column.window && column.part == part && !column.type.nullable;
}

bool are_window_bounds(const Plan *rows, int start, int end)
{
    const Column *columns = rows->columns.items;
    return is_part(columns[start], WINDOW_START) && is_part(columns[end], WINDOW_END) &&
           columns[start].window == columns[end].window;
}

WindowBounds find_window_bounds(const Plan *rows, IntList columns)
{
    FOR_EACH (end, columns)
        for (int i = 0; is_part(rows->columns.items[*end], WINDOW_END) && i < columns.count; i++)
            if (are_window_bounds(rows, columns.items[i], *end))
                return (WindowBounds){rows->columns.items[*end].window, columns.items[i], *end};
    return (WindowBounds){0};
}
