#include "runtime/formats/avro/options.h"

const char *const rt_avro_keys[] = {
    "avro.codec",          "avro.encoding",       "avro.framing", "avro.timestamp_mapping.legacy",
    RT_AVRO_READER_SCHEMA, RT_AVRO_WRITER_SCHEMA, NULL,
};

static bool refuse_in_container(const weir_table *table, const char *key, const char *message,
                                RtOptionProblem *problem)
{
    rt_refuse_key(problem, rt_option_find(table, key), "%s", message);
    return rt_problem_help(problem, "for bare messages, add 'avro.framing' = 'none'");
}

bool rt_avro_read_options(const weir_table *table, RtAvroOptions *options, RtOptionProblem *problem)
{
    static const char *const framings[] = {"container", "none", NULL};
    static const char *const encodings[] = {"binary", "json", NULL};
    int codec = RT_AVRO_SNAPPY, framing = 0, encoding = 0;
    bool legacy = true;
    if (!rt_option_check_keys(table, &(RtOptionKeys){"avro.", .known = rt_avro_keys}, problem) ||
        !rt_option_choice(table, "avro.codec", rt_avro_codec_names, &codec, problem) ||
        !rt_option_choice(table, "avro.framing", framings, &framing, problem) ||
        !rt_option_choice(table, "avro.encoding", encodings, &encoding, problem) ||
        !rt_option_boolean(table, "avro.timestamp_mapping.legacy", &legacy, problem))
        return false;
    *options = (RtAvroOptions){(RtAvroCodecKind)codec,
                               .bare = framing,
                               .json = encoding,
                               .legacy_timestamps = legacy,
                               .reader_schema = rt_option_text(table, RT_AVRO_READER_SCHEMA),
                               .writer_schema = rt_option_text(table, RT_AVRO_WRITER_SCHEMA)};
    if (!options->bare && options->json)
        return refuse_in_container(table, "avro.encoding", "a container file is always binary",
                                   problem);
    if (!options->bare && options->writer_schema)
        return refuse_in_container(table, RT_AVRO_WRITER_SCHEMA,
                                   "a container file holds its writer's schema", problem);
    return true;
}
