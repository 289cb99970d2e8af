#include "runtime/job/signals.h"

#include <stddef.h>
#include <unistd.h>

static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
static const char *const *_Atomic doomed_paths;

static void remove_and_die(int number)
{
    for (const char *const *path = doomed_paths; path && *path; path++)
        unlink(*path);
    raise(number);
}

void rt_signals_prepare(void)
{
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

void rt_remove_if_interrupted(const char *const *paths)
{
    doomed_paths = paths;
}

sigset_t rt_defer_interruptions(void)
{
    sigset_t deferred, before;
    sigemptyset(&deferred);
    for (size_t i = 0; i < sizeof interruptions / sizeof interruptions[0]; i++)
        sigaddset(&deferred, interruptions[i]);
    sigprocmask(SIG_BLOCK, &deferred, &before);
    return before;
}
