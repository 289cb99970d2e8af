/* Hides a script's secrets from whatever quotes it. This goes by looks, and not by the grammar, so
 * that it also works on a script that does not parse. */
#pragma once

#include "compiler/support/arena.h"

/* A copy in which each byte of a value with a secret in it, line breaks aside, is a star. */
const char *with_secrets_masked(Arena *arena, const char *text, size_t size);
