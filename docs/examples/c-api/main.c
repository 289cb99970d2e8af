#include <stdio.h>

#include "alerts.h"

static bool print_alerts(void *user, const alerts_result_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(user, "%.*s spent %.2f\n", (int)rows[i].card.size, weir_text_bytes(&rows[i].card),
                rows[i].amount);
    return true;
}

int main(void)
{
    alerts_payments_row payments[] = {
        {.card = weir_text_of("4417", 4), .amount = 0.5, .ts = 1000},
        {.card = weir_text_of("9034", 4), .amount = 700, .ts = 2000},
        {.card = weir_text_of("4417", 4), .amount = 900, .ts = 3000},
    };
    weir_query *query;
    if (alerts_open(&(weir_options){.user = stdout}, &query) ||
        alerts_on_result(query, print_alerts) || alerts_push_payments(query, payments, 3) ||
        weir_finish(query)) {
        fprintf(stderr, "%s\n", weir_message(query));
        weir_close(query);
        return 1;
    }
    weir_close(query);
    return 0;
}
