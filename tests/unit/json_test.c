/* The JSON decoder however its input is cut, and it and the functions when memory runs out. */
#include <stdio.h>

#include "runtime/formats/format.h"
#include "runtime/formats/json/functions.h"
#include "tests/unit/unit.h"

#define TEXT(string) (&(weir_text[]){weir_text_of(string, sizeof(string) - 1)}[0])

enum { ROWS = 2500 };

static const weir_field element = {"", {WEIR_STRING, .nullable = true}};
static const weir_field fields[] = {
    {"n", {WEIR_INT}},
    {"tags", {WEIR_ARRAY, .nullable = true, .member_count = 1, .members = &element}},
    {"never", {WEIR_INT}, .unused = true},
};

/* Row i has n = i, and is on line i + 1 or, as half of an update, on line i / 2 + 1. */
static size_t write_rows(char *text, bool as_updates)
{
    char *end = text;
    for (int i = 0; i < ROWS; i++) {
        if (as_updates)
            end = stpcpy(end, i % 2 ? ",\"after\":" : "{\"op\":\"u\",\"before\":");
        end +=
            sprintf(end, "{\"never\":\"x\",\"tags\":[[%d],\"a rather long tag\"],\"n\":%d}", i, i);
        if (!as_updates || i % 2)
            end = stpcpy(end, as_updates ? "}\n" : "\r\n");
    }
    return (size_t)(end - text) - 1;
}

static void check_batch(const RtFormat *format, void *decoder, const weir_batch *batch, int first)
{
    for (size_t row = 0; row < batch->rows; row++) {
        int i = first + (int)row;
        char wanted[16];
        uint32_t size = 0;
        const char *tag =
            weir_element_bytes((const weir_text *)batch->columns[1].values + row, 0, &size);
        assert_int_equal(((const int32_t *)batch->columns[0].values)[row], i);
        assert_int_equal(size, sprintf(wanted, "[%d]", i));
        assert_memory_equal(tag, wanted, size);
        assert_int_equal(format->decoder->row_line(decoder, row),
                         (format->holds_changes ? i / 2 : i) + 1);
        if (format->holds_changes)
            assert_int_equal(batch->changes[row], i % 2 ? WEIR_UPDATE_AFTER : WEIR_UPDATE_BEFORE);
    }
}

/* The number of rows, or -1 if memory ran out. */
static int read_rows(const RtFormat *format, void *decoder, size_t most_bytes)
{
    static char text[ROWS * 100];
    const RtDecoderKind *kind = format->decoder;
    size_t size = write_rows(text, format->holds_changes);
    int rows = 0;
    for (size_t at = 0, piece = 1; piece; at += piece) {
        char *space = kind->space(decoder, &piece);
        if (!space)
            return -1;
        piece = piece < most_bytes ? piece : most_bytes;
        piece = piece < size - at ? piece : size - at;
        memcpy(space, text + at, piece);
        kind->fill(decoder, piece);
        weir_batch batch;
        do {
            RtRemark failure;
            if (!kind->next(decoder, &batch, &failure)) {
                assert_string_equal(failure.message, "out of memory");
                return -1;
            }
            check_batch(format, decoder, &batch, rows);
            rows += (int)batch.rows;
        } while (batch.rows);
    }
    return rows;
}

static int decode(const RtFormat *format, TestHeap *heap, size_t most_bytes)
{
    RtMemory memory = {.allocator = test_allocator(heap)};
    weir_option option = {"format", format->name};
    weir_table table = {"t", fields, &option, 3, 1};
    void *decoder = format->decoder->open(&memory, &table);
    int rows = decoder ? read_rows(format, decoder, most_bytes) : -1;
    if (decoder)
        format->decoder->close(decoder);
    assert_int_equal(heap->live_bytes, 0);
    return rows;
}

static void reads_of_any_size_give_the_same_rows(void **state)
{
    (void)state;
    for (size_t most = 1; most < 1000000; most *= 7) {
        assert_int_equal(decode(&rt_json_format, &(TestHeap){0}, most), ROWS);
        assert_int_equal(decode(&rt_debezium_json_format, &(TestHeap){0}, most), ROWS);
    }
}

/* Folds in all that a user could see of a stream: its rows, their lines, and what is said. */
static void fold(uint64_t *digest, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
}

static void fold_remark(void *digest, const RtRemark *remark)
{
    fold(digest, &remark->line, sizeof remark->line);
    fold(digest, remark->message, strlen(remark->message));
}

static void fold_batch(uint64_t *digest, void *decoder, const weir_batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        const weir_text *tags = (const weir_text *)batch->columns[1].values + row;
        uint64_t line = rt_json_format.decoder->row_line(decoder, row);
        fold(digest, &line, sizeof line);
        fold(digest, (const int32_t *)batch->columns[0].values + row, sizeof(int32_t));
        fold(digest, weir_text_bytes(tags), tags->size);
    }
}

static uint64_t digest_of(void *decoder, const char *text, size_t size, size_t most_bytes)
{
    const RtDecoderKind *kind = rt_json_format.decoder;
    uint64_t digest = 0;
    RtRemark failure = {0};
    for (size_t at = 0, piece = 1; piece && !failure.status; at += piece) {
        char *space = kind->space(decoder, &piece);
        piece = most_bytes < size - at ? most_bytes : size - at;
        memcpy(space, text + at, piece);
        kind->fill(decoder, piece);
        for (weir_batch batch; kind->next(decoder, &batch, &failure) && batch.rows;)
            fold_batch(&digest, decoder, &batch);
    }
    fold_remark(&digest, &failure);
    kind->report(decoder, fold_remark, &digest);
    kind->reset(decoder);
    return digest;
}

static void damaged_text_reads_alike_however_it_is_cut(void **state)
{
    (void)state;
    static const char clean[] =
        "\xEF\xBB\xBF{\"n\":1,\"tags\":[\"\\ud83d\\ude00 \xC3\xA9\",true,{\"a\":-1.5e3}]}\r\n"
        "{\n  \"n\": 2,\n  \"tags\": [\n    \"a tag that is longer than two vectors\"\n  ]\n}\n"
        "[{\"n\":3},{\"n\":44,\"never\":null}]\n[\n {\"n\":5}\n,\n "
        "{\"tags\":[],\"n\":6}\n]\n{\"n\":7}";
    static const char damage[] = "{}[]\",:\\ \n\r0-.etn\x80\xC3\x00";
    uint64_t random = 1;
    RtMemory memory = {0};
    for (int ignores = 0; ignores < 2; ignores++) {
        weir_option options[] = {{"format", "json"},
                                 {"json.ignore-parse-errors", ignores ? "true" : "false"}};
        weir_table table = {"t", fields, options, 3, 2};
        void *decoder = rt_json_format.decoder->open(&memory, &table);
        for (int round = 0; round < 2000; round++) {
            char text[sizeof clean];
            memcpy(text, clean, sizeof clean);
            for (int i = 0; i < round % 4; i++)
                text[random_below(&random, sizeof clean - 1)] =
                    damage[random_below(&random, sizeof damage - 1)];
            uint64_t whole = digest_of(decoder, text, sizeof clean - 1, sizeof clean);
            assert_int_equal(digest_of(decoder, text, sizeof clean - 1, 1), whole);
            assert_int_equal(digest_of(decoder, text, sizeof clean - 1, 2 + round % 50), whole);
        }
        rt_json_format.decoder->close(decoder);
    }
}

static void the_decoder_survives_each_allocation_failing(void **state)
{
    (void)state;
    for (TestHeap heap = {.tripped = true}; heap.tripped;) {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        int rows = decode(&rt_debezium_json_format, &heap, SIZE_MAX);
        assert_int_equal(rows, heap.tripped ? -1 : ROWS);
    }
}

static void the_functions_survive_each_allocation_failing(void **state)
{
    (void)state;
    static const char wanted[] = "[{\"a\":3,\"long enough\":[1]},{}]";
    for (TestHeap heap = {.tripped = true}; heap.tripped;) {
        heap = (TestHeap){.fail_at = heap.fail_at + 1};
        RtMemory memory = {.allocator = test_allocator(&heap)};
        RtSlots slots = {&memory};
        RtArena scratch = {&memory};
        weir_text result;
        RtOutcome outcome =
            rt_json_pick(&slots, 0, &scratch, &result,
                         TEXT("{\"x\": {\"long enough\": [1], \"a\": 2, \"a\": 3}, \"y\": {}}"),
                         TEXT("$.*"), RT_PICK_NESTED, 0);
        assert_int_equal(outcome, heap.tripped ? RT_NO_MEMORY : RT_OK);
        if (outcome == RT_OK) {
            assert_int_equal(result.size, strlen(wanted));
            assert_memory_equal(weir_text_bytes(&result), wanted, result.size);
        }
        rt_slots_close(&slots);
        rt_arena_free(&scratch);
        assert_int_equal(heap.live_bytes, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_of_any_size_give_the_same_rows),
        cmocka_unit_test(damaged_text_reads_alike_however_it_is_cut),
        cmocka_unit_test(the_decoder_survives_each_allocation_failing),
        cmocka_unit_test(the_functions_survive_each_allocation_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
