#include "runtime/connectors/jdbc/session.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    GLANCE_MILLISECONDS = 50,

    /* For a thread that is connecting, and so cannot be cut off. The longer wait lets the library's
     * own timeout end it, rather than have it run on while the process clears up. */
    STOPPING_MILLISECONDS = 300,
    CLOSING_MILLISECONDS = 2500,
};

/* ---- The session's thread ---- */

static void share_socket(RtSession *session, int socket)
{
    pthread_mutex_lock(&session->lock);
    if (session->socket >= 0)
        close(session->socket);
    session->socket = socket < 0 ? -1 : fcntl(socket, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(&session->lock);
}

static void disconnect(RtSession *session)
{
    share_socket(session, -1);
    rt_database_disconnect(&session->database);
}

static bool connect_anew(RtSession *session)
{
    RtDatabase *database = &session->database;
    if (!rt_database_connect(database))
        return false;
    share_socket(session, database->connection.socket);
    return !database->connection.is_cancelled && database->driver->set_up(&database->connection);
}

/* Once a server has answered, whatever keeps it from doing so again is an outage. */
static bool be_connected(RtSession *session)
{
    RtConnection *connection = &session->database.connection;
    return connection->handle || connect_anew(session) ||
           rt_connection_fail(connection, RT_JDBC_LOST, "cannot connect to %s: %s",
                              connection->url->place, connection->reason);
}

static bool attempt(RtSession *session)
{
    const RtSessionKind *kind = session->kind;
    if (be_connected(session) && (session->has_greeted ? kind->work : kind->greet)(session))
        return session->has_greeted = true;
    disconnect(session);
    return false;
}

static void *serve(void *argument)
{
    RtSession *session = argument;
    pthread_mutex_lock(&session->lock);
    while (!session->is_closing) {
        if (session->has_faulted || !(session->is_resumed || session->is_requested)) {
            pthread_cond_wait(&session->changed, &session->lock);
            continue;
        }
        if (!session->is_resumed) {
            session->is_requested = false;
            if (session->kind->take)
                session->kind->take(session);
        }
        session->is_resumed = session->was_cut = false;
        session->is_busy = true;
        rt_database_note_progress(&session->database);
        pthread_cond_broadcast(&session->changed);
        pthread_mutex_unlock(&session->lock);
        bool is_done = attempt(session);
        pthread_mutex_lock(&session->lock);
        session->is_busy = false;
        session->has_succeeded |= is_done;
        session->has_faulted = !is_done;
        pthread_cond_broadcast(&session->changed);
    }
    pthread_mutex_unlock(&session->lock);
    disconnect(session);
    return NULL;
}

/* ---- The job's thread ---- */

static void raise_flag(RtSession *session, bool *flag)
{
    pthread_mutex_lock(&session->lock);
    *flag = true;
    pthread_mutex_unlock(&session->lock);
    pthread_cond_broadcast(&session->changed);
}

void rt_session_request(RtSession *session)
{
    raise_flag(session, &session->is_requested);
}

static struct timespec time_after(clockid_t clock, int milliseconds)
{
    struct timespec time;
    clock_gettime(clock, &time);
    long nanoseconds = time.tv_nsec + milliseconds * 1000000L;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* Under the lock. The call that the thread is in then fails. */
static void cut(RtSession *session)
{
    if (session->socket >= 0) {
        shutdown(session->socket, SHUT_RDWR);
        session->was_cut = true;
    }
}

/* The thread waits, so its fault can be read. */
static bool recover(RtSession *session)
{
    const RtConnection *connection = &session->database.connection;
    const char *reason =
        session->was_cut ? "no answer came within socketTimeout" : connection->reason;
    if (connection->fault == RT_JDBC_LOST && session->is_open)
        rt_outage_note(&session->outage, reason);
    else if (!rt_fault_may_pass(connection->fault) || session->retries++ >= session->most_retries)
        return rt_io_fail(session->io, "table %s: %s", connection->table->name, reason);
    if (!rt_outage_wait(&session->outage))
        return false;
    pthread_mutex_lock(&session->lock);
    session->has_faulted = false;
    session->is_resumed = true;
    pthread_mutex_unlock(&session->lock);
    pthread_cond_broadcast(&session->changed);
    return true;
}

static bool bear_silence(RtSession *session, int64_t milliseconds)
{
    const RtJdbcSettings *settings = &session->database.settings;
    int64_t limit = session->is_open ? settings->patience : settings->url.connect_timeout;
    if (milliseconds <= limit)
        return true;
    char reason[256];
    snprintf(reason, sizeof reason, "no answer from %.200s in %g s", settings->url.place,
             (double)limit / 1000);
    if (!session->is_open)
        return rt_io_fail(session->io, "table %s: %s", session->outage.table, reason);
    rt_outage_note(&session->outage, reason);
    return true;
}

static bool has_reached(const RtSession *session, RtAwait goal)
{
    if (goal == RT_AWAIT_DONE && (session->is_busy || session->is_resumed))
        return false;
    return goal == RT_AWAIT_NOTHING || !session->is_requested;
}

typedef struct {
    bool has_reached, has_faulted, has_succeeded;
    int64_t silence;
} Glance;

static Glance glance(RtSession *session, RtAwait goal)
{
    pthread_mutex_lock(&session->lock);
    if (!session->has_faulted && !has_reached(session, goal)) {
        struct timespec end = time_after(CLOCK_MONOTONIC, GLANCE_MILLISECONDS);
        pthread_cond_clockwait(&session->changed, &session->lock, CLOCK_MONOTONIC, &end);
    }
    Glance seen = {has_reached(session, goal), session->has_faulted, session->has_succeeded,
                   session->is_busy ? rt_milliseconds() - session->database.progressed_at : 0};
    session->has_succeeded = false;
    int64_t timeout = session->database.settings.url.socket_timeout;
    if (timeout && seen.silence > timeout)
        cut(session);
    pthread_mutex_unlock(&session->lock);
    return seen;
}

bool rt_session_await(RtSession *session, RtAwait goal)
{
    while (!session->is_broken) {
        Glance seen = glance(session, goal);
        if (seen.has_succeeded) {
            session->retries = 0;
            rt_outage_end(&session->outage);
        }
        if (seen.has_faulted ? !recover(session) : !bear_silence(session, seen.silence))
            break;
        if (seen.has_reached && !seen.has_faulted)
            return true;
        if (session->kind->owes_nothing ? rt_io_is_stopping(session->io)
                                        : rt_outage_gives_up(&session->outage))
            break;
    }
    session->is_broken = true;
    return false;
}

bool rt_session_open(RtSession *session, RtIo *io, const weir_table *table,
                     const RtSessionKind *kind)
{
    *session = (RtSession){kind,
                           .io = io,
                           .outage = {io, table->name},
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .is_resumed = true,
                           .socket = -1};
    if (!rt_database_open(&session->database, io, table, kind->writes))
        return false;
    const RtJdbcSettings *settings = &session->database.settings;
    session->most_retries = kind->writes ? settings->sink_retries : settings->lookup_retries;
    session->has_thread = rt_io_start_thread(io, &session->thread, serve, session);
    session->is_open = session->has_thread && rt_session_await(session, RT_AWAIT_DONE);
    if (session->is_open && session->database.went_without_tls && settings->url.tls_is_implied)
        rt_io_warn(io, table->name,
                   "%s offers no TLS, so nothing is encrypted; if that is meant, add "
                   "sslmode=disable to the URL",
                   settings->url.place);
    return session->is_open;
}

static bool end_thread(RtSession *session)
{
    pthread_mutex_lock(&session->lock);
    session->is_closing = true;
    session->database.connection.is_cancelled = true;
    bool is_idle = !session->is_busy;
    if (!is_idle)
        cut(session);
    pthread_mutex_unlock(&session->lock);
    pthread_cond_broadcast(&session->changed);
    if (is_idle)
        return pthread_join(session->thread, NULL) == 0;
    struct timespec end =
        time_after(CLOCK_REALTIME,
                   rt_io_is_stopping(session->io) ? STOPPING_MILLISECONDS : CLOSING_MILLISECONDS);
    if (pthread_timedjoin_np(session->thread, NULL, &end) == 0)
        return true;
    pthread_detach(session->thread);
    return false;
}

bool rt_session_close(RtSession *session)
{
    if (session->has_thread && !end_thread(session))
        return false;
    rt_database_close(&session->database);
    return true;
}
