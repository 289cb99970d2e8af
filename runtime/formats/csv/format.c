/* CSV behind the interface that all formats share. */
#include "runtime/formats/format.h"

#include "runtime/formats/csv/dialect.h"

static bool check(const weir_table *table, RtOptionProblem *problem)
{
    RtCsvDialect dialect;
    return rt_csv_read_dialect(table, &dialect, problem);
}

const RtFormat rt_csv_format = {.name = "csv", .option_prefix = "csv.", .check = check};
