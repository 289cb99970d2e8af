/* Feeds ticks to the query in rule.sql, and prints an order for each result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rule.h"

typedef struct {
    const char *symbol;
    double least_dip;
} Limit;

/* What the query's callbacks and functions are given as `user`. */
typedef struct {
    const Limit *limits; /* up to one with no symbol */
    int orders;
} Desk;

static const struct {
    int64_t millis;
    const char *symbol;
    double price;
} market[] = {
    {1000, "ACME", 100.0}, {1100, "BOLT", 50.0}, {1200, "ACME", 99.0}, {1300, "BOLT", 49.0},
    {1400, "ACME", 97.0},  {1500, "BOLT", 49.5}, {1600, "ACME", 98.0}, {1700, "BOLT", 52.0},
    {1800, "BOLT", 46.0},  {1900, "BOLT", 47.0},
};

/* Called from SQL. A symbol with no limit gets NULL, and so is never bought. */
double least_dip(weir_call *call, const weir_text *symbol)
{
    const Desk *desk = call->user;
    for (const Limit *limit = desk->limits; limit->symbol; limit++)
        if (symbol->size == strlen(limit->symbol) &&
            memcmp(weir_text_bytes(symbol), limit->symbol, symbol->size) == 0)
            return limit->least_dip;
    call->is_null = true;
    return 0;
}

static bool buy(void *user, const rule_result_row *dips, size_t count)
{
    Desk *desk = user;
    for (const rule_result_row *dip = dips; dip < dips + count; dip++)
        printf("%d: buy %.*s at %.2f, after a fall from %.2f to %.2f\n", ++desk->orders,
               (int)dip->symbol.size, weir_text_bytes(&dip->symbol), dip->entry, dip->high,
               dip->low);
    return true;
}

/* A tick that completes a dip calls `buy` before its push returns. */
static weir_status trade(weir_query *query)
{
    weir_status status = rule_on_result(query, buy);
    for (size_t i = 0; status == WEIR_OK && i < sizeof market / sizeof *market; i++) {
        rule_ticks_row tick = {
            .symbol = weir_text_of(market[i].symbol, (uint32_t)strlen(market[i].symbol)),
            .price = market[i].price,
            .ts = market[i].millis,
        };
        status = rule_push_ticks(query, &tick, 1);
    }
    return status == WEIR_OK ? weir_finish(query) : status;
}

int main(void)
{
    const Limit limits[] = {{"ACME", 0.5}, {"BOLT", 5.0}, {0}};
    Desk desk = {.limits = limits};
    weir_options options = {.user = &desk};
    weir_query *query = NULL;
    weir_status status = rule_open(&options, &query);
    if (status == WEIR_OK)
        status = trade(query);
    if (status != WEIR_OK)
        fprintf(stderr, "trader: %s\n", weir_message(query));
    weir_close(query);
    return status == WEIR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
