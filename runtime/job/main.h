/* The whole of a compiled executable, but for its script. */
#pragma once

#include "runtime/core/program.h"

/* Takes the flags of `weir run`, and returns the process's exit code. */
int rt_job_main(int argc, char *const *argv, const RtScript *script);
