/* A thread that does a database's blocking work, so that the query goes on meanwhile and no server
 * can hold up a stop. The job's thread asks for work, and deals with faults as it waits: it reports
 * an outage, pauses, and has the work done again on a new connection. */
#pragma once

#include <pthread.h>

#include "runtime/connectors/jdbc/database.h"
#include "runtime/connectors/outage.h"

typedef struct RtSession RtSession;

/* All of these run on the session's thread. */
typedef struct {
    bool (*greet)(RtSession *session); /* once, to find what is wrong with the table at the start */
    void (*take)(RtSession *session);  /* under the lock, for each request; may be NULL */
    bool (*work)(RtSession *session);  /* after that, and again after a fault */
    bool writes;
    bool owes_nothing; /* so a stop need not wait for its work */
} RtSessionKind;

/* It starts as zeros, and must not move. */
struct RtSession {
    const RtSessionKind *kind;
    RtDatabase database;
    bool has_greeted;

    /* The job's thread has these. */
    RtIo *io;
    RtOutage outage;
    int64_t retries, most_retries;
    bool has_thread, is_open, is_broken;
    pthread_t thread;

    /* The lock guards these, and whatever `take` touches. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_requested, is_resumed, is_busy, has_faulted, has_succeeded, is_closing, was_cut;
    int socket; /* a copy, which stays valid for another thread to shut down */
};

#define RT_SESSION_OWNER(session, Type, member) \
    ((Type *)((char *)(session) - offsetof(Type, member)))

/* Returns once it has connected and greeted. Close it even after a failure. */
bool rt_session_open(RtSession *session, RtIo *io, const weir_table *table,
                     const RtSessionKind *kind);

/* False if the thread is stuck, and so nothing that it uses may be freed. */
bool rt_session_close(RtSession *session);

/* Requests that come before the thread is free count as one. */
void rt_session_request(RtSession *session);

typedef enum {
    RT_AWAIT_NOTHING, /* but deal with a fault */
    RT_AWAIT_TAKEN,
    RT_AWAIT_DONE,
} RtAwait;

/* Once false, always so. It leaves no failure in the RtIo if it gave up because of a stop. */
bool rt_session_await(RtSession *session, RtAwait goal);
