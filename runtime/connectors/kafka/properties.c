#include "runtime/connectors/kafka/properties.h"

bool rt_kafka_properties_apply(const weir_table *table, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                               RtOptionProblem *problem)
{
    (void)type;
    char reason[200];
    for (uint32_t i = 0; i < table->option_count; i++) {
        weir_option option = table->options[i];
        if (strncmp(option.key, RT_KAFKA_PROPERTY, strlen(RT_KAFKA_PROPERTY)) == 0 &&
            strcmp(option.key, RT_KAFKA_PROPERTY "default.api.timeout.ms") != 0 &&
            rt_kafka.rd_kafka_conf_set(conf, option.key + strlen(RT_KAFKA_PROPERTY), option.value,
                                       reason, sizeof reason))
            return rt_refuse_value(problem, (int)i, "%s", reason);
    }
    return true;
}
