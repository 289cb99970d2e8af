/* The system's tz database: the C face of cctz. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void ZoneVisitor(void *user, int64_t start, int32_t offset, const char *abbreviation);

/* Visits a zone's periods in order. Rules that recur are spelled out for 400 years. False if there
 * is no such zone. */
bool zone_database_read(const char *name, ZoneVisitor *visit, void *user);

#ifdef __cplusplus
}
#endif
