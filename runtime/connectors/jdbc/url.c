#include "runtime/connectors/jdbc/url.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime/connectors/jdbc/driver.h"
#include "runtime/connectors/jdbc/parameters.h"
#include "runtime/values/encodings.h"

enum { USUAL_CONNECT_TIMEOUT = 10000, USUAL_BUSY_TIMEOUT = 3000 };

#ifdef WEIR_WITH_MYSQL
#define MYSQL_DRIVER (&rt_mysql_driver)
#else
#define MYSQL_DRIVER NULL
#endif
#ifdef WEIR_WITH_POSTGRES
#define POSTGRES_DRIVER (&rt_postgres_driver)
#else
#define POSTGRES_DRIVER NULL
#endif
#ifdef WEIR_WITH_SQLITE
#define SQLITE_DRIVER (&rt_sqlite_driver)
#else
#define SQLITE_DRIVER NULL
#endif

typedef struct {
    const char *prefix, *package;
    const RtJdbcDriver *driver;
    const RtJdbcParameters *parameters;
    const char *port; /* NULL for a file */
    RtZeroDates zero_dates;
} Scheme;

static const Scheme schemes[] = {
    {"jdbc:mysql:", "libmariadb-dev", MYSQL_DRIVER, &rt_mysql_parameters, "3306"},
    {"jdbc:mariadb:", "libmariadb-dev", MYSQL_DRIVER, &rt_mysql_parameters, "3306",
     RT_ZERO_DATE_IS_NULL},
    {"jdbc:postgresql:", "libpq-dev", POSTGRES_DRIVER, &rt_postgres_parameters, "5432"},
    {"jdbc:sqlite:", "libsqlite3-dev", SQLITE_DRIVER, &rt_sqlite_parameters},
};

typedef struct {
    RtArena *arena;
    RtJdbcUrl *url;
    const Scheme *scheme;
    RtOptionProblem *problem;
    int option;
} Reader;

static bool refuse(const Reader *reader, const char *reason)
{
    return rt_refuse_value(reader->problem, reader->option, "%s", reason);
}

static bool keep(const Reader *reader, RtSpan text, const char **kept)
{
    char *copy = rt_arena_allocate(reader->arena, rt_span_size(text) + 1);
    if (!copy)
        return refuse(reader, "out of memory");
    *(char *)mempcpy(copy, text.begin, rt_span_size(text)) = '\0';
    *kept = copy;
    return true;
}

static bool keep_decoded(const Reader *reader, RtSpan text, const char **kept)
{
    weir_text encoded = rt_text_of_span(text), decoded;
    if (rt_url_decode(reader->arena, &decoded, &encoded) != RT_OK ||
        memchr(weir_text_bytes(&decoded), '\0', decoded.size))
        return refuse(reader, "the URL has a % that starts no character; write % itself as %25");
    return keep(reader, rt_span_of(&decoded), kept);
}

static RtSpan take_until(RtSpan *text, const char *separator)
{
    return rt_take_part(text, (RtSpan){separator, separator + 1}, &(bool){false});
}

static bool read_port(const Reader *reader, RtSpan rest)
{
    reader->url->port = reader->scheme->port;
    if (rt_span_is_empty(rest))
        return true;
    bool has_colon = rt_take_byte(&rest, ':');
    RtSpan digits = rest;
    int64_t port = rt_take_number(&rest, 1, 5);
    if (!has_colon || port < 1 || port > UINT16_MAX || !rt_span_is_empty(rest))
        return refuse(reader, "the URL's port must be a number from 1 to 65535");
    return keep(reader, digits, &reader->url->port);
}

static bool read_host(const Reader *reader, RtSpan rest)
{
    RtJdbcUrl *url = reader->url;
    if (memchr(rest.begin, ',', rt_span_size(rest)))
        return refuse(reader, "weir does not support several hosts in a URL yet");
    url->host = url->place = "localhost";
    if (!rt_span_is_empty(rest) && !keep(reader, rest, &url->place))
        return false;
    RtSpan host = rest;
    if (rt_take_byte(&rest, '[')) {
        host = take_until(&rest, "]");
    } else {
        host = take_until(&host, ":");
        rest.begin = host.end;
    }
    return (rt_span_is_empty(host) || keep(reader, host, &url->host)) && read_port(reader, rest);
}

/* //host:port/database, or only the database. */
static bool read_server(const Reader *reader, RtSpan rest)
{
    RtSpan host = {rest.begin, rest.begin};
    if (memchr(rest.begin, '@', rt_span_size(rest))) {
        refuse(reader, "the URL may not have a user before its host");
        return rt_problem_help(reader->problem, "use the options 'username' and 'password'");
    }
    if (memchr(rest.begin, '=', rt_span_size(rest))) /* a server would echo them as a name */
        return refuse(reader, "a URL's parameters follow a ?, with & between them");
    if (rt_take_word(&rest, "//", 2))
        host = take_until(&rest, "/");
    else if (memchr(rest.begin, ':', rt_span_size(rest)))
        return refuse(reader, "weir does not support URLs for failover or replication yet");
    return read_host(reader, host) &&
           (rt_span_is_empty(rest) || keep_decoded(reader, rest, &reader->url->database));
}

static bool read_file(const Reader *reader, RtSpan rest)
{
    RtJdbcUrl *url = reader->url;
    bool is_uri = rt_take_word(&rest, "file:", strlen("file:"));
    if (rt_span_is_empty(rest) || *rest.begin == ':')
        return refuse(reader, "the URL must name a file, as in jdbc:sqlite:trades.db");
    bool is_kept = (is_uri ? keep_decoded : keep)(reader, rest, &url->database);
    url->place = url->database;
    return is_kept;
}

/* What follows a password may be more of it, if that holds an & that was not escaped. */
static bool read_parameters(const Reader *reader, RtSpan rest)
{
    for (int number = 1; !rt_span_is_empty(rest); number++) {
        RtSpan value = take_until(&rest, "&");
        if (rt_span_is_empty(value))
            continue;
        bool may_be_secret = reader->url->password || reader->url->key_password;
        const char *name = "", *text = "";
        if (!keep(reader, take_until(&value, "="), &name) || !keep_decoded(reader, value, &text))
            return false;
        const char *help = "";
        const char *fault = rt_jdbc_set(reader->scheme->parameters, reader->url, name, text, &help);
        if (!fault)
            continue;
        if (may_be_secret)
            rt_refuse_value(reader->problem, reader->option, "parameter %d of the URL %s", number,
                            fault);
        else
            rt_refuse_value(reader->problem, reader->option, "the URL's parameter '%.60s' %s", name,
                            fault);
        return rt_problem_help(reader->problem, "%s", help);
    }
    return true;
}

static bool is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six);
    return strcasecmp(host, "localhost") == 0;
}

/* An address or a name that only a private network can have, and no public authority certifies. */
static bool is_private(const char *host)
{
    static const char *const endings[] = {".local", ".internal", ".svc"};
    struct in_addr four;
    struct in6_addr six;
    if (inet_aton(host, &four)) {
        uint32_t top = ntohl(four.s_addr) >> 16;
        return top >> 8 == 10 || top >> 8 == 127 || top >> 4 == (172 << 4 | 1) ||
               top == (192 << 8 | 168);
    }
    if (strchr(host, ':'))
        return inet_pton(AF_INET6, host, &six) == 1 && (six.s6_addr[0] & 0xfe) == 0xfc;
    const char *ending = strrchr(host, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return !ending;
}

/* A server on this machine most often has a certificate that it made itself, and needs none. One
 * in a container next door most often has no TLS, and Java's URLs do not say so. */
static void settle_tls(RtJdbcUrl *url)
{
    url->trusts_any_certificate &= !url->insists_on_verifying;
    bool is_local = !url->host || is_loopback(url->host);
    bool has_files = url->authority || url->certificate;
    if (is_local && !has_files && (url->tls_is_implied || url->tls == RT_TLS_IF_OFFERED) &&
        !url->trusts_any_certificate)
        url->tls = RT_TLS_OFF;
    else if (url->tls_is_implied &&
             (url->trusts_any_certificate || (!has_files && is_private(url->host))))
        url->tls = RT_TLS_IF_OFFERED;
}

bool rt_jdbc_read_url(RtArena *arena, const weir_table *table, RtJdbcUrl *url,
                      RtOptionProblem *problem)
{
    Reader reader = {arena, url, NULL, problem, rt_option_find(table, "url")};
    const char *text = table->options[reader.option].value;
    RtSpan rest = {text, text + strlen(text)};
    for (size_t i = 0; !reader.scheme && i < sizeof schemes / sizeof *schemes; i++)
        if (rt_take_word(&rest, schemes[i].prefix, strlen(schemes[i].prefix)))
            reader.scheme = &schemes[i];
    if (!reader.scheme)
        return refuse(&reader, "'url' must start with jdbc:mysql:, jdbc:mariadb:, "
                               "jdbc:postgresql: or jdbc:sqlite:");
    if (!reader.scheme->driver) {
        rt_refuse_value(problem, reader.option, "this weir was built without support for %s URLs",
                        reader.scheme->prefix);
        return rt_problem_help(problem, "install %s, and build it again", reader.scheme->package);
    }
    *url = (RtJdbcUrl){reader.scheme->driver, .tls = RT_TLS_REQUIRED, .tls_is_implied = true,
                       .zero_dates = reader.scheme->zero_dates, .busy_timeout = USUAL_BUSY_TIMEOUT};
    RtSpan place = take_until(&rest, "?");
    if (!(reader.scheme->port ? read_server : read_file)(&reader, place) ||
        !read_parameters(&reader, rest))
        return false;
    if (!url->connect_timeout)
        url->connect_timeout = USUAL_CONNECT_TIMEOUT;
    settle_tls(url);
    return true;
}
