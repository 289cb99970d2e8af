/* Nothing else may be defined here: a compiled executable has a list of its own, and then the
 * linker leaves this file out, with the formats that only it names. */
#include "runtime/formats/format.h"

const RtFormat *const rt_formats[] = {&rt_csv_format,
                                      &rt_json_format,
                                      &rt_debezium_json_format,
                                      &rt_raw_format,
                                      &rt_avro_format,
#ifdef WEIR_WITH_CURL
                                      &rt_avro_confluent_format,
                                      &rt_debezium_avro_confluent_format,
#endif
                                      &rt_file_start_format,
                                      NULL};
