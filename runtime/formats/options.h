/* Reading a table's WITH clause. The compiler checks a table with the code that later opens it. */
#pragma once

#include "weir.h"

typedef struct {
    int option;    /* the one at fault, or -1 for the table as a whole */
    bool in_value; /* its value is wrong, not its key */
    char message[256];
    char help[256];             /* may be empty */
    const char *const *choices; /* what could have been meant, ending in NULL; or NULL */
} RtOptionProblem;
