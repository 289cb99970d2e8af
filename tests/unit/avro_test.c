/* Avro's encoder and decoder: any cut of the bytes, any damage and any failed allocation. */
#include "tests/unit/unit.h"

#include "runtime/formats/avro/wire.h"
#include "runtime/formats/format.h"
#include "runtime/values/nested.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { ROWS = 40, ROWS_OF_A_BLOCK = 16 };
enum { ID, NOTE, TAGS };

static const weir_field entry[] = {{"key", {WEIR_STRING}}, {"value", {WEIR_BIGINT}}};
static const weir_field fields[] = {
    {"id", {WEIR_BIGINT}},
    {"note", {WEIR_STRING, .nullable = true}},
    {"tags", {WEIR_MAP, .member_count = 2, .members = entry}},
};

static const weir_option styles[][2] = {
    {{"avro.framing", "container"}, {"avro.codec", "null"}},
    {{"avro.framing", "container"}, {"avro.codec", "deflate"}},
    {{"avro.framing", "container"}, {"avro.codec", "snappy"}},
    {{"avro.framing", "container"}, {"avro.codec", "zstandard"}},
    {{"avro.framing", "none"}, {"avro.encoding", "binary"}},
    {{"avro.framing", "none"}, {"avro.encoding", "json"}},
};

static weir_table table_in(size_t style)
{
    return (weir_table){"t", fields, styles[style], COUNT_OF(fields), COUNT_OF(styles[style])};
}

typedef struct {
    int64_t id;
    weir_text note, tags;
    bool has_no_note;
    char room[128];
} Row;

static void make_row(size_t number, Row *row)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789ABCD";
    row->id = (int64_t)(((uint64_t)number * 0x9E3779B97F4A7C15) >> number);
    row->has_no_note = number % 5 == 0;
    row->note = weir_text_of(letters, row->has_no_note ? 0 : (uint32_t)number);
    const void *elements[] = {&row->note, &row->id};
    assert_int_equal(weir_build(&fields[TAGS].type, elements, number % 2 * 2, row->room,
                                sizeof row->room, &row->tags),
                     WEIR_OK);
}

static weir_status encode(RtMemory *memory, const weir_table *table, RtBuffer *bytes)
{
    RtEncoder *encoder = rt_encoder_open(memory, rt_avro_format.encoder, table, false);
    weir_status status = encoder ? WEIR_OK : WEIR_NO_MEMORY;
    for (size_t number = 0; !status && number < ROWS; number++) {
        Row row;
        make_row(number, &row);
        weir_column columns[] = {{&row.id}, {&row.note, &row.has_no_note}, {&row.tags}};
        status = rt_encode_row(encoder, &(weir_batch){columns, 1}, 0);
        if (!status && ((number + 1) % ROWS_OF_A_BLOCK == 0 || number + 1 == ROWS))
            status = rt_encode_flush(encoder, number + 1 == ROWS);
    }
    if (!status)
        rt_buffer_add(bytes, encoder->out.bytes, encoder->out.size);
    rt_encoder_close(encoder);
    return status;
}

typedef struct {
    weir_status status;
    size_t rows, right_rows;
    uint64_t line;
} Result;

static bool same_text(const weir_column *column, size_t row, const weir_text *wanted)
{
    const weir_text *found = (const weir_text *)column->values + row;
    return found->size == wanted->size &&
           memcmp(weir_text_bytes(found), weir_text_bytes(wanted), found->size) == 0;
}

static void count_rows(void *decoder, const weir_batch *batch, Result *result)
{
    for (size_t i = 0; i < batch->rows; i++) {
        Row row;
        make_row(result->rows++ % ROWS, &row);
        assert_int_equal(rt_avro_format.decoder->row_line(decoder, i), result->rows);
        result->right_rows += ((const int64_t *)batch->columns[ID].values)[i] == row.id &&
                              rt_column_is_null(&batch->columns[NOTE], i) == row.has_no_note &&
                              same_text(&batch->columns[NOTE], i, &row.note) &&
                              same_text(&batch->columns[TAGS], i, &row.tags);
    }
}

static void drain(void *decoder, Result *result)
{
    weir_batch batch = {0};
    RtRemark failure;
    do {
        if (!rt_avro_format.decoder->next(decoder, &batch, &failure)) {
            result->status = failure.status;
            result->line = failure.line;
            return;
        }
        count_rows(decoder, &batch, result);
    } while (batch.rows);
}

static Result decode(RtMemory *memory, const weir_table *table, RtBytes bytes, size_t piece)
{
    const RtDecoderKind *kind = rt_avro_format.decoder;
    void *decoder = kind->open(memory, table);
    if (!decoder)
        return (Result){WEIR_NO_MEMORY};
    Result result = {0};
    for (size_t done = 0, size = 1; !result.status && size; done += size) {
        char *space = kind->space(decoder, &size);
        if (!space) {
            result.status = WEIR_NO_MEMORY;
            break;
        }
        size = size < piece ? size : piece;
        size = size < bytes.size - done ? size : bytes.size - done;
        if (bytes.bytes)
            memcpy(space, bytes.bytes + done, size);
        kind->fill(decoder, size);
        drain(decoder, &result);
    }
    kind->close(decoder);
    return result;
}

static void for_each_style(void (*check)(const weir_table *table, RtBytes bytes))
{
    for (size_t style = 0; style < COUNT_OF(styles); style++) {
        RtMemory memory = {0};
        RtBuffer bytes = {&memory};
        weir_table table = table_in(style);
        assert_int_equal(encode(&memory, &table, &bytes), WEIR_OK);
        check(&table, (RtBytes){bytes.bytes, bytes.size});
        rt_buffer_free(&bytes);
    }
}

static void check_pieces(const weir_table *table, RtBytes bytes)
{
    for (size_t piece = 1; piece < 4 * bytes.size; piece += piece / 3 + 1) {
        Result result = decode(&(RtMemory){0}, table, bytes, piece);
        assert_int_equal(result.status, WEIR_OK);
        assert_int_equal(result.rows, ROWS);
        assert_int_equal(result.right_rows, ROWS);
    }
}

static void pieces_of_any_size_give_the_same_rows(void **state)
{
    (void)state;
    for_each_style(check_pieces);
}

/* A cut passes only at the start, or after the header, a block or a message. */
static void check_cuts(const weir_table *table, RtBytes bytes)
{
    bool is_container = strcmp(rt_option_text(table, "avro.framing"), "container") == 0;
    size_t passed = 0;
    for (size_t size = 0; size < bytes.size; size++) {
        Result result = decode(&(RtMemory){0}, table, (RtBytes){bytes.bytes, size}, SIZE_MAX);
        assert_int_equal(result.right_rows, result.rows);
        if (result.status)
            assert_int_equal(result.line, result.rows + 1);
        passed += !result.status && (is_container || !size || bytes.bytes[size] != '\n');
    }
    assert_in_range(passed, 1, is_container ? 2 + ROWS / ROWS_OF_A_BLOCK : ROWS);
}

static void a_cut_stream_is_an_error_at_the_next_row(void **state)
{
    (void)state;
    for_each_style(check_cuts);
}

static void check_damage(const weir_table *table, RtBytes bytes)
{
    const char *codec = table->options[1].value;
    bool has_checksums = strcmp(codec, "snappy") == 0 || strcmp(codec, "zstandard") == 0;
    const char *first_block = memmem(bytes.bytes, bytes.size, "avro.codec", strlen("avro.codec"));
    uint64_t seed = 1;
    for (size_t place = 0; place < bytes.size; place++) {
        char *byte = (char *)bytes.bytes + place, sound = *byte;
        *byte = (char)(sound ^ (1 + random_below(&seed, UINT8_MAX)));
        Result result = decode(&(RtMemory){0}, table, bytes, SIZE_MAX);
        *byte = sound;
        assert_int_not_equal(result.status, WEIR_NO_MEMORY);
        if (has_checksums && byte > first_block)
            assert_true(result.status || result.right_rows == ROWS);
    }
}

static void damage_is_safe_and_checksums_find_it(void **state)
{
    (void)state;
    for_each_style(check_damage);
}

static void check_failing_heap(const weir_table *table, RtBytes bytes)
{
    for (long request = 1;; request++) {
        TestHeap heap = {.fail_at = request};
        RtMemory memory = {test_allocator(&heap)};
        RtBuffer written = {.memory = &(RtMemory){.held = 0}};
        weir_status status = encode(&memory, table, &written);
        if (!status)
            status = decode(&memory, table, bytes, SIZE_MAX).status;
        rt_buffer_free(&written);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped)
            return;
    }
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    for_each_style(check_failing_heap);
}

static void each_allocation_may_fail_under_stated_schemas(void **state)
{
    (void)state;
    static const weir_option options[] = {
        {"avro.framing", "none"},
        {"avro.writer-schema", "{\"type\":\"record\",\"name\":\"r\",\"fields\":["
                               "{\"name\":\"n\",\"type\":[\"long\",\"string\"]},"
                               "{\"name\":\"note\",\"type\":[\"null\",\"r\"]}]}"},
        {"avro.reader-schema", "{\"type\":\"record\",\"name\":\"r\",\"fields\":["
                               "{\"name\":\"id\",\"aliases\":[\"n\"],\"type\":\"long\"},"
                               "{\"name\":\"tags\",\"type\":{\"type\":\"map\",\"values\":\"long\"},"
                               "\"default\":{\"b\":1,\"a\":2}}]}"},
    };
    static const char message[] = {0, 2, 2, 0, 4, 0};
    weir_table table = {"t", fields, options, COUNT_OF(fields), COUNT_OF(options)};
    for (long request = 1;; request++) {
        TestHeap heap = {.fail_at = request};
        Result result = decode(&(RtMemory){test_allocator(&heap)}, &table,
                               (RtBytes){message, sizeof message}, SIZE_MAX);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(result.status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_int_equal(result.rows, 1);
            return;
        }
    }
}

/* The first six are the specification's examples. */
static void numbers_are_in_zigzag_form(void **state)
{
    (void)state;
    static const struct {
        int64_t number;
        size_t size;
        char bytes[RT_AVRO_PADDING];
    } examples[] = {
        {0, 1, "\x00"},
        {-1, 1, "\x01"},
        {1, 1, "\x02"},
        {-2, 1, "\x03"},
        {-64, 1, "\x7F"},
        {64, 2, "\x80\x01"},
        {INT64_MAX, 10, "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"},
        {INT64_MIN, 10, "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"},
    };
    int64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const char *bytes = examples[i].bytes;
        assert_ptr_equal(rt_avro_decode_number(bytes, &number), bytes + examples[i].size);
        assert_int_equal(number, examples[i].number);
    }
    assert_null(rt_avro_decode_number("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x02", &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_in_zigzag_form),
        cmocka_unit_test(pieces_of_any_size_give_the_same_rows),
        cmocka_unit_test(a_cut_stream_is_an_error_at_the_next_row),
        cmocka_unit_test(damage_is_safe_and_checksums_find_it),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(each_allocation_may_fail_under_stated_schemas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
