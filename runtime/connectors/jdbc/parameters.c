#include "runtime/connectors/jdbc/parameters.h"

#include <stdlib.h>
#include <strings.h>

typedef struct Parameter {
    const char *name;
    bool (*set)(RtJdbcUrl *url, void *member, const char *value); /* NULL to refuse any value */
    size_t member;
    const char *help;
} Parameter;

struct RtJdbcParameters {
    const Parameter *honoured; /* ending in one with no name */
    const char *harmless;      /* they tune a Java driver, or ask for what weir does anyway */
};

#define MEMBER(name) offsetof(RtJdbcUrl, name)

/* The list has a space on both sides of each word. */
static bool is_among(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strcasestr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return !strchr(word, ' ');
    return false;
}

static bool is_yes(const char *value)
{
    return !*value || is_among(" true yes on 1 ", value);
}

static bool is_boolean(const char *value)
{
    return is_yes(value) || is_among(" false no off 0 ", value);
}

static bool set_text(RtJdbcUrl *url, void *member, const char *value)
{
    (void)url;
    *(const char **)member = value;
    return true;
}

static bool set_pragma(RtJdbcUrl *url, void *member, const char *value)
{
    return is_among(
               " true false on off 0 1 2 3 normal full extra delete truncate persist memory wal ",
               value) &&
           set_text(url, member, value);
}

static bool set_milliseconds(RtJdbcUrl *url, void *member, const char *value)
{
    (void)url;
    char *end = NULL;
    int64_t number = *(int64_t *)member = strtoll(value, &end, 10);
    return end != value && !*end && number >= 0 && number <= INT32_MAX;
}

static bool set_seconds(RtJdbcUrl *url, void *member, const char *value)
{
    if (!set_milliseconds(url, member, value))
        return false;
    *(int64_t *)member *= 1000;
    return true;
}

static bool set_zero_dates(RtJdbcUrl *url, void *member, const char *value)
{
    (void)member;
    if (is_among(" convert_to_null convertToNull ", value))
        url->zero_dates = RT_ZERO_DATE_IS_NULL;
    else if (is_among(" round ", value))
        url->zero_dates = RT_ZERO_DATE_IS_YEAR_1;
    else
        url->zero_dates = RT_ZERO_DATE_FAILS;
    return url->zero_dates != RT_ZERO_DATE_FAILS || is_among(" exception ", value);
}

/* ---- TLS ---- */

/* Unlike Java's drivers, weir does not take "required" to mean "from anyone". */
static bool set_tls_mode(RtJdbcUrl *url, void *member, const char *value)
{
    (void)member;
    url->tls_is_implied = false;
    url->trusts_any_certificate |= is_among(" trust ", value);
    url->trusts_any_name |= is_among(" verify_ca verify-ca ", value);
    url->insists_on_verifying =
        is_among(" verify_ca verify-ca verify_identity verify-full ", value);
    if (is_among(" disabled disable false ", value))
        url->tls = RT_TLS_OFF;
    else if (is_among(" preferred prefer allow ", value))
        url->tls = RT_TLS_IF_OFFERED;
    else
        url->tls = RT_TLS_REQUIRED;
    return url->tls != RT_TLS_REQUIRED || url->insists_on_verifying ||
           is_among(" required require true trust ", value);
}

/* These two are older spellings, which give way to a mode. */
static bool set_uses_tls(RtJdbcUrl *url, void *member, const char *value)
{
    (void)member;
    if (url->tls_is_implied)
        url->tls = is_yes(value) ? RT_TLS_REQUIRED : RT_TLS_OFF;
    url->tls_is_implied = false;
    return is_boolean(value);
}

static bool set_requires_tls(RtJdbcUrl *url, void *member, const char *value)
{
    return is_yes(value) ? set_uses_tls(url, member, value) : is_boolean(value);
}

static bool set_flag(RtJdbcUrl *url, void *member, const char *value)
{
    (void)url;
    *(bool *)member = *value && is_yes(value);
    return is_boolean(value);
}

static bool set_verifies(RtJdbcUrl *url, void *member, const char *value)
{
    (void)member;
    url->trusts_any_certificate = !is_yes(value);
    return is_boolean(value);
}

static bool set_tls_factory(RtJdbcUrl *url, void *member, const char *value)
{
    (void)member;
    url->trusts_any_certificate = is_among(" org.postgresql.ssl.NonValidatingFactory ", value);
    return url->trusts_any_certificate ||
           is_among(" org.postgresql.ssl.DefaultJavaSSLFactory org.postgresql.ssl.LibPQFactory ",
                    value);
}

/* ---- The tables ---- */

#define SERVER_PARAMETERS                                                                         \
    {"user", set_text, MEMBER(user)}, {"password", set_text, MEMBER(password)},                   \
        {"sslMode", set_tls_mode, 0, "use disable, prefer, verify-ca or verify-full"},            \
        {"sslrootcert", set_text, MEMBER(authority)}, {"sslcert", set_text, MEMBER(certificate)}, \
        {"sslkey", set_text, MEMBER(key)},                                                        \
    {                                                                                             \
        "sslpassword", set_text, MEMBER(key_password)                                             \
    }

static const char use_pem_authority[] = "give the authority as a PEM file: sslrootcert=PATH";
static const char use_pem_identity[] = "give PEM files: sslcert=PATH&sslkey=PATH";

static const Parameter mysql[] = {
    SERVER_PARAMETERS,
    {"useSSL", set_uses_tls},
    {"requireSSL", set_requires_tls},
    {"verifyServerCertificate", set_verifies},
    {"trustServerCertificate", set_flag, MEMBER(trusts_any_certificate)},
    {"disableSslHostnameVerification", set_flag, MEMBER(trusts_any_name)},
    {"serverSslCert", set_text, MEMBER(authority)},
    {"trustCertificateKeyStoreUrl", .help = use_pem_authority},
    {"trustStore", .help = use_pem_authority},
    {"clientCertificateKeyStoreUrl", .help = use_pem_identity},
    {"keyStore", .help = use_pem_identity},
    {"connectTimeout", set_milliseconds, MEMBER(connect_timeout)},
    {"socketTimeout", set_milliseconds, MEMBER(socket_timeout)},
    {"zeroDateTimeBehavior", set_zero_dates, 0, "use EXCEPTION, CONVERT_TO_NULL or ROUND"},
    {NULL},
};

static const Parameter postgres[] = {
    SERVER_PARAMETERS,
    {"ssl", set_uses_tls},
    {"useSSL", set_uses_tls},
    {"sslfactory", set_tls_factory, 0, use_pem_authority},
    {"connectTimeout", set_seconds, MEMBER(connect_timeout)},
    {"loginTimeout", set_seconds, MEMBER(connect_timeout)},
    {"socketTimeout", set_seconds, MEMBER(socket_timeout)},
    {"currentSchema", set_text, MEMBER(schema)},
    {"ApplicationName", set_text, MEMBER(application)},
    {"options", set_text, MEMBER(server_options)},
    {NULL},
};

/* Each driver ignores what it does not know, so URLs often carry another's parameters. */
static const char harmless[] =
    " allowLoadLocalInfile allowLocalInfile allowMultiQueries allowPublicKeyRetrieval"
    " allowUrlInLocalInfile assumeMinServerVersion autoDeserialize autoReconnect"
    " autoReconnectForPools autosave binaryTransfer cacheCallableStmts cachePrepStmts"
    " cacheResultSetMetadata cacheServerConfiguration cancelSignalTimeout characterEncoding"
    " characterSet characterSetResults charSet connectionAttributes connectionCollation"
    " connectionTimeZone createDatabaseIfNotExist defaultFetchSize defaultRowFetchSize"
    " elideSetAutoCommits enabledSslProtocolSuites enabledTLSProtocols failOverReadOnly"
    " initialTimeout interactiveClient jdbcCompliantTruncation logger loggerFile loggerLevel"
    " logUnclosedConnections maintainTimeStats maxAllowedPacket maxReconnects"
    " netTimeoutForStreamingResults noAccessToProcedureBodies nullCatalogMeansCurrent"
    " nullDatabaseMeansCurrent nullNamePatternMatchesAll permitMysqlScheme preferQueryMode"
    " preparedStatementCacheQueries preparedStatementCacheSizeMiB prepareThreshold"
    " prepStmtCacheSize prepStmtCacheSqlLimit preserveInstants profileSQL protocolVersion"
    " reWriteBatchedInserts rewriteBatchedStatements serverTimezone stringtype tcpKeepAlive"
    " tcpNoDelay tinyInt1isBit tlsVersions transformedBitIsBoolean useAffectedRows useBulkStmts"
    " useCompression useCursorFetch useInformationSchema useJDBCCompliantTimezoneShift"
    " useLegacyDatetimeCode useLocalSessionState useLocalTransactionState"
    " useOldAliasMetadataBehavior useServerPrepStmts useTimezone useUnicode yearIsDateType"
    " zeroDateTimeBehavior ";

const RtJdbcParameters rt_mysql_parameters = {mysql, harmless};
const RtJdbcParameters rt_postgres_parameters = {postgres, harmless};

static const Parameter sqlite[] = {
    {"busy_timeout", set_milliseconds, MEMBER(busy_timeout)},
    {"foreign_keys", set_pragma, MEMBER(foreign_keys)},
    {"journal_mode", set_pragma, MEMBER(journal_mode)},
    {"synchronous", set_pragma, MEMBER(synchronous)},
    {NULL},
};

const RtJdbcParameters rt_sqlite_parameters = {sqlite, " cache cache_size transaction_mode "};

const char *rt_jdbc_set(const RtJdbcParameters *parameters, RtJdbcUrl *url, const char *name,
                        const char *value, const char **help)
{
    const Parameter *parameter = parameters->honoured;
    while (parameter->name && strcasecmp(parameter->name, name) != 0)
        parameter++;
    if (parameter->help)
        *help = parameter->help;
    if (!parameter->set)
        return is_among(parameters->harmless, name) ? NULL : "is not one that weir supports";
    bool is_set = parameter->set(url, (char *)url + parameter->member, value);
    return is_set ? NULL : "has a value that weir does not know";
}
