#include "runtime/connectors/kafka/api.h"

RtKafkaApi rt_kafka;

static const RtLibrary library =
    RT_LIBRARY_OF(rt_kafka, RT_KAFKA_FUNCTIONS, "librdkafka.so.1", "librdkafka1");

bool rt_kafka_load(RtIo *io)
{
    return rt_library_load(&library, io);
}
