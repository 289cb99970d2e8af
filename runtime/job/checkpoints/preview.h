/* Tries a savepoint on a script before any of it runs, to tell what would be lost and what would
 * start empty. It opens no table and changes no file. */
#pragma once

#include "runtime/job/job.h"

/* The statements' settings are settled. False after printing why the script is not to run. */
bool rt_preview_savepoints(const RtScript *script, const RtJobFlags *flags);
