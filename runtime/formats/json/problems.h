/* Words what is wrong with a record or a value. */
#pragma once

#include "runtime/formats/json/records.h"

/* Of the record that rt_json_read_record found broken. */
RtRemark rt_json_explain_broken(const RtJsonRecords *records);

/* Likewise, where the record is a whole message. */
RtRemark rt_json_explain_message(const RtJsonRecords *records);

/* As "PROBLEM: 'THE RECORD'HELP". */
RtRemark rt_json_explain_record(RtJsonRecord record, const char *problem, const char *help);

/* Of a cell that is bad, or that is missing or null and must not be. The line is not set. */
RtRemark rt_json_explain_cell(const RtJsonScan *scan, const RtJsonField *field, uint32_t cell);

RtRemark rt_json_explain_recased(const RtJsonField *field);
