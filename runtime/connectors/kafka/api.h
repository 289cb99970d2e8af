/* librdkafka, as `rt_kafka.rd_kafka_new(...)` and so on. A client's opening loads it. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "runtime/connectors/library.h"

// clang-format off
#define RT_KAFKA_FUNCTIONS(X) \
    /* Clients */ \
    X(rd_kafka_conf_destroy) \
    X(rd_kafka_conf_get) \
    X(rd_kafka_conf_interceptor_add_on_new) \
    X(rd_kafka_conf_new) \
    X(rd_kafka_conf_set) \
    X(rd_kafka_conf_set_error_cb) \
    X(rd_kafka_conf_set_log_cb) \
    X(rd_kafka_conf_set_opaque) \
    X(rd_kafka_conf_set_ssl_cert) \
    X(rd_kafka_destroy_flags) \
    X(rd_kafka_err2str) \
    X(rd_kafka_fatal_error) \
    X(rd_kafka_interceptor_add_on_broker_state_change) \
    X(rd_kafka_last_error) \
    X(rd_kafka_metadata) \
    X(rd_kafka_metadata_destroy) \
    X(rd_kafka_new) \
    X(rd_kafka_opaque) \
    X(rd_kafka_poll) \
    X(rd_kafka_set_log_queue) \
    X(rd_kafka_version) \
    /* Reading */ \
    X(rd_kafka_commit) \
    X(rd_kafka_commit_queue) \
    X(rd_kafka_committed) \
    X(rd_kafka_consume_callback_queue) \
    X(rd_kafka_consume_start_queue) \
    X(rd_kafka_consume_stop) \
    X(rd_kafka_event_destroy) \
    X(rd_kafka_event_error) \
    X(rd_kafka_header_cnt) \
    X(rd_kafka_header_get_all) \
    X(rd_kafka_message_errstr) \
    X(rd_kafka_message_headers) \
    X(rd_kafka_offsets_for_times) \
    X(rd_kafka_queue_cb_event_enable) \
    X(rd_kafka_queue_destroy) \
    X(rd_kafka_queue_new) \
    X(rd_kafka_queue_poll) \
    X(rd_kafka_topic_partition_list_add) \
    X(rd_kafka_topic_partition_list_copy) \
    X(rd_kafka_topic_partition_list_destroy) \
    X(rd_kafka_topic_partition_list_find) \
    X(rd_kafka_topic_partition_list_new) \
    X(rd_kafka_topic_partition_list_sort) \
    X(rd_kafka_message_timestamp) \
    /* Transactions */ \
    X(rd_kafka_abort_transaction) \
    X(rd_kafka_begin_transaction) \
    X(rd_kafka_commit_transaction) \
    X(rd_kafka_consumer_group_metadata_destroy) \
    X(rd_kafka_consumer_group_metadata_new) \
    X(rd_kafka_error_destroy) \
    X(rd_kafka_error_is_retriable) \
    X(rd_kafka_error_string) \
    X(rd_kafka_init_transactions) \
    X(rd_kafka_send_offsets_to_transaction) \
    /* Writing */ \
    X(rd_kafka_conf) \
    X(rd_kafka_conf_set_dr_msg_cb) \
    X(rd_kafka_flush) \
    X(rd_kafka_header_add) \
    X(rd_kafka_headers_destroy) \
    X(rd_kafka_headers_new) \
    X(rd_kafka_producev) \
    X(rd_kafka_topic_destroy) \
    X(rd_kafka_topic_name) \
    X(rd_kafka_topic_new)
// clang-format on

typedef struct {
    RT_KAFKA_FUNCTIONS(RT_LIBRARY_MEMBER)
} RtKafkaApi;

extern RtKafkaApi rt_kafka;

bool rt_kafka_load(RtIo *io);
