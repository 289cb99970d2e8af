/* Paths with a shell's wildcards: ?, [a-z], {a,b}, *, and ** for any number of folders. */
#pragma once

#include "runtime/connectors/io.h"

/* A path that is there as it is spelt is none. */
bool rt_is_glob(const char *path);

/* Calls `found` with each match, perhaps twice, until that fails. No wildcard matches a '.' or '_'
 * that begins a name, and ** follows no link. */
typedef bool RtGlobCallback(void *user, const char *path);
bool rt_glob(RtIo *io, const char *pattern, RtGlobCallback *found, void *user);
