/* The command line. */
#pragma once

#include "compiler/bind/bind.h"
#include "runtime/job/job.h"

typedef enum { COMMAND_RUN, COMMAND_CHECK, COMMAND_EXPLAIN, COMMAND_HELP, COMMAND_VERSION } Command;

typedef struct {
    Command command;
    const char *path; /* of the script, unless it is given as `text` */
    const char *text;
    OptionList settings;
    RtJobFlags job;
    bool no_cache, dot;
} Arguments;

/* Returns false after printing what is wrong. */
bool arguments_parse(Arena *arena, int argc, char **argv, Arguments *arguments);

void print_help(void);
