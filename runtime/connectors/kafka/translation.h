/* What the parts of rt_kafka_properties_apply share. A `key` is an option's, and a `name` is
 * librdkafka's. */
#pragma once

#include "runtime/connectors/kafka/properties.h"

#define P RT_KAFKA_PROPERTY

typedef struct {
    const weir_table *table;
    rd_kafka_conf_t *conf; /* or NULL */
    RtOptionProblem *problem;
} RtTranslation;

static inline bool rt_property_choice(RtTranslation *t, const char *key, const char *const *words,
                                      int *index)
{
    return rt_option_choice(t->table, key, words, index, t->problem);
}

/* Sets a name, on behalf of a key. A NULL value leaves it alone. */
static inline bool rt_property_set(RtTranslation *t, const char *key, const char *name,
                                   const char *value)
{
    char reason[200];
    return !t->conf || !value ||
           !rt_kafka.rd_kafka_conf_set(t->conf, name, value, reason, sizeof reason) ||
           rt_refuse_value(t->problem, rt_option_find(t->table, key), "'%s': %s", key, reason);
}

#define RT_SASL_KEYS \
    P "sasl.jaas.config", P "sasl.mechanism", P "sasl.mechanisms", P "security.protocol"

// clang-format off
#define RT_TLS_KEYS \
    P "ssl.cipher.suites", P "ssl.enabled.protocols", P "ssl.endpoint.identification.algorithm", \
    P "ssl.key.password", P "ssl.keystore.certificate.chain", P "ssl.keystore.key", \
    P "ssl.keystore.location", P "ssl.keystore.password", P "ssl.keystore.type", \
    P "ssl.truststore.certificates", P "ssl.truststore.location", P "ssl.truststore.password", \
    P "ssl.truststore.type"
// clang-format on

bool rt_translate_sasl(RtTranslation *t);
bool rt_translate_tls(RtTranslation *t);
