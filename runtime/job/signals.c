#include "runtime/job/signals.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

static const char *_Atomic doomed_path;

static void remove_and_die(int number)
{
    const char *path = doomed_path;
    if (path)
        unlink(path);
    raise(number);
}

void rt_signals_prepare(void)
{
    static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < sizeof interruptions / sizeof interruptions[0]; i++) {
        struct sigaction inherited,
            action = {.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND};
        sigaction(interruptions[i], NULL, &inherited);
        if (inherited.sa_handler == SIG_DFL) /* what nohup ignores stays ignored */
            sigaction(interruptions[i], &action, NULL);
    }
}

void rt_remove_if_interrupted(const char *path)
{
    doomed_path = path;
}
