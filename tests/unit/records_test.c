#include "tests/unit/records_harness.h"

#define BIGINT {WEIR_BIGINT, .nullable = true}
#define STRING {WEIR_STRING, .nullable = true}

/* The record of the examples in Avro's specification, where {27, "foo"} is 36 06 66 6f 6f. */
static const weir_field strict[] = {{"a", {WEIR_BIGINT}}, {"b", {WEIR_STRING}}};
static const weir_field pair[] = {{"a", BIGINT}, {"b", STRING}};
static const weir_field keyed[] = {{"a", {WEIR_BIGINT}}, {"b", STRING}};

static const weir_table *with_key(weir_table *table)
{
    static const uint32_t first = 0;
    table->has_key = true;
    table->key_count = 1;
    table->key = &first;
    return table;
}

/* ---- Formats ---- */

static void json_gives_a_row_for_each_object(void **state)
{
    (void)state;
    assert_reads(TABLE(pair, {"format", "json"}),
                 RECORDS(VALUE("{\"a\":1,\"b\":\"x\"}"), VALUE("\n{\r\n  \"a\": 2\n}\n"), {0},
                         VALUE(" [{\"a\":3}, {\"a\":4}] "), VALUE("[]"),
                         VALUE("\xEF\xBB\xBF{\"a\":5}")),
                 "0 1,x\n1 2,NULL\n3 3,NULL\n3 4,NULL\n5 5,NULL\n");
}

static void bad_json_never_runs_into_the_next_message(void **state)
{
    (void)state;
    const RtRecord records[] = {
        VALUE("{\"a\":1"),
        VALUE("}"),
        VALUE("{\"a\":2}\n{\"a\":3}"),
        VALUE("[{\"a\":4},"),
        VALUE("{\"a\":5}"),
        VALUE(""),
        VALUE("{\"b\":\"\xC3"),
        VALUE("\xA9\"}"),
        VALUE("{\"a\":6}\0"),
        VALUE("[{\"a\":7},{\"a\":\"x\"}]"),
        VALUE("null"),
        VALUE("[{\"a\":8},9]"),
    };
    const weir_table *table = TABLE(pair, {"format", "json"});
    assert_reads(table, records, COUNT_OF(records),
                 "0 bad\n1 bad\n2 bad\n3 bad\n4 5,NULL\n5 bad\n6 bad\n7 bad\n8 bad\n9 bad\n10 "
                 "bad\n11 bad\n");
    assert_bad(table, records[0], "ends before all is closed");
    assert_bad(table, records[2], "not one JSON value");
    assert_bad(table, records[9], "column a: cannot read \"x\" as BIGINT");
    assert_reads(TABLE(pair, {"value.format", "json"}, {"value.json.ignore-parse-errors", "true"}),
                 records, COUNT_OF(records), "4 5,NULL\n9 7,NULL\n9 NULL,NULL\n11 8,NULL\n");
    assert_holds(warnings, "skipped 10 bad rows\nread 1 bad field as NULL");
}

static RtBytes long_array(int count, const char *end)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; i < count; i++)
        fprintf(out, "%c{\"a\":%d}", i ? ',' : '[', i);
    fputs(end, out);
    fclose(out);
    return (RtBytes){text, size};
}

static void an_array_may_fill_many_batches_but_not_if_it_is_bad(void **state)
{
    (void)state;
    enum { ROWS = 2 * RT_BATCH_ROWS + 5 };
    RtBytes whole = long_array(ROWS, "]"), cut = long_array(ROWS, ""),
            misfit = long_array(ROWS, ",{\"a\":[]}]");
    char *expected = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&expected, &size);
    fputs("0 9,k\n1 bad\n2 bad\n3 bad\n", out);
    for (int i = 0; i < ROWS; i++)
        fprintf(out, "4 %d,l\n", i);
    fputs("5 9,m\n", out);
    fclose(out);
    RtBytes key = M("{\"b\":\"k\"}"), one = M("{\"a\":9}");
    assert_reads(TABLE(pair, {"format", "json"}, {"key.format", "json"}, {"key.fields", "b"},
                       {"value.fields-include", "EXCEPT_KEY"}),
                 RECORDS({key, one}, {key, cut}, {key, misfit}, {whole, one},
                         {M("{\"b\":\"l\"}"), whole}, {M("{\"b\":\"m\"}"), one}),
                 expected);
    free(expected), free((char *)whole.bytes), free((char *)cut.bytes), free((char *)misfit.bytes);
}

static void csv_has_one_row_in_each_message(void **state)
{
    (void)state;
    const RtRecord records[] = {
        VALUE("a,b"),     VALUE("1,\"x\ny\""), VALUE("2,\"open"), VALUE("3,shut\""), {0},
        VALUE("4,x\r\n"), VALUE("5,x\n6,y"),   VALUE(""),         VALUE("7"),        VALUE(",z"),
    };
    assert_reads(TABLE(pair, {"format", "csv"}), records, COUNT_OF(records),
                 "0 bad\n1 1,x\\ny\n2 bad\n3 3,shut\"\n5 4,x\n6 bad\n7 bad\n8 bad\n9 NULL,z\n");
    assert_bad(TABLE(pair, {"format", "csv"}), records[2], "ends within quotes");
    assert_bad(TABLE(pair, {"format", "csv"}), records[6], "more than one line");
    assert_reads(TABLE(pair, {"format", "csv"}, {"csv.ignore-parse-errors", "true"}), records,
                 COUNT_OF(records), "0 NULL,b\n1 1,x\\ny\n3 3,shut\"\n5 4,x\n8 7,NULL\n9 NULL,z\n");
    assert_holds(warnings, "skipped 3 bad rows");
}

static void raw_tells_null_from_empty(void **state)
{
    (void)state;
    static const weir_field text[] = {{"b", STRING}}, number[] = {{"a", {WEIR_INT}}};
    assert_reads(TABLE(text, {"format", "raw"}),
                 RECORDS(VALUE("a\nb\n"), {0}, VALUE(""), VALUE("\xFF")),
                 "0 a\\nb\\n\n1 NULL\n2 \n3 bad\n");
    assert_reads(TABLE(number, {"format", "raw"}), RECORDS(VALUE("\0\0\1\n"), {0}, VALUE("\1")),
                 "0 266\n1 bad\n2 bad\n");
    weir_column column = {(weir_text[]){*TEXT(""), *TEXT(""), *TEXT("x\n")},
                          (bool[]){false, true, false}};
    assert_writes(TABLE(text, {"format", "raw"}), &(weir_batch){&column, 3},
                  RECORDS(VALUE(""), {0}, VALUE("x\n")));
}

static void avro_has_one_datum_in_each_message(void **state)
{
    (void)state;
    const weir_table *table = TABLE(strict, {"format", "avro"});
    assert_reads(table,
                 RECORDS(VALUE("\x36\x06"
                               "foo"),
                         {0},
                         VALUE("\x36\x06"
                               "f"),
                         VALUE("oo"), VALUE("\x01\x00\x00"), VALUE(""), VALUE("\x7F\x00")),
                 "0 27,foo\n2 bad\n3 bad\n4 bad\n5 bad\n6 -64,\n");
    assert_bad(table,
               VALUE("\0\0\0\0\1\x36\x06"
                     "foo"),
               "use the format 'avro-confluent'");
    assert_reads(TABLE(pair, {"format", "avro"}, {"avro.encoding", "json"}),
                 RECORDS(VALUE("{\"a\":{\"long\":1},\n\"b\":null}"), VALUE("{\"a\":2,\"b\":null}"),
                         {0}, VALUE("{\"a\":null,\"b\":{\"string\":\"x\"}}")),
                 "0 1,NULL\n1 bad\n3 NULL,x\n");
}

static void debezium_gives_changes_and_metadata(void **state)
{
    (void)state;
    weir_field fields[2 + 7] = {pair[0], pair[1]};
    for (int i = 0; i < 7; i++)
        fields[2 + i] = (weir_field){"m", rt_debezium_metadata[i].type,
                                     .metadata = rt_debezium_metadata[i].name};
    assert_reads(TABLE(pair, {"format", "debezium-json"}),
                 RECORDS(VALUE("{\"op\":\"u\",\"before\":{\"a\":1},\"after\":{\"a\":2}}"), {0},
                         VALUE(""),
                         VALUE("{\"op\":\"u\",\"before\":{\"a\":2},\"after\":{\"a\":\"x\"}}"),
                         VALUE("{\"op\":\"d\",\"before\":null}"),
                         VALUE("{\"op\":\"d\",\"before\":{\"a\":2}}")),
                 "0 -U 1,NULL\n0 +U 2,NULL\n3 bad\n4 bad\n5 -D 2,NULL\n");
    assert_reads(
        TABLE(fields, {"value.format", "debezium-json"},
              {"value.debezium-json.schema-include", "true"}),
        RECORDS(
            VALUE(
                "{\"schema\":{\"type\": \"struct\"},\"payload\":{\"op\":\"c\",\"after\":{\"a\":1},"
                "\"ts_ms\":1001,\"source\":{\"ts_ms\":2002,\"db\":\"shop\",\"table\":\"orders\","
                "\"x\":null}}}"),
            VALUE("{\"payload\":{\"op\":\"r\",\"after\":{\"a\":2}}}")),
        "0 +I 1,NULL,{\"type\":\"struct\"},1970-01-01 00:00:01.001,1970-01-01 "
        "00:00:02.002,shop,NULL,orders,"
        "{db=shop, table=orders, ts_ms=2002, x=null}\n"
        "1 +I 2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL\n");
}

static void messages_have_no_line_end(void **state)
{
    (void)state;
    weir_column columns[] = {{(int64_t[]){27}}, {TEXT("foo")}};
    weir_batch row = {columns, 1}, deletion = {columns, 1, (uint8_t[]){WEIR_UPDATE_BEFORE}};
    assert_writes(TABLE(strict, {"format", "json"}), &row,
                  RECORDS(VALUE("{\"a\":27,\"b\":\"foo\"}")));
    assert_writes(TABLE(strict, {"format", "csv"}), &row, RECORDS(VALUE("27,foo")));
    assert_writes(TABLE(strict, {"format", "avro"}), &row,
                  RECORDS(VALUE("\x36\x06"
                                "foo")));
    assert_writes(TABLE(pair, {"format", "avro"}), &row,
                  RECORDS(VALUE("\x02\x36\x02\x06"
                                "foo")));
    assert_writes(TABLE(strict, {"format", "avro"}, {"avro.encoding", "json"}), &row,
                  RECORDS(VALUE("{\"a\":27,\"b\":\"foo\"}")));
    assert_writes(
        TABLE(strict, {"format", "debezium-json"}), &deletion,
        RECORDS(VALUE("{\"before\":{\"a\":27,\"b\":\"foo\"},\"after\":null,\"op\":\"d\"}")));
}

static void avro_is_written_in_a_stated_schema(void **state)
{
    (void)state;
    static const weir_field fields[] = {
        {"a", BIGINT}, {"b", STRING}, {"c", {WEIR_DECIMAL, 4, 2}}, {"d", {WEIR_TIMESTAMP, 3}}};
    static const char schema[] =
        "{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"a\",\"type\":[\"long\","
        "\"null\"]},"
        "{\"name\":\"b\",\"type\":{\"type\":\"enum\",\"name\":\"e\",\"symbols\":[\"X\",\"Y\"]}},"
        "{\"name\":\"c\",\"type\":{\"type\":\"fixed\",\"name\":\"f\",\"size\":3,\"logicalType\":"
        "\"decimal\",\"precision\":6,\"scale\":2}},"
        "{\"name\":\"d\",\"type\":{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}}]}";
    weir_column columns[] = {{(int64_t[]){27, 0, 0}, (bool[]){false, true, false}},
                             {(weir_text[]){*TEXT("Y"), *TEXT("X"), *TEXT("Z")}},
                             {(int64_t[]){-2, 128, 0}},
                             {(int64_t[]){1, 0, 0}}};
    const weir_table *table = TABLE(fields, {"format", "avro"}, {"avro.writer-schema", schema});
    assert_writes(
        table, &(weir_batch){columns, 2},
        RECORDS(VALUE("\x00\x36\x02\xFF\xFF\xFE\xD0\x0F"), VALUE("\x02\x00\x00\x00\x80\x00")));
    RtIo io = {0};
    assert_null(write_all(&io, table, &(weir_batch){columns, 3}));
    assert_holds(io.failure, "column b holds text that is none of the enum's symbols");
}

/* ---- Keys ---- */

static void keys_fill_their_columns(void **state)
{
    (void)state;
    static const weir_field prefixed[] = {{"a", BIGINT}, {"k_a", BIGINT}};
    const weir_table *table =
        TABLE(prefixed, {"format", "json"}, {"key.format", "json"}, {"key.fields", "k_a"},
              {"key.fields-prefix", "k_"}, {"value.fields-include", "except_Key"});
    RtRecord record = {M("{\"a\":2}"), M("{\"a\":1}")};
    assert_reads(table,
                 RECORDS(record, {ABSENT, record.value}, {M("{"), record.value},
                         {record.key, ABSENT}, {M("[{},{}]"), record.value}, record),
                 "0 1,2\n2 bad\n4 bad\n5 1,2\n");
    assert_holds(warnings, "skipped 1 record for lack of a key");
    assert_bad(table, (RtRecord){M("{"), record.value}, "bad: the key: ");
    assert_writes(table, &(weir_batch){(weir_column[]){{(int64_t[]){1}}, {(int64_t[]){2}}}, 1},
                  &record, 1);
    assert_reads(TABLE(pair, {"format", "csv"}, {"key.format", "raw"}, {"key.fields", "b"}),
                 RECORDS({M("key"), M("1,value")}, {ABSENT, M("2,value")}),
                 "0 1,value\n1 2,value\n");
}

static void upserts_delete_with_a_tombstone(void **state)
{
    (void)state;
    const weir_table *table =
        with_key(TABLE(keyed, {"key.format", "csv"}, {"value.format", "csv"}));
    const RtRecord records[] = {{M("1"), M("1,x")}, {M("1"), ABSENT}, {M("2"), M("2,y")}};
    assert_reads(table, records, 3, "0 +U 1,x\n1 -D 1,NULL\n2 +U 2,y\n");
    weir_column columns[] = {{(int64_t[]){1, 1, 2}},
                             {(weir_text[]){*TEXT("x"), *TEXT("x"), *TEXT("y")}}};
    assert_writes(
        table, &(weir_batch){columns, 3, (uint8_t[]){WEIR_INSERT, WEIR_DELETE, WEIR_UPDATE_AFTER}},
        records, 3);
    assert_reads(with_key(TABLE(keyed, {"key.format", "csv"}, {"value.format", "raw"},
                                {"value.fields-include", "EXCEPT_KEY"})),
                 records, 3, "0 +U 1,1,x\n1 -D 1,NULL\n2 +U 2,2,y\n");
}

static void unused_columns_are_not_decoded(void **state)
{
    (void)state;
    static const weir_field fields[] = {{"a", BIGINT, .unused = true}, {"b", STRING}};
    assert_reads(TABLE(fields, {"format", "json"}), RECORDS(VALUE("{\"a\":\"?\",\"b\":\"x\"}")),
                 "0 _,x\n");
    assert_reads(TABLE(fields, {"format", "csv"}), RECORDS(VALUE("?,x")), "0 _,x\n");
}

/* ---- Options ---- */

static void assert_refused(const weir_table *table, int option, const char *phrase)
{
    RtOptionProblem problem;
    char text[sizeof problem.message + sizeof problem.help + 2];
    assert_false(rt_records_check(table, table->has_key, RT_TABLE_READ, &problem));
    snprintf(text, sizeof text, "%s; %s", problem.message, problem.help);
    assert_holds(text, phrase);
    assert_int_equal(problem.option, option);
}

static void problems_point_at_their_option(void **state)
{
    (void)state;
    const weir_option topic = {"topic", "t"}, json = {"value.format", "json"},
                      raw = {"key.format", "raw"};
    assert_refused(TABLE(pair, topic), -1, "no 'format'");
    assert_refused(TABLE(pair, topic, {"format", "jsn"}), 1, "unknown format 'jsn'");
    assert_refused(TABLE(pair, json, {"format", "json"}), 0, "cannot go together");
    assert_refused(TABLE(pair, topic, json, {"value.json.ignore-parse-errors", "1"}), 2,
                   "'value.json.ignore-parse-errors' must be");
    assert_refused(TABLE(pair, json, {"json.ignore-parse-errors", "true"}), 1,
                   "write it as 'value.json.ignore-parse-errors'");
    assert_refused(TABLE(pair, json, {"value.csv.null-literal", ""}), 1, "for the format 'csv'");
    assert_refused(TABLE(pair, json, {"key.json.lossless", "true"}), 1, "the key does not have");
    assert_refused(TABLE(pair, {"format", "csv"}, {"csv.header", "true"}), 1, "is for files");
    assert_refused(TABLE(pair, json, raw), 1, "needs 'key.fields'");
    assert_refused(TABLE(pair, json, {"key.fields", "a"}), 1, "needs a 'key.format'");
    assert_refused(TABLE(pair, json, raw, {"key.fields", "a,b"}), 2, "put ; between");
    assert_refused(TABLE(pair, json, raw, {"key.fields", "a; b"}), 1, "holds one column");
    assert_refused(TABLE(pair, json, raw, {"key.fields", "a"}, {"key.fields-prefix", "a"}), 3,
                   "EXCEPT_KEY");
    assert_refused(TABLE(pair, json, {"value.fields-include", "some"}), 1, "'ALL' or 'EXCEPT_KEY'");
    assert_refused(TABLE(pair, json, {"key.format", "debezium-json"}, {"key.fields", "a"}), 1,
                   "holds changes");
    assert_refused(with_key(TABLE(keyed, json)), -1, "no 'key.format'");
    assert_refused(with_key(TABLE(keyed, json, raw, {"key.fields", "a"})), 2, "PRIMARY KEY");
    assert_refused(with_key(TABLE(keyed, raw, {"value.format", "debezium-json"})), 1,
                   "holds changes");
}

/* ---- Random rows ---- */

enum { RANDOM_ROWS = 1500 };

static const char *const formats[] = {"json", "csv", "avro", "debezium-json"};

typedef struct {
    int64_t numbers[RANDOM_ROWS];
    bool nulls[RANDOM_ROWS];
    weir_text texts[RANDOM_ROWS];
    char letters[RANDOM_ROWS][40];
    weir_column columns[2];
} Rows;

static weir_batch random_rows(Rows *rows, size_t count, uint64_t *seed)
{
    static const char alphabet[] = "ab,\"\n\r\\ {}[]";
    for (size_t i = 0; i < count; i++) {
        uint32_t size = (uint32_t)random_below(seed, sizeof *rows->letters);
        for (uint32_t j = 0; j < size; j++)
            rows->letters[i][j] = alphabet[random_below(seed, sizeof alphabet - 1)];
        rows->texts[i] = weir_text_of(rows->letters[i], size);
        rows->numbers[i] = (int64_t)random_bits(seed) >> random_below(seed, 64);
        rows->nulls[i] = !random_below(seed, 10);
    }
    rows->columns[0] = (weir_column){rows->numbers, rows->nulls};
    rows->columns[1] = (weir_column){rows->texts};
    return (weir_batch){rows->columns, count};
}

static void damage(RtBytes *message, uint64_t *seed)
{
    size_t place = (size_t)random_below(seed, (int)message->size);
    if (random_below(seed, 2))
        message->size = place;
    else
        ((char *)message->bytes)[place] =
            (char)(random_below(seed, 2) ? '"' : random_below(seed, 256));
}

static void rows_come_back_and_damage_stays_in_its_message(void **state)
{
    (void)state;
    static Rows rows;
    static const uint8_t inserts[RANDOM_ROWS];
    uint64_t seed = 8;
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const weir_table *table = TABLE(pair, {"format", formats[f]});
        weir_batch batch = random_rows(&rows, RANDOM_ROWS, &seed);
        batch.changes = strstr(formats[f], "debezium") ? inserts : NULL;
        RtRecord *records = write_all(&(RtIo){0}, table, &batch);
        char *expected = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&expected, &size);
        for (size_t row = 0; row < batch.rows; row++)
            spell_row(out, table, &batch, row, row);
        fclose(out);
        assert_reads(table, records, batch.rows, expected);
        free(expected);

        for (size_t i = 0; i < batch.rows; i += 1 + (size_t)random_below(&seed, 8))
            damage(&records[i].value, &seed);
        char *one_by_one = read_all(table, records, batch.rows, &(Reading){1});
        assert_holds(one_by_one, " bad\n");
        assert_reads(table, records, batch.rows, one_by_one);
        free(one_by_one);
        free_records(records, batch.rows);
    }
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    static Rows rows;
    weir_batch batch = random_rows(&rows, 20, &(uint64_t){1});
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const weir_table *table =
            TABLE(pair, {"format", formats[f]}, {"key.format", "raw"}, {"key.fields", "b"});
        RtRecord *records = NULL;
        for (long n = 1; !records; n++) {
            TestHeap heap = {n};
            RtIo io = {.memory.allocator = test_allocator(&heap)};
            records = write_all(&io, table, &batch);
            assert_string_equal(io.failure, heap.tripped ? "out of memory" : "");
        }
        char *text = NULL;
        for (long n = 1; !text; n++)
            text = read_all(table, records, batch.rows, &(Reading){RT_BATCH_ROWS, .heap = {n}});
        free(text);
        free_records(records, batch.rows);
    }
}

static void a_steady_stream_allocates_nothing(void **state)
{
    (void)state;
    static Rows rows;
    static RtRecord again[20 * 100];
    weir_batch batch = random_rows(&rows, 100, &(uint64_t){2});
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const weir_table *table = TABLE(pair, {"format", formats[f]});
        RtRecord *records = write_all(&(RtIo){0}, table, &batch);
        for (size_t i = 0; i < COUNT_OF(again); i++)
            again[i] = records[i % batch.rows];
        Reading brief = {batch.rows}, lengthy = {batch.rows};
        free(read_all(table, again, COUNT_OF(again) / 4, &brief));
        free(read_all(table, again, COUNT_OF(again), &lengthy));
        assert_int_equal(lengthy.heap.requests, brief.heap.requests);
        free_records(records, batch.rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_gives_a_row_for_each_object),
        cmocka_unit_test(bad_json_never_runs_into_the_next_message),
        cmocka_unit_test(an_array_may_fill_many_batches_but_not_if_it_is_bad),
        cmocka_unit_test(csv_has_one_row_in_each_message),
        cmocka_unit_test(raw_tells_null_from_empty),
        cmocka_unit_test(avro_has_one_datum_in_each_message),
        cmocka_unit_test(debezium_gives_changes_and_metadata),
        cmocka_unit_test(messages_have_no_line_end),
        cmocka_unit_test(avro_is_written_in_a_stated_schema),
        cmocka_unit_test(keys_fill_their_columns),
        cmocka_unit_test(upserts_delete_with_a_tombstone),
        cmocka_unit_test(unused_columns_are_not_decoded),
        cmocka_unit_test(problems_point_at_their_option),
        cmocka_unit_test(rows_come_back_and_damage_stays_in_its_message),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_steady_stream_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
