/* The process's one HTTP server, which answers GET /metrics from a thread of libmicrohttpd's. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Listens at [HOST:]PORT. `write_page` is called on that thread, where signals are blocked. False
 * after printing why not. */
bool rt_http_start(const char *address, void (*write_page)(FILE *out));

void rt_http_stop(void);
