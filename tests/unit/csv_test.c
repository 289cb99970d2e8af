/* The CSV decoder's behaviour, by example. Each runs under every kernel, whole and in pieces. */
#include "csv_harness.h"

#define STRING {.kind = WEIR_STRING, .nullable = true}
#define INT {.kind = WEIR_INT, .nullable = true}

static const weir_field tick_fields[] = {
    {.name = "symbol", .type = STRING},
    {.name = "price", .type = {.kind = WEIR_DOUBLE, .nullable = true}},
    {.name = "day", .type = {.kind = WEIR_DATE, .nullable = true}},
};
static const weir_field pair_fields[] = {{.name = "name", .type = STRING},
                                         {.name = "n", .type = INT}};
static const weir_field strict_fields[] = {{.name = "a", .type = INT},
                                           {.name = "b", .type = {.kind = WEIR_INT}}};
static const weir_field unused_fields[] = {{.name = "name", .type = STRING, .unused = true},
                                           {.name = "n", .type = INT}};

static const weir_table ticks = {.fields = tick_fields, .field_count = 3};
static const weir_table pairs = {.fields = pair_fields, .field_count = 2};
static const weir_table names = {.fields = pair_fields, .field_count = 1};
static const weir_table strict = {.fields = strict_fields, .field_count = 2};
static const weir_table partly_used = {.fields = unused_fields, .field_count = 2};

typedef struct {
    const weir_table *table;
    const char *input, *rows;
    weir_option options[3];
    size_t size; /* of an input with zeros in it */
    uint64_t error_line;
    const char *error; /* a part of the message */
} Example;

static bool read_options(const weir_option *options, RtCsvDialect *dialect,
                         RtOptionProblem *problem)
{
    weir_table table = {.options = options};
    while (options[table.option_count].key)
        table.option_count++;
    return rt_csv_read_dialect(&table, dialect, problem);
}

static RtCsvReport check_once(const Example *example, RtCsvKernel kernel, int longest_read)
{
    RtCsvDialect dialect;
    RtOptionProblem problem;
    assert_true(read_options(example->options, &dialect, &problem));
    RtCsvText input = {example->input, example->size ? example->size : strlen(example->input)};
    Decoded got = decode(example->table, &dialect, kernel, input, longest_read);
    if (example->error ? !strstr(got.failure.message, example->error) : got.status != WEIR_OK)
        fail_msg("\"%.200s\" gave \"%s\"", example->input, got.failure.message);
    assert_string_equal(got.rows, example->rows ? example->rows : "");
    assert_int_equal(got.status, example->error ? WEIR_BAD_DATA : WEIR_OK);
    assert_int_equal(got.failure.line, example->error_line);
    free(got.rows);
    return got.report;
}

static RtCsvReport check(const Example *example)
{
    FOR_EACH_KERNEL (kernel) {
        check_once(example, kernel, 1);
        check_once(example, kernel, 7);
        check_once(example, kernel, 1 << 30);
    }
    return check_once(example, RT_CSV_BEST_KERNEL, 1 << 30);
}

#define GIVES(TABLE, INPUT, ROWS, ...) \
    check(&(Example){.table = &(TABLE), .input = (INPUT), .rows = (ROWS), __VA_ARGS__})
#define WITH(key, value) .options = {{"csv." key, value}}
#define THEN_FAILS(line, part) .error_line = (line), .error = (part)

static void line_ends(void **state)
{
    (void)state;
    GIVES(pairs, "", "");
    GIVES(pairs, "a,1\nb,2", "1:a|1\n2:b|2\n");
    GIVES(pairs, "a,1\r\nb,2\r\n", "1:a|1\n2:b|2\n");
    GIVES(pairs, "a,1\rb,2\r", "1:a|1\n2:b|2\n");
    GIVES(pairs, "\n\r\na,1\r\r\n  \n,2\n\n", "3:a|1\n6:|2\n");
    GIVES(names, "a\r\n\r\n\"\"\r\n \r\n", "1:a\n3:\n4: \n");
}

static void quotes(void **state)
{
    (void)state;
    GIVES(pairs, "\"a,b\",\"1\"\n\"say \"\"hi\"\"\",2\n", "1:a,b|1\n2:say \"hi\"|2\n");
    GIVES(pairs, "\"a\r\nb\nc\",1\nd,2\n", "1:a\r\nb\nc|1\n4:d|2\n");
    GIVES(pairs, "5\" nails,1\n \"b\" ,2\n\"c\" ,\"\"\n", "1:5\" nails|1\n2: \"b\" |2\n3:c|~\n");
    GIVES(pairs, "a,1\n\"b\"c,2\n", "1:a|1\n", THEN_FAILS(2, "after its closing quote"));
    GIVES(pairs, "a,1\n\"b,2\nc,3\n", "1:a|1\n", THEN_FAILS(2, "never closed"));
    GIVES(pairs, "a,x\n\"b,2\n", "1:a|~\n", WITH("ignore-parse-errors", "true"),
          THEN_FAILS(2, "never closed"));
    GIVES(pairs, "'a,b',1\n\"c\",2\n", "1:a,b|1\n2:\"c\"|2\n", WITH("quote-character", "'"));
    GIVES(pairs, "\"a,1\n", "1:\"a|1\n", WITH("disable-quote-character", "true"));
}

static void escapes_comments_and_spaces(void **state)
{
    (void)state;
    GIVES(pairs, "a\\,b,1\n\"3\\\"\",2\n\\\\\\t,3\n", "1:a,b|1\n2:3\"|2\n3:\\\t|3\n",
          WITH("escape-character", "\\"));
    GIVES(names, "a\nb\\", "1:a\n", WITH("escape-character", "\\"), THEN_FAILS(2, "escape"));
    GIVES(pairs, "# it's \"odd, this\na#,1\n#b,2\n\"#c\",3\n", "2:a#|1\n4:#c|3\n",
          WITH("allow-comments", "true"));
    GIVES(pairs, " a b , 1\n  \"c, \" ,2\n", "1:a b|1\n2:c, |2\n", WITH("trim-spaces", "true"));
    GIVES(pairs, "a,b\t1\n", "1:a,b|1\n", WITH("field-delimiter", "\\t"));
}

static void nulls(void **state)
{
    (void)state;
    GIVES(pairs, ",\nnull, \n", "1:|~\n2:null|~\n");
    GIVES(pairs, "-9,-9\n,-8\n", "1:~|~\n2:|-8\n", WITH("null-literal", "-9"));
    GIVES(pairs, ",1\n", "1:~|1\n", WITH("null-literal", ""));
    GIVES(pairs, ",1\n", "1:~|1\n", WITH("empty-string-as-null", "true"));
    GIVES(pairs, "a,1\n\\N,\\N\n", "1:a|1\n2:~|~\n",
          .options = {{"csv.null-literal", "\\N"}, {"csv.escape-character", "\\"}});
    GIVES(strict, ",1\n2,\n", "1:~|1\n", THEN_FAILS(2, "column b: '' means NULL"));
}

static void row_widths(void **state)
{
    (void)state;
    GIVES(pairs, "a,1\nb\n", "1:a|1\n", THEN_FAILS(2, "1 field where the table has 2: 'b'"));
    GIVES(pairs, "a,1\nb,2,3\n4\n", "1:a|1\n", THEN_FAILS(2, "3 fields"));
    GIVES(pairs, "a,1,\n", "1:a|1\n");
    GIVES(pairs, "a,1,\n", "", WITH("allow-trailing-comma", "false"), THEN_FAILS(1, "3 fields"));
    GIVES(pairs, "a,1,x,y\n", "1:a|1\n", WITH("ignore-trailing-unmappable", "true"));
}

static void the_earliest_problem_is_the_one_reported(void **state)
{
    (void)state;
    GIVES(strict, "1,2\n3,x4\ny,5\n6\n", "1:1|2\n", THEN_FAILS(2, "column b: cannot read 'x4'"));
    GIVES(strict, "1,2\n3,2147483648\n", "1:1|2\n", THEN_FAILS(2, "out of range for INT"));
}

static void parse_errors_can_be_ignored(void **state)
{
    (void)state;
    RtCsvReport report = GIVES(pairs, "a,x\nb\nc,1,2\nd,y\ne,5\n", "1:a|~\n2:b|~\n4:d|~\n5:e|5\n",
                               WITH("ignore-parse-errors", "true"));
    assert_int_equal(report.bad_fields, 2);
    assert_int_equal(report.padded_rows, 1);
    assert_int_equal(report.dropped_rows, 1);
    assert_int_equal(report.example_count, RT_CSV_MAX_EXAMPLES);
    for (int i = 0; i < RT_CSV_MAX_EXAMPLES; i++)
        assert_int_equal(report.examples[i].line, i + 1);

    report =
        GIVES(strict, "x,1\nx,y\n2,3\n", "1:~|1\n3:2|3\n", WITH("ignore-parse-errors", "true"));
    assert_int_equal(report.bad_fields, 1);
    assert_int_equal(report.dropped_rows, 1);
    GIVES(
        pairs, "a\nb,1\n", "2:b|1\n",
        .options = {{"csv.ignore-parse-errors", "true"}, {"csv.fail-on-missing-columns", "true"}});
}

#define TICK "A|1.5|2025-03-01\n"

static void headers(void **state)
{
    (void)state;
    GIVES(ticks, "Symbol, PRICE ,\"day\"\nA,1.5,2025-03-01\n", "2:" TICK);
    GIVES(ticks, "day,venue,price,symbol\n2025-03-01,X,1.5,A\n", "2:" TICK);
    GIVES(ticks, "\"symbol\";\"price\";\"day\"\r\nA;1.5;2025-03-01\r\n", "2:" TICK);
    GIVES(ticks, "symbol\tprice\tday\t\nA\t1.5\t2025-03-01\n", "2:" TICK);
    GIVES(ticks, "PRICE,symbol,price,day\n9,A,1.5,2025-03-01\n", "2:" TICK);
    GIVES(ticks, "symbol,price,day", "");
    GIVES(ticks, "symbol,price\nA,1.5\n", "", THEN_FAILS(1, "no column day"));
    GIVES(ticks, "symbol,price,day,price\n", "", THEN_FAILS(1, "more than one column price"));
    GIVES(ticks, "symbol;price;day\n", "", WITH("field-delimiter", ","), THEN_FAILS(1, "= ';'"));
    GIVES(pairs, "a,1\nname,n\n", "1:a|1\n", THEN_FAILS(2, "cannot read 'n'"));
    GIVES(names, "name\nb\n", "1:name\n2:b\n", WITH("header", "false"));
    GIVES(names, "title\nname\nb\n", "3:b\n", WITH("header", "true"));
    GIVES(names, "a\nb\n", "", WITH("header", "true"), THEN_FAILS(1, "'csv.header' is 'true'"));
    GIVES(pairs, "n,name\na,1\n", "2:a|1\n", WITH("ignore-first-line", "true"));
}

static void files_as_spreadsheets_save_them(void **state)
{
    (void)state;
    RtCsvReport report = GIVES(
        ticks, "\xef\xbb\xbfPrices,,\r\n,,\r\nsymbol,price,day\r\n,,\r\nA,1.5,2025-03-01\r\n,,\r\n",
        "5:" TICK);
    assert_int_equal(report.empty_rows, 2);
    GIVES(ticks, "sep=;\nA;1.5;2025-03-01\n", "2:" TICK);
    GIVES(ticks, "B,,\nA,1.5,2025-03-01\n", "1:B|~|~\n2:" TICK);

#define NINETEEN_TITLES "t\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\nt\n"
    GIVES(pairs, NINETEEN_TITLES "name,n\na,1\n", "21:a|1\n");
    GIVES(pairs, NINETEEN_TITLES "t\nname,n\na,1\n", "", THEN_FAILS(1, "1 field"));
}

static void messages_name_the_cause(void **state)
{
    (void)state;
    GIVES(ticks, "A;1,5;2025-03-01\n", "", THEN_FAILS(1, "'csv.field-delimiter' = ';'"));
    GIVES(ticks, "symbol;price;day\nA;1,5;2025-03-01\n", "", THEN_FAILS(2, "decimal comma"));
    GIVES(ticks, "A,1.5,25/03/2025\n", "", THEN_FAILS(1, "'csv.date-order'"));
    GIVES(ticks, "A,1.5,1 Mar 2025\n", "", THEN_FAILS(1, "'csv.date-order'"));
    GIVES(ticks, "ticker,last,date\n", "", THEN_FAILS(1, "'csv.ignore-first-line'"));
    GIVES(pairs, "a,1\nb,12.0\n", "1:a|1\n", THEN_FAILS(2, "DECIMAL or DOUBLE"));
    GIVES(pairs, "a,1\nb,$12\n", "1:a|1\n", THEN_FAILS(2, "TRY_CAST"));
    GIVES(pairs, "a,1\nb,Total\n", "1:a|1\n", THEN_FAILS(2, "is a total"));
    GIVES(pairs, "a,1\nb, \"2,5\"\n", "1:a|1\n", THEN_FAILS(2, "'csv.trim-spaces'"));
    GIVES(ticks, "symbol,price,day\nsymbol,price,day\n", "", THEN_FAILS(2, "repeats the header"));
    GIVES(pairs, "a,1\nb,NA\n", "1:a|1\n", THEN_FAILS(2, "'csv.null-literal'"));
    GIVES(pairs, "\xff\xfez\0,\0", "", .size = 6, THEN_FAILS(1, "UTF-16"));
    GIVES(pairs, "z\0,\0", "", .size = 4, THEN_FAILS(1, "UTF-16"));
    GIVES(pairs, "\x1f\x8b\x08", "", THEN_FAILS(1, "gzip"));
    GIVES(pairs, "Zürich,1\nZ\xfcrich,2\n", "1:Zürich|1\n", THEN_FAILS(2, "not UTF-8"));
    GIVES(partly_used, "Z\xfcrich,2\n", "1:_|2\n");
}

static void stated_spellings(void **state)
{
    (void)state;
    GIVES(pairs, "Z\xfcrich,1\n\x80,2", "1:Zürich|1\n2:€|2\n", WITH("encoding", "windows-1252"));
    GIVES(pairs, "\xff\xfez\0,\0001\0\n\0y", "1:z|1\n", .size = 11, WITH("encoding", "UTF-16"),
          THEN_FAILS(2, "not in UTF-16"));
    GIVES(names, "ba", "1:ba\n", WITH("encoding", "CP1258")); /* which holds each letter back */
    GIVES(pairs, "a,1'234'567\nb,1'23\n", "1:a|1234567\n", WITH("thousands-separator", "'"),
          THEN_FAILS(2, "1'23"));
    GIVES(ticks, "A,1.234,\n", "", WITH("decimal-separator", ","), THEN_FAILS(1, "thousands"));
    GIVES(ticks, "A,1,12/31/2025\n", "", WITH("date-order", "day-first"),
          THEN_FAILS(1, "with the day first"));
    GIVES(pairs, "x\n\ny\na,1\n", "4:a|1\n", WITH("skip-lines", "2"));
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    static const weir_option bad[][3] = {
        {{"csv.field-delimeter", ";"}},
        {{"csv.field-delimiter", ";;"}},
        {{"csv.field-delimiter", "\n"}},
        {{"csv.field-delimiter", "\""}},
        {{"csv.escape-character", ","}},
        {{"csv.allow-comments", "yes"}},
        {{"csv.header", "maybe"}},
        {{"csv.encoding", "UTF-8//IGNORE"}},
        {{"csv.encoding", "Klingon"}},
        {{"csv.thousands-separator", "."}},
        {{"csv.decimal-separator", ";"}},
        {{"csv.quote-character", "'"}, {"csv.disable-quote-character", "true"}},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        RtCsvDialect dialect;
        RtOptionProblem problem;
        assert_false(read_options(bad[i], &dialect, &problem));
        assert_int_equal(problem.option, 0);
    }
}

static size_t feed(RtCsvDecoder *decoder, const char *text)
{
    size_t capacity = 0;
    size_t size = strlen(text);
    weir_batch batch;
    memmove(rt_csv_space(decoder, &capacity), text, size);
    rt_csv_fill(decoder, size);
    assert_int_equal(rt_csv_next(decoder, &batch), WEIR_OK);
    assert_true(!batch.rows || !batch.columns[1].nulls);
    return batch.rows;
}

static void assert_text(RtCsvText text, const char *expected)
{
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.bytes, expected, text.size);
}

static void rows_come_at_once_and_a_reset_forgets_all(void **state)
{
    (void)state;
    RtMemory memory = {0};
    RtCsvDialect dialect = rt_csv_default_dialect();
    RtCsvDecoder *decoder = rt_csv_open(&memory, &pairs, &dialect, RT_CSV_BEST_KERNEL);
    weir_batch batch;
    assert_int_equal(feed(decoder, "n;name\r\n1;\"a"), 0);
    assert_int_equal(feed(decoder, "\"\r"), 1);
    assert_text(rt_csv_header_text(decoder), "n;name");
    assert_text(rt_csv_row_text(decoder, 0), "1;\"a\"");
    assert_int_equal(rt_csv_next(decoder, &batch), WEIR_OK);
    assert_int_equal(feed(decoder, "\n2;b\r\n3;\""), 1);
    assert_text(rt_csv_row_text(decoder, 0), "2;b");

    rt_csv_reset(decoder);
    assert_int_equal(feed(decoder, "c,4\n"), 1);
    assert_int_equal(rt_csv_row_line(decoder, 0), 1);
    assert_text(rt_csv_header_text(decoder), "");
    rt_csv_close(decoder);
}

/* A header, and then a row of `size` bytes that is mostly one quoted field. */
static RtCsvText long_row(size_t size, char filler)
{
    static const char top[] = "name,n\n\"";
    static const char bottom[] = "\",1\nb,2\n";
    size_t inside = size - 4;
    char *text = malloc(sizeof top + inside + sizeof bottom);
    memcpy(text, top, sizeof top);
    memset(text + strlen(top), filler, inside);
    memcpy(text + strlen(top) + inside, bottom, sizeof bottom);
    return (RtCsvText){text, strlen(text)};
}

/* Were a row scanned or moved again for each read, this would take hours. */
static void the_longest_row_may_come_in_small_reads(void **state)
{
    (void)state;
    RtCsvDialect dialect = rt_csv_default_dialect();
    for (size_t excess = 0; excess <= 1; excess++) {
        RtCsvText input = long_row(RT_CSV_MAX_ROW_BYTES + excess, ',');
        Decoded got = decode(&partly_used, &dialect, RT_CSV_BEST_KERNEL, input, 100);
        assert_int_equal(got.status, excess ? WEIR_LIMIT : WEIR_OK);
        assert_string_equal(got.rows, excess ? "" : "2:_|1\n3:_|2\n");
        free(got.rows);
        free((void *)input.bytes);
    }
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    RtCsvDialect dialect = rt_csv_default_dialect();
    dialect.ignore_trailing_unmappable = true;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "\"a \"\"title\"\"%9000s\"\nname,n,\"\"\"%20000s\"\n\"\"\"%300000s\",1", "", "",
            "");
    for (int i = 0; i < 40000; i++)
        fputc(',', out);
    fclose(out);

    for (long n = 1;; n++) {
        TestHeap heap = {.fail_at = n};
        RtMemory memory = {.allocator = test_allocator(&heap)};
        RtCsvDecoder *decoder = rt_csv_open(&memory, &pairs, &dialect, RT_CSV_BEST_KERNEL);
        Decoded got = {.status = WEIR_NO_MEMORY};
        if (decoder)
            got = decode_with(decoder, &pairs, (RtCsvText){text, size}, 1 << 30);
        rt_csv_close(decoder);
        free(got.rows);
        assert_int_equal(heap.live_bytes, 0);
        assert_int_equal(got.status, heap.tripped ? WEIR_NO_MEMORY : WEIR_OK);
        if (!heap.tripped) {
            assert_int_equal(got.size, strlen("3:\"|1\n") + 300000);
            break;
        }
    }
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends),
        cmocka_unit_test(quotes),
        cmocka_unit_test(escapes_comments_and_spaces),
        cmocka_unit_test(nulls),
        cmocka_unit_test(row_widths),
        cmocka_unit_test(the_earliest_problem_is_the_one_reported),
        cmocka_unit_test(parse_errors_can_be_ignored),
        cmocka_unit_test(headers),
        cmocka_unit_test(files_as_spreadsheets_save_them),
        cmocka_unit_test(messages_name_the_cause),
        cmocka_unit_test(stated_spellings),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(rows_come_at_once_and_a_reset_forgets_all),
        cmocka_unit_test(the_longest_row_may_come_in_small_reads),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
