/* The two sinks for trying a query out: print and blackhole. */
#include "runtime/connectors/connector.h"

static bool check_sink(const weir_table *table, RtTableUse use, const char *const *known_keys,
                       RtOptionProblem *problem)
{
    int option = rt_option_find(table, "connector");
    if (use == RT_TABLE_READ)
        return rt_refuse_value(problem, option, "a '%s' table can be written but not read",
                               table->options[option].value);
    return rt_option_check_keys(table, &(RtOptionKeys){.prefix = "", .known = known_keys}, problem);
}

static bool check_print(const weir_table *table, RtTableUse use, RtOptionProblem *problem)
{
    static const char *const keys[] = {"connector", "print-identifier", "standard-error",
                                       "sink.parallelism", NULL};
    bool standard_error = false;
    return check_sink(table, use, keys, problem) &&
           rt_option_boolean(table, "standard-error", &standard_error, problem);
}

static bool check_blackhole(const weir_table *table, RtTableUse use, RtOptionProblem *problem)
{
    static const char *const keys[] = {"connector", NULL};
    return check_sink(table, use, keys, problem);
}

const RtConnector rt_print_connector = {.name = "print", .check = check_print};
const RtConnector rt_blackhole_connector = {.name = "blackhole", .check = check_blackhole};
