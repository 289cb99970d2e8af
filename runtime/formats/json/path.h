/* SQL's paths into JSON: `lax` or `strict`, a $, and then steps such as .name, ['name'], [0], [-1],
 * .* and [*]. */
#pragma once

#include "runtime/formats/json/parser.h"
#include "runtime/values/span.h"

typedef struct {
    RtSpan steps;
    bool is_lax;
    bool has_wildcard; /* so it gives a list of values */
} RtJsonPath;

/* The path borrows the text. False if it is not one. */
bool rt_json_path_read(RtSpan text, RtJsonPath *path);

typedef void RtJsonVisitor(void *user, const RtJson *value);

/* Visits each value that the path leads to. False if it stops short before any wildcard. */
bool rt_json_path_follow(const RtJsonPath *path, const RtJson *root, RtJsonVisitor *visit,
                         void *user);
