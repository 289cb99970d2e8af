/* Requests to a schema registry, through libcurl. Until it has answered once, a failure is final.
 * After that, one that may pass is an outage, and a request waits for its end. */
#pragma once

#include "runtime/connectors/io.h"
#include "runtime/connectors/records/registry_settings.h"
#include "runtime/formats/json/parser.h"

typedef struct RtRegistryHttp RtRegistryHttp;

/* It borrows the settings and the name, and makes no request. */
RtRegistryHttp *rt_registry_http_open(RtIo *io, const char *table,
                                      const RtRegistrySettings *settings);
void rt_registry_http_close(RtRegistryHttp *http); /* takes NULL too */

typedef struct {
    long status;
    const RtJson *body; /* NULL if it is not JSON; it lives until the next request */
} RtRegistryAnswer;

/* A GET, or with a body a POST. The path is escaped already. The failure is WEIR_STOPPED if the job
 * was told to stop before an answer came. */
bool rt_registry_ask(RtRegistryHttp *http, const char *path, const char *body,
                     RtRegistryAnswer *answer, RtRemark *failure);

/* Words an answer that is not the one wanted. Returns false. */
bool rt_registry_refused(RtRegistryAnswer answer, const char *request, RtRemark *failure);
