#include "runtime/job/signals.h"

#include <stddef.h>
#include <unistd.h>

#include "runtime/connectors/io.h"
#include "runtime/job/terminal.h"

enum {
    SECONDS_TO_STOP = 5,
    ECHO_MILLISECONDS = 500, /* `timeout` and service managers send two signals for one */
};

static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
static const RtLastWill *_Atomic last_will, *_Atomic scratch_will;
static volatile sig_atomic_t postpones, postponed, wants_savepoint;
static _Atomic int64_t postponed_at;

static void carry_out(const RtLastWill *will)
{
    if (will)
        will->carry_out(will->context);
}

static void clear_up_and_die(int number)
{
    carry_out(last_will);
    carry_out(scratch_will);
    rt_sketch_erase();
    signal(number, SIG_DFL);
    raise(number);
}

static void call_later(void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    alarm(SECONDS_TO_STOP);
}

static void stop_waiting(int number)
{
    (void)number;
    clear_up_and_die(postponed);
}

/* A reader that has stalled must not cost other sinks their rows, so it is taken to have left. */
static void leave_reader(int number)
{
    (void)number;
    int ends[2];
    if (pipe(ends) == 0) {
        close(ends[0]);
        dup2(ends[1], STDOUT_FILENO);
    }
    call_later(stop_waiting);
}

static void interrupt(int number)
{
    if (postponed && rt_milliseconds() - postponed_at < ECHO_MILLISECONDS)
        return;
    if (!postpones || postponed) {
        clear_up_and_die(number);
        return;
    }
    postponed_at = rt_milliseconds();
    postponed = number;
    call_later(leave_reader);
}

void rt_postpone_interruption(void)
{
    postpones = true;
}

bool rt_is_interrupted(void)
{
    return postponed;
}

void rt_wait_without_limit(void)
{
    alarm(0);
}

static void request_savepoint(int number)
{
    (void)number;
    wants_savepoint = true;
}

bool rt_savepoint_is_requested(void)
{
    return wants_savepoint;
}

void rt_forget_savepoint_request(void)
{
    wants_savepoint = false;
}

void rt_obey_interruption(void)
{
    postpones = false;
    if (postponed)
        clear_up_and_die(postponed);
}

static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM);
    for (size_t i = 0; i < sizeof interruptions / sizeof interruptions[0]; i++)
        sigaddset(&signals, interruptions[i]);
    return signals;
}

void rt_signals_prepare(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGUSR1, request_savepoint);
    for (size_t i = 0; i < sizeof interruptions / sizeof interruptions[0]; i++) {
        struct sigaction inherited, action = {.sa_handler = interrupt, .sa_mask = ending_signals()};
        sigaction(interruptions[i], NULL, &inherited);
        if (inherited.sa_handler == SIG_DFL) /* what nohup ignores stays ignored */
            sigaction(interruptions[i], &action, NULL);
    }
}

void rt_set_last_will(const RtLastWill *will)
{
    last_will = will;
}

void rt_set_scratch_will(const RtLastWill *will)
{
    scratch_will = will;
}

sigset_t rt_defer_interruptions(void)
{
    sigset_t deferred = ending_signals(), before;
    sigprocmask(SIG_BLOCK, &deferred, &before);
    return before;
}
