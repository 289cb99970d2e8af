#include "runtime/job/http.h"

#include "runtime/job/report.h"

#ifdef WEIR_WITH_HTTP_SERVER

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/connectors/library.h"

// clang-format off
#define FUNCTIONS(X) \
    X(MHD_start_daemon) \
    X(MHD_stop_daemon) \
    X(MHD_create_response_from_buffer) \
    X(MHD_add_response_header) \
    X(MHD_queue_response) \
    X(MHD_destroy_response)
// clang-format on
RT_LIBRARY(mhd, FUNCTIONS, "libmicrohttpd.so.12", "libmicrohttpd12");

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 10, LAST_PORT = 65535 };

static struct MHD_Daemon *server;
static void (*page_writer)(FILE *out);

/* ---- The socket ---- */

typedef struct {
    char host[NI_MAXHOST];
    const char *port;
} Address;

static bool read_address(const char *text, Address *address)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    RtBytes host = colon ? (RtBytes){text, (size_t)(colon - text)}
                         : (RtBytes){"127.0.0.1", strlen("127.0.0.1")};
    bool is_bracketed = host.size > 1 && host.bytes[0] == '[' && host.bytes[host.size - 1] == ']';
    if (is_bracketed)
        host = (RtBytes){host.bytes + 1, host.size - 2};
    snprintf(address->host, sizeof address->host, "%.*s", (int)host.size, host.bytes);
    address->port = port;
    if (host.size && (is_bracketed || !strchr(address->host, ':')) && *port &&
        !port[strspn(port, "0123456789")] && strtol(port, NULL, 10) <= LAST_PORT)
        return true;
    rt_report("--metrics takes [HOST:]PORT, such as 9249, 0.0.0.0:9249 or [::1]:9249, not '%s'",
              text);
    return false;
}

/* -1, with errno set, on failure. */
static int listen_at(const struct addrinfo *place)
{
    int file = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (file < 0)
        return -1;
    setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)); /* for a quick restart */
    if (bind(file, place->ai_addr, place->ai_addrlen) == 0 && listen(file, MOST_CONNECTIONS) == 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

/* Of a name's addresses, it takes the first that this machine has. */
static int open_socket(const char *text, const Address *address)
{
    struct addrinfo *places = NULL;
    int status = getaddrinfo(address->host, address->port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    int file = -1, error = 0;
    for (const struct addrinfo *at = places; at && file < 0 && error != EADDRINUSE;
         at = at->ai_next) {
        file = listen_at(at);
        error = errno;
    }
    if (places)
        freeaddrinfo(places);
    if (file < 0)
        rt_report("cannot serve metrics at %s: %s", text,
                  status ? gai_strerror(status) : strerror(error));
    return file;
}

static void tell_port(int file)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(file, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    rt_report(bound.ss_family == AF_INET6 ? "metrics are at http://[%s]:%s/metrics"
                                          : "metrics are at http://%s:%s/metrics",
              host, port);
}

/* ---- Requests ---- */

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, RtBytes body)
{
    struct MHD_Response *response =
        mhd.MHD_create_response_from_buffer(body.size, (void *)body.bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    mhd.MHD_add_response_header(response, "Content-Type",
                                "text/plain; version=0.0.4; charset=utf-8");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        mhd.MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = mhd.MHD_queue_response(connection, status, response);
    mhd.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result respond_with_page(struct MHD_Connection *connection)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return MHD_NO;
    page_writer(out);
    bool is_whole = !ferror(out);
    is_whole &= fclose(out) == 0;
    enum MHD_Result result =
        is_whole ? respond(connection, MHD_HTTP_OK, (RtBytes){text, size}) : MHD_NO;
    free(text);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter)
                              void **state)
{
    static const char hint[] = "weir answers GET /metrics\n";
    (void)context, (void)version, (void)upload, (void)upload_size, (void)state;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, (RtBytes){hint, strlen(hint)});
    if (strcmp(path, "/metrics") != 0)
        return respond(connection, MHD_HTTP_NOT_FOUND, (RtBytes){hint, strlen(hint)});
    return respond_with_page(connection);
}

/* ---- The server ---- */

/* A thread inherits its maker's mask, and signals must interrupt the job's own waits. */
static struct MHD_Daemon *start_thread(int file)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct MHD_Daemon *started = mhd.MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, NULL,
        MHD_OPTION_LISTEN_SOCKET, file, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool rt_http_start(const char *address, void (*write_page)(FILE *out))
{
    Address parts;
    RtIo io = {0};
    if (!read_address(address, &parts))
        return false;
    if (!rt_library_load(&mhd_library, &io)) {
        rt_report("--metrics: %s", io.failure);
        return false;
    }
    int file = open_socket(address, &parts);
    if (file < 0)
        return false;
    page_writer = write_page;
    server = start_thread(file);
    if (!server)
        rt_report("cannot serve metrics at %s: the server did not start", address);
    else if (strtol(parts.port, NULL, 10) == 0)
        tell_port(file);
    return server;
}

void rt_http_stop(void)
{
    mhd.MHD_stop_daemon(server);
}

#else

bool rt_http_start(const char *address, void (*write_page)(FILE *out))
{
    (void)address, (void)write_page;
    rt_report("this weir was built without support for --metrics; install libmicrohttpd-dev, and "
              "build it again");
    return false;
}

void rt_http_stop(void)
{
}

#endif
