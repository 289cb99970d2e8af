/* The one transactional producer that all of a statement's exactly-once Kafka sinks share.
 *
 * librdkafka cannot commit a transaction that an earlier process began. So each transaction also
 * commits its checkpoint's number, as the offset of a group that is named after the job, and that
 * tells the next run whether the checkpoint counts. */
#pragma once

#include "runtime/connectors/kafka/producer.h"

typedef struct RtTransaction {
    RtCommit commit;
    RtIo *io;
    RtProducer producer;
    uint32_t users, prepared;
    char id[256];

    const char *topic;   /* any that it has written to; NULL while it is empty */
    uint64_t checkpoint; /* not 0 while the producer is the commit's, and no sink may use it */
    bool is_open;
} RtTransaction;

/* The RtIo has a job. Leave it even if this fails, unless it gives NULL. */
RtTransaction *rt_transaction_join(RtIo *io, const weir_table *table, bool *is_joined);

/* The last to leave aborts what has not been committed. Its topics have been destroyed. */
void rt_transaction_leave(RtTransaction *transaction);

/* Before a record is sent to a topic, whose name must last. */
bool rt_transaction_admit(RtTransaction *transaction, const char *topic);

/* For each user's RtSinkKind.prepare, once it has sent its rows. The last gets the commit. */
void rt_transaction_prepare(RtTransaction *transaction, uint64_t checkpoint, RtBuffer *bookmarks,
                            RtCommit **commit);
