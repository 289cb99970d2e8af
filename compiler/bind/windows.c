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

static const char *const part_names[] = {[WINDOW_START] = "window_start",
                                         [WINDOW_END] = "window_end",
                                         [WINDOW_TIME] = "window_time",
                                         [WINDOW_ROW_TIME] = "$time"};

Column part_column(const Window *window, WindowPart part)
{
    bool is_time = part == WINDOW_TIME;
    return (Column){part_names[part], is_time ? window->time : bound_type(window),
                    is_time ? window->clock : TIME_NONE, .window = window, part};
}

static int project_as_part(Binder *b, Plan *project, const Expr *value, Column part)
{
    int index = project_expr(b, project, part.name, value);
    copy_time(&project->columns.items[index], &part);
    return index;
}

int project_window_part(Binder *b, Plan *project, WindowBounds bounds, WindowPart part)
{
    return project_as_part(b, project, part_value(b, project->input, bounds, part),
                           part_column(bounds.window, part));
}

/* Processing time is read anew: the row may have waited since its table was read. */
int project_wall_clock(Binder *b, Plan *project, const Expr *time, const Window *window)
{
    if (window->clock == TIME_PROCESSING)
        time = typed_call(b->d, "PROCTIME", time->span, (ExprList){0}, time->span);
    SqlType type = bound_type(window);
    time = typed_assignment(b->d, as_type(b, time, type), type, "the time of a window");
    return project_as_part(b, project, time, part_column(window, WINDOW_ROW_TIME));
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
    project_as_part(b, project, moved(b, window, floored(b, window, time), "+", window->shape.size),
                    part_column(window, WINDOW_END));
    return project;
}

Plan *plan_in_time(Binder *b, Timed timed)
{
    if (timed.window->clock != TIME_NONE)
        return timed.rows;
    SortKeyList keys = {0};
    PUSH(b->arena, keys, (SortKey){timed.time_column});
    Plan *plan = plan_ordered(b, timed.rows, keys, timed.window->span);
    plan->order.marks_time = true;
    return plan;
}

WindowBounds add_window_bounds(Binder *b, Plan *plan, Timed timed)
{
    const Window *window = timed.window;
    plan->window = window;
    plan->window_column = timed.time_column;
    plan->ttl = 0;
    if (window->shape.kind == RT_SESSION)
        PUSH(b->arena, plan->columns, part_column(window, WINDOW_START));
    PUSH(b->arena, plan->columns, part_column(window, WINDOW_END));
    return (WindowBounds){window, plan->columns.count - 2, plan->columns.count - 1};
}

/* A session may be of any length, so the watermark cannot wait for its rows' own times. */
static Plan *plan_sessions(Binder *b, Timed timed)
{
    Plan *plan = plan_over(b, PLAN_SESSION, plan_in_time(b, timed), timed.window->span);
    plan->group.keys = timed.partition;
    FOR_EACH (column, plan->columns)
        forget_time(column);
    return plan;
}

Plan *plan_labelled(Binder *b, Timed timed, int width)
{
    const Window *window = timed.window;
    WindowBounds bounds = {window, .end = width};
    Plan *rows;
    if (window->shape.kind == RT_TUMBLE) {
        rows = plan_tumbled(b, timed, width);
    } else {
        rows = window->shape.kind == RT_SESSION
                   ? plan_sessions(b, timed)
                   : plan_over(b, PLAN_SPREAD, timed.rows, window->span);
        bounds = add_window_bounds(b, rows, timed);
    }
    Plan *project = plan_first_columns(b, rows, width, window->span);
    for (WindowPart part = WINDOW_START; part <= WINDOW_TIME; part++)
        project_window_part(b, project, bounds, part);
    return project;
}

void close_with_window(Plan *plan, WindowBounds bounds)
{
    plan->ttl = 0;
    if (bounds.window->clock == TIME_NONE)
        return;
    plan->window = bounds.window;
    plan->window_column = bounds.end;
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
