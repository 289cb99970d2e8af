/* Finds what a misspelt word was meant to be. */
#pragma once

typedef struct {
    const char *word;
    const char *best; /* NULL until a candidate is close enough to suggest */
    int distance;
} Nearest; /* start from {.word = ...} */

void nearest_consider(Nearest *nearest, const char *candidate);
