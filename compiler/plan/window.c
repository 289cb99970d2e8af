#include "compiler/plan/window.h"

#include "compiler/plan/explain.h"
#include "compiler/plan/traits.h"
#include "compiler/plan/types.h"

bool window_equal(const Window *a, const Window *b)
{
    return a == b || (a && b && a->clock == b->clock && type_equal(a->time, b->time) &&
                      !memcmp(&a->shape, &b->shape, sizeof a->shape));
}

static void print_seconds(Buffer *out, const char *before, int64_t ticks, const Window *window)
{
    buffer_printf(out, "%s%.15g s", before,
                  (double)ticks / (double)rt_ticks_per_second(window->time.precision));
}

static void explain_window(Buffer *out, const Window *window)
{
    static const char *const names[] = {[RT_TUMBLE] = "tumbling windows of ",
                                        [RT_HOP] = "hopping windows of ",
                                        [RT_CUMULATE] = "cumulating windows of up to ",
                                        [RT_SESSION] = "sessions with a gap of "};
    const RtWindow *shape = &window->shape;
    print_seconds(out, names[shape->kind], shape->size, window);
    if (shape->kind == RT_HOP || shape->kind == RT_CUMULATE)
        print_seconds(out, " every ", shape->step, window);
    if (shape->offset)
        print_seconds(out, ", offset by ", shape->offset, window);
}

static void time_reference(Plan *plan, References *r)
{
    r->column(r, &plan->window_column);
}

static bool same_time(const Plan *a, const Plan *b)
{
    return a->window_column == b->window_column;
}

/* ---- Spread ---- */

static void derive_spread(Arena *arena, const Plan *plan, Traits *traits)
{
    (void)arena;
    const RtWindow *shape = &plan->window->shape;
    double steps = (double)shape->size / (double)shape->step;
    traits->changes = plan->input->traits->changes;
    traits->rows *= shape->kind == RT_CUMULATE ? (steps + 1) / 2 : steps;
    traits->cost += traits->rows;
}

static void explain_spread(Buffer *out, const Plan *plan, const Node *node)
{
    (void)node;
    buffer_printf(out, "Spread each row over ");
    explain_window(out, plan->window);
    buffer_printf(out, "\n");
}

const Operator spread_operator = {"Spread",
                                  .passes_input = true,
                                  .keeps_order = true,
                                  .generated = true,
                                  .references = time_reference,
                                  .same = same_time,
                                  .ignores_arrival = always,
                                  .derive = derive_spread,
                                  .explain = explain_spread};
