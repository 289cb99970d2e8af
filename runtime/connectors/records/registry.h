/* The calls of Confluent's REST API that fetch and register Avro schemas. */
#pragma once

#include "runtime/connectors/records/registry_http.h"
#include "runtime/formats/avro/schema.h"

/* The schema, with those that it refers to, lies in the arena. The failure is WEIR_BAD_DATA or
 * WEIR_LIMIT if the fault is with that id or its schema. */
const RtAvroSchema *rt_registry_fetch(RtRegistryHttp *http, int32_t id, RtArena *arena,
                                      RtRemark *failure);

/* Gives the schema's id, which it may have had already. */
bool rt_registry_register(RtRegistryHttp *http, RtMemory *memory, const char *subject,
                          RtSpan schema, int32_t *id, RtRemark *failure);
