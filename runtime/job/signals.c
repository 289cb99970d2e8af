#include "runtime/job/signals.h"

#include <stddef.h>
#include <unistd.h>

static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
static const char *const *_Atomic doomed_paths;
static volatile sig_atomic_t postpones, postponed;

enum { SECONDS_TO_REPORT = 5 };

static void remove_and_die(int number)
{
    for (const char *const *path = doomed_paths; path && *path; path++)
        unlink(*path);
    signal(number, SIG_DFL);
    raise(number);
}

static void stop_waiting(int number)
{
    (void)number;
    remove_and_die(postponed);
}

static void interrupt(int number)
{
    if (!postpones || postponed) {
        remove_and_die(number);
        return;
    }
    postponed = number;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_waiting}, NULL);
    alarm(SECONDS_TO_REPORT);
}

void rt_postpone_interruption(void)
{
    postpones = true;
}

bool rt_is_interrupted(void)
{
    return postponed;
}

void rt_obey_interruption(void)
{
    postpones = false;
    if (postponed)
        remove_and_die(postponed);
}

void rt_signals_prepare(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < sizeof interruptions / sizeof interruptions[0]; i++) {
        struct sigaction inherited, action = {.sa_handler = interrupt};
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
