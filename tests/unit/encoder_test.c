/* The bytes that encoders write, and that CSV reads back as it was written. */
#include "tests/unit/unit.h"

#include <math.h>

#include "runtime/formats/format.h"
#include "runtime/job/report.h"
#include "runtime/job/table.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static weir_text text_of(const char *string)
{
    return weir_text_of(string, (uint32_t)strlen(string));
}

/* Leaves the bytes, with a terminator, in *out. */
static weir_status encode(const RtEncoderKind *kind, const weir_table *table, bool changelog,
                          const weir_batch *batch, RtBuffer *out)
{
    RtEncoder *encoder = rt_encoder_open(out->memory, kind, table, changelog);
    weir_status status = encoder ? WEIR_OK : WEIR_NO_MEMORY;
    for (size_t row = 0; row < batch->rows && status == WEIR_OK; row++)
        status = rt_encode_row(encoder, batch, row);
    if (status == WEIR_OK)
        status = rt_encode_flush(encoder, true);
    if (status == WEIR_OK && encoder->out.size)
        rt_buffer_add(out, encoder->out.bytes, encoder->out.size);
    rt_buffer_add_byte(out, '\0');
    rt_encoder_close(encoder);
    return out->failed ? WEIR_NO_MEMORY : status;
}

/* Also fails each allocation in turn. */
static void assert_encodes(const RtEncoderKind *kind, const weir_table *table, bool changelog,
                           const weir_batch *batch, const char *expected)
{
    for (long fail_at = 1;; fail_at++) {
        TestHeap heap = {.fail_at = fail_at};
        RtBuffer out = {.memory = &(RtMemory){.allocator = test_allocator(&heap)}};
        weir_status status = encode(kind, table, changelog, batch, &out);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped)
            assert_string_equal(out.bytes, expected);
        rt_buffer_free(&out);
        assert_int_equal(heap.live_bytes, 0);
        if (!heap.tripped)
            return;
    }
}

static void assert_sample_encodes(const RtEncoderKind *kind, bool changelog, const char *expected)
{
    static const weir_field fields[] = {
        {.name = "name", .type = {.kind = WEIR_STRING, .nullable = true}},
        {.name = "x", .type = {.kind = WEIR_DOUBLE, .nullable = true}},
        {.name = "ok", .type = {.kind = WEIR_BOOLEAN}},
        {.name = "at", .type = {.kind = WEIR_TIMESTAMP_LTZ}},
    };
    weir_text names[] = {text_of("a,\"b\""), text_of(""), text_of("東京"), text_of("")};
    const weir_column columns[] = {
        {names, (bool[]){false, false, false, true}},
        {(double[]){1.5, NAN, -1e7, 0}, (bool[]){false, false, false, true}},
        {(bool[]){true, false, true, false}, NULL},
        {(int64_t[]){0, 1000, 60000, 86400000}, NULL},
    };
    assert_encodes(kind, &(weir_table){.fields = fields, .field_count = COUNT(fields)}, changelog,
                   &(weir_batch){columns, COUNT(names)}, expected);
}

static void writes_json(void **state)
{
    (void)state;
    assert_sample_encodes(
        &rt_json_encoder, false,
        "{\"name\":\"a,\\\"b\\\"\",\"x\":1.5,\"ok\":true,\"at\":\"1970-01-01 00:00:00\"}\n"
        "{\"name\":\"\",\"x\":\"NaN\",\"ok\":false,\"at\":\"1970-01-01 00:00:01\"}\n"
        "{\"name\":\"東京\",\"x\":-1.0E7,\"ok\":true,\"at\":\"1970-01-01 00:01:00\"}\n"
        "{\"name\":null,\"x\":null,\"ok\":false,\"at\":\"1970-01-02 00:00:00\"}\n");
}

static void writes_csv(void **state)
{
    (void)state;
    assert_sample_encodes(&rt_csv_result_encoder, true,
                          "_op,name,x,ok,at\n"
                          "+I,\"a,\"\"b\"\"\",1.5,true,1970-01-01 00:00:00\n"
                          "+I,\"\",NaN,false,1970-01-01 00:00:01\n"
                          "+I,東京,-1.0E7,true,1970-01-01 00:01:00\n"
                          "+I,,,false,1970-01-02 00:00:00\n");
    assert_sample_encodes(&rt_csv_encoder, false,
                          "\"a,\"\"b\"\"\",1.5,true,1970-01-01 00:00:00Z\n"
                          "\"\",NaN,false,1970-01-01 00:00:01Z\n"
                          "東京,-1.0E7,true,1970-01-01 00:01:00Z\n"
                          ",,false,1970-01-02 00:00:00Z\n");
}

static void aligns_a_table(void **state)
{
    (void)state;
    assert_sample_encodes(&rt_table_encoder, true,
                          "_op  name         x  ok     at\n"
                          "---  ------  ------  -----  -------------------\n"
                          "+I   a,\"b\"      1.5  true   1970-01-01 00:00:00\n"
                          "+I              NaN  false  1970-01-01 00:00:01\n"
                          "+I   東京    -1.0E7  true   1970-01-01 00:01:00\n"
                          "+I   <NULL>  <NULL>  false  1970-01-02 00:00:00\n");
}

static const weir_field text_fields[] = {
    {.name = "a", .type = {.kind = WEIR_STRING, .nullable = true}},
    {.name = "b", .type = {.kind = WEIR_STRING, .nullable = true}},
    {.name = "c", .type = {.kind = WEIR_STRING, .nullable = true}},
};

static void escapes_controls_and_bad_utf8(void **state)
{
    (void)state;
    weir_table table = {.fields = text_fields, .field_count = 1};
    weir_text text = text_of("\x1b[2J\n\xff\xed\xa0\x80é\xc3");
    weir_batch batch = {&(weir_column){.values = &text}, 1};
    assert_encodes(
        &rt_json_encoder, &table, true, &batch,
        "{\"_op\":\"+I\",\"a\":\"\\u001b[2J\\n\\ufffd\\ufffd\\ufffd\\ufffdé\\ufffd\"}\n");
    text = text_of("\x1b[2J\n\xff");
    assert_encodes(&rt_table_encoder, &table, false, &batch,
                   "a\n-------------\n\\x1B[2J\\n\\xFF\n");
}

static void holds_a_bounded_part_of_a_table(void **state)
{
    (void)state;
    RtMemory memory = {0};
    weir_table table = {.fields = text_fields, .field_count = 1};
    weir_text text = text_of("row");
    RtEncoder *encoder = rt_encoder_open(&memory, &rt_table_encoder, &table, false);
    for (int row = 0; row < 200000; row++) {
        assert_int_equal(
            rt_encode_row(encoder, &(weir_batch){&(weir_column){.values = &text}, 1}, 0), WEIR_OK);
        encoder->out.size = 0;
    }
    rt_encoder_close(encoder);
    assert_in_range(memory.peak, 1, 100000);
}

enum { MOST_ROWS = 25 };

typedef struct {
    weir_text values[COUNT(text_fields)][MOST_ROWS];
    bool nulls[COUNT(text_fields)][MOST_ROWS];
    weir_column columns[COUNT(text_fields)];
} Rows;

static void make_awkward_rows(Rows *rows, bool with_nulls, uint64_t *seed)
{
    static const char *const words[] = {
        "a",
        "B",
        "c",
        "a;b",
        "a,b",
        "#x",
        " x ",
        " ",
        "\"",
        "x\"\"y",
        "\n",
        "x\r\ny",
        "\r",
        "\\",
        "\\n",
        "\t",
        "'",
        "sep=",
        "sep=;",
        "\xef\xbb\xbfx",
        "é",
        "N",
        "text that does not stand inline",
    };
    int emptiness = random_below(seed, 5);
    for (size_t column = 0; column < COUNT(text_fields); column++) {
        for (size_t row = 0; row < MOST_ROWS; row++) {
            bool empty = random_below(seed, 5) < emptiness;
            rows->values[column][row] =
                text_of(empty ? "" : words[random_below(seed, COUNT(words))]);
            rows->nulls[column][row] = with_nulls && empty && random_below(seed, 2);
        }
        rows->columns[column] = (weir_column){rows->values[column], rows->nulls[column]};
    }
}

static bool same_field(const weir_column *a, size_t a_row, const weir_column *b, size_t b_row)
{
    const weir_text *x = (const weir_text *)a->values + a_row,
                    *y = (const weir_text *)b->values + b_row;
    if (rt_column_is_null(a, a_row) || rt_column_is_null(b, b_row))
        return rt_column_is_null(a, a_row) == rt_column_is_null(b, b_row);
    return x->size == y->size && memcmp(weir_text_bytes(x), weir_text_bytes(y), x->size) == 0;
}

static bool decodes_to(const weir_table *table, const char *bytes, const weir_batch *expected)
{
    const RtDecoderKind *kind = rt_csv_format.decoder;
    RtMemory memory = {0};
    void *decoder = kind->open(&memory, table);
    size_t rows = 0;
    bool same = true;
    for (size_t size = 1; size && same; bytes += size) {
        char *space = kind->space(decoder, &size);
        size = strnlen(bytes, size);
        memcpy(space, bytes, size);
        kind->fill(decoder, size);
        weir_batch batch;
        while (same && (same = kind->next(decoder, &batch, &(RtRemark){0})) && batch.rows)
            for (size_t row = 0; row < batch.rows; row++, rows++)
                for (uint32_t i = 0; i < table->field_count; i++)
                    same = same && rows < expected->rows &&
                           same_field(&batch.columns[i], row, &expected->columns[i], rows);
    }
    kind->close(decoder);
    return same && rows == expected->rows;
}

static void csv_reads_back_as_written(void **state)
{
    (void)state;
    static const weir_option choices[] = {
        {"csv.disable-quote-character", "true"},
        {"csv.null-literal", "\\N"},
        {"csv.escape-character", "\\"},
        {"csv.field-delimiter", "\\t"},
        {"csv.allow-comments", "true"},
        {"csv.trim-spaces", "true"},
        {"csv.ignore-first-line", "true"},
        {"csv.header", "true"},
        {"csv.header", "false"},
    };
    uint64_t seed = 1;
    for (int trial = 0; trial < 5000; trial++) {
        weir_option options[COUNT(choices)];
        weir_table table = {.fields = text_fields,
                            .field_count = 1 + random_below(&seed, COUNT(text_fields)),
                            .options = options};
        for (size_t i = 0; i < COUNT(choices); i++)
            if (!random_below(&seed, 3))
                options[table.option_count++] = choices[i];
        Rows rows;
        make_awkward_rows(&rows, rt_option_text(&table, "csv.null-literal"), &seed);
        weir_batch batch = {rows.columns, random_below(&seed, trial % 2 ? MOST_ROWS : 3) + 1};

        RtMemory memory = {0};
        RtBuffer out = {.memory = &memory};
        weir_status status = encode(&rt_csv_encoder, &table, false, &batch, &out);
        if (status != WEIR_OK)
            assert_non_null(rt_option_text(&table, "csv.disable-quote-character"));
        else if (!decodes_to(&table, out.bytes, &batch))
            fail_msg("trial %d does not read back:\n%s", trial, out.bytes);
        rt_buffer_free(&out);
    }
}

static void puts_a_header_above_a_row_that_looks_like_one(void **state)
{
    (void)state;
    weir_table table = {.fields = text_fields, .field_count = 1};
    weir_text texts[] = {text_of("A"), text_of("x")};
    assert_encodes(&rt_csv_encoder, &table, false,
                   &(weir_batch){&(weir_column){.values = texts}, 2}, "a\nA\nx\n");
}

static void spells_a_delay_that_covers_the_lag(void **state)
{
    (void)state;
    char text[RT_DELAY_MAX];
    assert_string_equal(rt_spell_delay(90000, 3, text), "INTERVAL '90' SECOND");
    assert_string_equal(rt_spell_delay(7200000, 0, text), "INTERVAL '2' HOUR");
    assert_string_equal(rt_spell_delay(1050, 3, text), "INTERVAL '1.050' SECOND");
    assert_string_equal(rt_spell_delay(1, 9, text), "INTERVAL '0.001' SECOND");
    assert_string_equal(rt_spell_delay(59999999, 6, text), "INTERVAL '1' MINUTE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_json),
        cmocka_unit_test(writes_csv),
        cmocka_unit_test(aligns_a_table),
        cmocka_unit_test(escapes_controls_and_bad_utf8),
        cmocka_unit_test(holds_a_bounded_part_of_a_table),
        cmocka_unit_test(csv_reads_back_as_written),
        cmocka_unit_test(puts_a_header_above_a_row_that_looks_like_one),
        cmocka_unit_test(spells_a_delay_that_covers_the_lag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
