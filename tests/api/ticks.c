#include "tests/api/ticks.h"

#include <stdio.h>

#include "notes_list.h"
#include "runs.h"
#include "runs_lanes.h"

enum { BUSY_SYMBOLS = 16, SHUFFLED = 500, HIGH = 70, WITHIN = 200 };
enum { SYMBOL_MAX = 32, NOTE_MAX = 400, CSV_LINE_MAX = 512 };

const Subject subjects[] = {
    {&runs_program}, {&runs_lanes_program}, {&notes_program, true}, {&notes_list_program, true}};

void assert_fails(weir_query *query, weir_status status, weir_status expected, const char *phrase)
{
    if (status != expected || !strstr(weir_message(query), phrase))
        fail_msg("status %d and \"%s\", not %d and \"%s\"", status, weir_message(query), expected,
                 phrase);
}

void keep_schema(struct ArrowSchema *schema)
{
    (void)schema;
    abort(); /* weir only borrows */
}

void keep_array(struct ArrowArray *array)
{
    (void)array;
    abort();
}

/* ---- Ticks ---- */

static void add_tick(Ticks *t, size_t i, bool churn, uint64_t *seed)
{
    char *symbol = t->symbol_bytes + t->symbol_ends[i], *note = t->note_bytes + t->note_ends[i];
    int number =
        churn && random_below(seed, 2) ? BUSY_SYMBOLS + (int)i : random_below(seed, BUSY_SYMBOLS);
    int symbol_size = sprintf(symbol, number % 2 ? "%d" : "%d is a long symbol", number);
    int note_size = 1 + random_below(seed, random_below(seed, 4) ? NOTE_MAX : 14);
    for (int at = 0; at < note_size; at++)
        note[at] = (char)('a' + random_below(seed, 26));
    t->symbol_ends[i + 1] = t->symbol_ends[i] + symbol_size;
    t->note_ends[i + 1] = t->note_ends[i] + note_size;
    t->symbols[i] = weir_text_of(symbol, symbol_size);
    t->notes[i] = weir_text_of(note, note_size);
    t->prices[i] = random_below(seed, 100);
    t->no_price[i] = !random_below(seed, 20);
    t->has_price[i / 8] |= !t->no_price[i] << i % 8;
    t->rows[i] = (Tick){t->symbols[i], t->prices[i], t->notes[i], t->times[i],
                        .is_null.price = t->no_price[i]};

    int ms = (int)t->times[i];
    char price[8] = "";
    if (!t->no_price[i])
        snprintf(price, sizeof price, "%d", (int)t->prices[i]);
    t->line_starts[i + 1] =
        t->line_starts[i] +
        sprintf(t->csv + t->line_starts[i], "%.*s;%s;%.*s;1970-01-01 00:%02d:%02d.%03d\n",
                symbol_size, symbol, price, note_size, note, ms / 60000, ms / 1000 % 60, ms % 1000);
}

Ticks make_ticks(size_t count, bool churn, uint64_t seed)
{
    Ticks t = {count};
#define ALLOCATE(member, each) t.member = calloc((count + 1) * (each), sizeof *t.member)
    ALLOCATE(rows, 1), ALLOCATE(symbols, 1), ALLOCATE(notes, 1), ALLOCATE(prices, 1);
    ALLOCATE(times, 1), ALLOCATE(no_price, 1), ALLOCATE(has_price, 1), ALLOCATE(line_starts, 1);
    ALLOCATE(symbol_ends, 1), ALLOCATE(symbol_bytes, SYMBOL_MAX);
    ALLOCATE(note_ends, 1), ALLOCATE(note_bytes, NOTE_MAX), ALLOCATE(csv, CSV_LINE_MAX);
    for (size_t i = 0; i < count; i++) {
        size_t other = i - random_below(&seed, (int)(i % SHUFFLED) + 1);
        t.times[i] = t.times[other];
        t.times[other] = (int64_t)i;
    }
    for (size_t i = 0; i < count; i++)
        add_tick(&t, i, churn, &seed);
    return t;
}

void free_ticks(Ticks *t)
{
    void *blocks[] = {t->rows,      t->symbols,      t->notes,     t->prices,      t->times,
                      t->no_price,  t->has_price,    t->csv,       t->line_starts, t->symbol_ends,
                      t->note_ends, t->symbol_bytes, t->note_bytes};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
}

/* ---- The model ---- */

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash * 31 + size;
}

/* `note` may be NULL. */
static void add_result(Digest *digest, const weir_text *symbol, int64_t began, int64_t price,
                       const weir_text *note)
{
    uint64_t hash = hash_bytes(1, weir_text_bytes(symbol), symbol->size);
    hash = (hash ^ (uint64_t)began << 8 ^ (uint64_t)price) * 0x100000001b3;
    digest->hash += note ? hash_bytes(hash, weir_text_bytes(note), note->size) : hash;
    digest->count++;
}

static bool same_text(const weir_text *a, const weir_text *b)
{
    return a->size == b->size && memcmp(weir_text_bytes(a), weir_text_bytes(b), a->size) == 0;
}

/* From each high price, walks back over its symbol's low ones for as long as WITHIN allows. */
Digest model(const Ticks *ticks, Subject subject)
{
    Digest digest = {0};
    Tick *by_time = calloc(ticks->count, sizeof *by_time);
    for (size_t i = 0; i < ticks->count; i++)
        by_time[ticks->times[i]] = ticks->rows[i];
    for (const Tick *high = by_time; high < by_time + ticks->count; high++) {
        if (high->is_null.price || high->price < HIGH)
            continue;
        const Tick *first = NULL;
        for (int64_t time = high->ts - 1; time >= 0 && time + WITHIN > high->ts; time--) {
            const Tick *low = &by_time[time];
            if (!same_text(&low->symbol, &high->symbol))
                continue;
            if (low->is_null.price || low->price >= HIGH)
                break;
            first = low;
        }
        if (first)
            add_result(&digest, &high->symbol, first->ts, high->price,
                       subject.has_notes ? &first->note : NULL);
    }
    free(by_time);
    return digest;
}

/* ---- The host ---- */

static bool take_structs(void *user, const notes_result_row *rows, size_t count)
{
    for (const notes_result_row *row = rows; row < rows + count; row++)
        add_result(&((Host *)user)->results, &row->symbol, row->began, row->price,
                   row->is_null.note ? NULL : &row->note);
    return true;
}

static bool take_batch(void *user, uint32_t output, const weir_batch *batch)
{
    const weir_column *columns = batch->columns;
    const weir_text *symbols = columns[notes_result_column_symbol].values;
    const int64_t *starts = columns[notes_result_column_began].values;
    const int64_t *prices = columns[notes_result_column_price].values;
    const weir_column *notes = &columns[notes_result_column_note];
    for (size_t i = 0; i < batch->rows; i++)
        add_result(&((Host *)user)->results, &symbols[i], starts[i], prices[i],
                   notes->nulls && notes->nulls[i] ? NULL : (const weir_text *)notes->values + i);
    return output == notes_output_result;
}

static weir_text arrow_text(const struct ArrowArray *array, int64_t row)
{
    const int64_t *ends = array->buffers[1];
    return weir_text_of((const char *)array->buffers[2] + ends[row],
                        (uint32_t)(ends[row + 1] - ends[row]));
}

static bool take_arrow(void *user, struct ArrowArray *array)
{
    struct ArrowArray **children = array->children;
    const int64_t *starts = children[notes_result_column_began]->buffers[1];
    const int64_t *prices = children[notes_result_column_price]->buffers[1];
    const uint8_t *has_note = children[notes_result_column_note]->buffers[0];
    for (int64_t i = 0; i < array->length; i++) {
        weir_text symbol = arrow_text(children[notes_result_column_symbol], i);
        weir_text note = arrow_text(children[notes_result_column_note], i);
        add_result(&((Host *)user)->results, &symbol, starts[i], prices[i],
                   !has_note || has_note[i / 8] >> i % 8 & 1 ? &note : NULL);
    }
    return true;
}

weir_status host_open(Host *host)
{
    const weir_override csv[] = {{"ticks", "format", "csv"}, {"ticks", "csv.field-delimiter", ";"}};
    weir_options options = {.allocator = host->allocator,
                            .on_batch = take_batch,
                            .user = host,
                            .overrides = csv,
                            .override_count = host->in == AS_BYTES ? COUNT_OF(csv) : 0};
    weir_status status = weir_open(host->subject.program, &options, &host->query);
    if (!status && host->out == AS_STRUCTS)
        return notes_on_result(host->query, take_structs);
    return !status && host->out == AS_ARROW ? weir_on_arrow(host->query, 0, take_arrow) : status;
}

static weir_status push_arrow(weir_query *query, const Ticks *t, size_t first, size_t count)
{
    enum { COLUMNS = notes_ticks_columns };
    struct ArrowSchema fields[] = {{"tsm:", "ts"}, {"u", "symbol"}, {"u", "note"}, {"l", "price"}};
    const void *buffers[][3] = {{NULL, t->times},
                                {NULL, t->symbol_ends, t->symbol_bytes},
                                {NULL, t->note_ends, t->note_bytes},
                                {t->has_price, t->prices}};
    struct ArrowArray arrays[COLUMNS], *children[COLUMNS];
    struct ArrowSchema *child_schemas[COLUMNS];
    size_t offset = first / 3; /* the rest is the struct's own */
    for (int i = 0; i < COLUMNS; i++) {
        arrays[i] = (struct ArrowArray){(int64_t)(t->count - offset), -1, (int64_t)offset,
                                        buffers[i][2] ? 3 : 2, .buffers = buffers[i]};
        children[i] = &arrays[i];
        child_schemas[i] = &fields[i];
    }
    struct ArrowSchema schema = {"+s", .n_children = COLUMNS, child_schemas,
                                 .release = keep_schema};
    struct ArrowArray array = {
        (int64_t)count,         0,        (int64_t)(first - offset), 1, COLUMNS,
        (const void *[]){NULL}, children, .release = keep_array};
    return weir_push_arrow(query, 0, &schema, &array);
}

weir_status host_push(Host *host, const Ticks *t, size_t first, size_t count)
{
    weir_column columns[] = {{t->symbols + first},
                             {t->prices + first, t->no_price + first},
                             {t->notes + first},
                             {t->times + first}};
    /* Pieces end within lines, and the last line has no line break. */
    size_t start = first ? t->line_starts[first] - 9 : 0;
    size_t end = t->line_starts[first + count] - (first + count < t->count ? 9 : 1);
    switch (host->in) {
    case AS_STRUCTS: return notes_push_ticks(host->query, t->rows + first, count);
    case AS_BATCHES: return weir_push_batch(host->query, 0, &(weir_batch){columns, count});
    case AS_ARROW: return push_arrow(host->query, t, first, count);
    default: return weir_push_bytes(host->query, 0, t->csv + start, end - start);
    }
}

weir_status host_run(Host *host, const Ticks *ticks, size_t step)
{
    weir_status status = host_open(host);
    for (size_t first = 0; !status && first < ticks->count; first += step)
        status = host_push(host, ticks, first,
                           ticks->count - first < step ? ticks->count - first : step);
    if (!status)
        status = weir_finish(host->query);
    weir_close(host->query);
    return status;
}
