/* Java's key stores, trust stores and other 'ssl.*' properties. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/connectors/kafka/translation.h"

enum { LARGEST_STORE = 16 << 20, PEM_LINE = 64 };

/* ---- PEM in an option ---- */

/* Java takes PEM on one line, as a properties file leaves it. OpenSSL does not. */
static void put_pem_lines(FILE *out, const char *pem)
{
    static const char dashes[] = "-----";
    for (int column = 0; *pem;) {
        bool is_label = rt_begins_with(pem, dashes);
        const char *end = is_label ? strstr(pem + strlen(dashes), dashes) : NULL;
        if (end) {
            end += strlen(dashes);
            fprintf(out, "%s%.*s\n", column ? "\n" : "", (int)(end - pem), pem);
            pem = end;
            column = 0;
        } else if (!isspace((unsigned char)*pem++)) {
            column = (column + 1) % PEM_LINE;
            fprintf(out, "%c%s", pem[-1], column ? "" : "\n");
        }
    }
}

static bool set_pem(RtTranslation *t, const char *key, const char *name)
{
    const char *pem = rt_option_text(t->table, key);
    if (!pem)
        return true;
    if (!strstr(pem, "-----BEGIN "))
        return rt_refuse_value(t->problem, rt_option_find(t->table, key),
                               "'%s' must be PEM, which starts with -----BEGIN", key);
    char *lines = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&lines, &size);
    if (out)
        put_pem_lines(out, pem);
    bool is_set = out && fclose(out) == 0 ? rt_property_set(t, key, name, lines)
                                          : rt_refuse_table(t->problem, "out of memory");
    free(lines);
    return is_set;
}

/* ---- Stores in files ---- */

typedef struct {
    const char *location, *type, *password;
    int part_count;
    struct {
        rd_kafka_cert_type_t kind;
        const char *pem_name;
    } parts[2];
} Store;

#define KEYS_OF(store) P store ".location", P store ".type", P store ".password"

static const Store trust_store = {
    KEYS_OF("ssl.truststore"), 1, {{RD_KAFKA_CERT_CA, "ssl.ca.location"}}};

static const Store key_store = {KEYS_OF("ssl.keystore"),
                                2,
                                {{RD_KAFKA_CERT_PUBLIC_KEY, "ssl.certificate.location"},
                                 {RD_KAFKA_CERT_PRIVATE_KEY, "ssl.key.location"}}};

static bool refuse_jks(RtTranslation *t, const Store *store)
{
    return rt_refuse_key(t->problem, rt_option_find(t->table, store->location),
                         "weir cannot read a JKS store; set '%s' = 'PKCS12', and convert it with: "
                         "keytool -importkeystore -srckeystore STORE.jks -destkeystore STORE.p12 "
                         "-deststoretype PKCS12",
                         store->type);
}

/* librdkafka opens these with the password of the key. */
static bool set_pkcs12(RtTranslation *t, const Store *store, const char *bytes, size_t size)
{
    static const char jks_magic[] = "\xfe\xed\xfe\xed";
    if (size >= strlen(jks_magic) && memcmp(bytes, jks_magic, strlen(jks_magic)) == 0)
        return refuse_jks(t, store);
    const char *password = rt_option_text(t->table, store->password);
    if (!rt_property_set(t, store->password, "ssl.key.password", password ? password : ""))
        return false;
    char reason[160];
    for (int i = 0; i < store->part_count; i++)
        if (rt_kafka.rd_kafka_conf_set_ssl_cert(t->conf, store->parts[i].kind,
                                                RD_KAFKA_CERT_ENC_PKCS12, bytes, size, reason,
                                                sizeof reason))
            return rt_refuse_table(t->problem, "cannot open '%s' as PKCS12 with '%s': %s",
                                   store->location, store->password, reason);
    return true;
}

static bool load_pkcs12(RtTranslation *t, const Store *store, const char *path)
{
    char *bytes = malloc(LARGEST_STORE);
    FILE *file = bytes ? fopen(path, "rbe") : NULL;
    size_t size = file ? fread(bytes, 1, LARGEST_STORE, file) : 0;
    bool is_set = file && !ferror(file)
                      ? set_pkcs12(t, store, bytes, size)
                      : rt_refuse_table(t->problem, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(bytes);
    return is_set;
}

/* Java's default type is JKS, but that reads PKCS12 too, which is what keytool now writes. */
static bool translate_store(RtTranslation *t, const Store *store)
{
    enum { PKCS12, PEM, JKS };
    static const char *const types[] = {"PKCS12", "PEM", "JKS", NULL};
    int type = PKCS12;
    const char *path = rt_option_text(t->table, store->location);
    if (!path)
        return true;
    if (!rt_property_choice(t, store->type, types, &type))
        return false;
    if (type == JKS)
        return refuse_jks(t, store);
    if (type == PKCS12)
        return !t->conf || load_pkcs12(t, store, path);
    for (int i = 0; i < store->part_count; i++)
        if (!rt_property_set(t, store->location, store->parts[i].pem_name, path))
            return false;
    return true;
}

/* ---- The rest ---- */

static bool translate_identification(RtTranslation *t)
{
    static const char key[] = P "ssl.endpoint.identification.algorithm";
    static const char *const algorithms[] = {"https", "none", NULL};
    const char *given = rt_option_text(t->table, key);
    int algorithm = given && !*given;
    return (algorithm || rt_property_choice(t, key, algorithms, &algorithm)) &&
           rt_property_set(t, key, key + strlen(P), algorithms[algorithm]);
}

/* To pass over a restriction would make the connection weaker than was asked. */
static bool translate_restrictions(RtTranslation *t)
{
    static const char versions_key[] = P "ssl.enabled.protocols", key[] = P "ssl.cipher.suites";
    const char *versions = rt_option_text(t->table, versions_key),
               *suites = rt_option_text(t->table, key);
    if (versions && !strstr(versions, "TLSv1.2"))
        return rt_refuse_value(t->problem, rt_option_find(t->table, versions_key),
                               "librdkafka cannot be kept from using TLSv1.2");
    if (!suites || !strstr(suites, "TLS_"))
        return rt_property_set(t, key, key + strlen(P), suites);
    rt_refuse_value(t->problem, rt_option_find(t->table, key),
                    "librdkafka takes OpenSSL's names for the suites of TLSv1.2, and not Java's");
    return rt_problem_help(t->problem, "openssl ciphers -stdname lists both");
}

bool rt_translate_tls(RtTranslation *t)
{
    static const char password[] = P "ssl.key.password";
    return translate_identification(t) && translate_restrictions(t) &&
           translate_store(t, &trust_store) && translate_store(t, &key_store) &&
           set_pem(t, P "ssl.truststore.certificates", "ssl.ca.pem") &&
           set_pem(t, P "ssl.keystore.certificate.chain", "ssl.certificate.pem") &&
           set_pem(t, P "ssl.keystore.key", "ssl.key.pem") &&
           rt_property_set(t, password, password + strlen(P), rt_option_text(t->table, password));
}
