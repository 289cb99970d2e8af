/* Times the V-shape query through the C API, and prints lines of NAME,FIGURE. As in by-hand.c, rows
 * are decoded a chunk at a time, and only matching them is timed.
 * usage: embedded TICKS.csv */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "loader.h"
#include "vshape.h"
#include "vshape_native.h"
#include "vshape_prompt.h"
#include "vshape_prompt_native.h"

enum { CHUNK = 32 * 1024, SYMBOL_MAX = WEIR_TEXT_INLINE, SLOWEST_NS = 1 << 16 };

typedef enum { BATCH, ARROW, STRUCTS, ONE_ROW } Form;

typedef struct {
    Form form;
    weir_query *query;
    size_t filled, rows, results, allocations;
    int64_t spent, pushed_at;
    size_t delays[SLOWEST_NS + 1]; /* how many results took each number of nanoseconds */

    vshape_ticks_row structs[CHUNK];
    weir_text symbols[CHUNK];
    double prices[CHUNK];
    int64_t times[CHUNK];
    int32_t symbol_ends[CHUNK + 1];
    char symbol_bytes[CHUNK * SYMBOL_MAX];
} Trial;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void check(weir_query *query, weir_status status)
{
    if (status) {
        fprintf(stderr, "embedded: %s\n", weir_message(query));
        exit(1);
    }
}

/* The first chunk is the warm-up. */
static void *resize(void *user, void *block, size_t old_size, size_t new_size)
{
    Trial *t = user;
    (void)old_size;
    t->allocations += new_size && t->rows;
    if (new_size)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

/* ---- Results, in the form that the rows came in ---- */

static bool on_batch(void *user, uint32_t output, const weir_batch *results)
{
    (void)output;
    ((Trial *)user)->results += results->rows;
    return true;
}

static bool on_arrow(void *user, struct ArrowArray *results)
{
    ((Trial *)user)->results += (size_t)results->length;
    return true;
}

static bool on_structs(void *user, const vshape_result_row *rows, size_t count)
{
    Trial *t = user;
    (void)rows;
    if (t->pushed_at && t->rows) {
        int64_t delay = now() - t->pushed_at;
        t->delays[delay < SLOWEST_NS ? delay : SLOWEST_NS] += count;
    }
    t->results += count;
    return true;
}

/* ---- Rows ---- */

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static weir_status push_arrow(Trial *t)
{
    int64_t rows = (int64_t)t->filled;
    struct ArrowSchema *fields[] = {&(struct ArrowSchema){"u", "symbol"},
                                    &(struct ArrowSchema){"g", "price"},
                                    &(struct ArrowSchema){"tsm:", "ts"}};
    const void *buffers[][3] = {
        {NULL, t->symbol_ends, t->symbol_bytes}, {NULL, t->prices}, {NULL, t->times}, {NULL}};
    struct ArrowArray *children[] = {
        &(struct ArrowArray){rows, .n_buffers = 3, .buffers = buffers[0]},
        &(struct ArrowArray){rows, .n_buffers = 2, .buffers = buffers[1]},
        &(struct ArrowArray){rows, .n_buffers = 2, .buffers = buffers[2]}};
    struct ArrowSchema schema = {"+s", .n_children = 3, fields, .release = release_schema};
    struct ArrowArray array = {rows,       .n_buffers = 1, 3,
                               buffers[3], children,       .release = release_array};
    return weir_push_arrow(t->query, vshape_input_ticks, &schema, &array);
}

static weir_status push_singly(Trial *t)
{
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < t->filled; i++) {
        t->pushed_at = now();
        status = vshape_push_ticks(t->query, &t->structs[i], 1);
    }
    t->pushed_at = 0;
    return status;
}

static weir_status push(Trial *t)
{
    weir_column columns[] = {[vshape_ticks_column_symbol] = {t->symbols},
                             [vshape_ticks_column_price] = {t->prices},
                             [vshape_ticks_column_ts] = {t->times}};
    switch (t->form) {
    case BATCH:
        return weir_push_batch(t->query, vshape_input_ticks, &(weir_batch){columns, t->filled});
    case ARROW: return push_arrow(t);
    case STRUCTS: return vshape_push_ticks(t->query, t->structs, t->filled);
    default: return push_singly(t);
    }
}

static void time_chunk(Trial *t)
{
    int64_t start = now();
    check(t->query, push(t));
    t->spent += now() - start;
    t->rows += t->filled;
    t->filled = 0;
}

static void add_row(Trial *t, const loader_result_row *row)
{
    size_t i = t->filled++;
    if (t->form >= STRUCTS) {
        t->structs[i] = (vshape_ticks_row){row->symbol, row->price, .ts = row->ts};
        return;
    }
    t->prices[i] = row->price;
    t->times[i] = row->ts;
    if (t->form == BATCH) {
        t->symbols[i] = row->symbol;
    } else {
        memcpy(t->symbol_bytes + t->symbol_ends[i], weir_text_bytes(&row->symbol), SYMBOL_MAX);
        t->symbol_ends[i + 1] = t->symbol_ends[i] + (int32_t)row->symbol.size;
    }
}

static bool on_loaded(void *user, const loader_result_row *rows, size_t count)
{
    Trial *t = user;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].symbol.size > SYMBOL_MAX)
            return false;
        add_row(t, &rows[i]);
        if (t->filled == CHUNK)
            time_chunk(t);
    }
    return true;
}

static void load(Trial *t, const char *path)
{
    char bytes[1 << 16];
    weir_query *loader = NULL;
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    weir_status status = loader_open(&(weir_options){.user = t}, &loader);
    check(loader, status ? status : loader_on_result(loader, on_loaded));
    while (!feof(file) && !ferror(file))
        check(loader, weir_push_bytes(loader, 0, bytes, fread(bytes, 1, sizeof bytes, file)));
    check(loader, weir_finish(loader));
    weir_close(loader);
    fclose(file);
    time_chunk(t);
}

/* ---- Figures ---- */

static int percentile(const Trial *t, double share)
{
    size_t total = 0, below = 0;
    for (int delay = 0; delay <= SLOWEST_NS; delay++)
        total += t->delays[delay];
    int delay = 0;
    while (delay < SLOWEST_NS && (double)(below += t->delays[delay]) < share * (double)total)
        delay++;
    return delay;
}

static void run(const char *path, const char *cpu, const weir_program *program, Form form)
{
    static const char *const names[] = {"weir_batch", "Arrow", "structs", "one row"};
    static Trial trial;
    Trial *t = memset(&trial, 0, sizeof trial);
    t->form = form;
    weir_status status =
        weir_open(program, &(weir_options){{resize, t}, on_batch, .user = t}, &t->query);
    check(t->query, status);
    if (form != BATCH)
        check(t->query, form == ARROW ? weir_on_arrow(t->query, vshape_output_result, on_arrow)
                                      : vshape_on_result(t->query, on_structs));
    load(t, path);
    if (form == ONE_ROW)
        printf("%s median,%d\n%s tail,%d\n%s allocations,%zu\n", cpu, percentile(t, 0.5), cpu,
               percentile(t, 0.999), cpu, t->allocations);
    check(t->query, weir_finish(t->query));
    weir_close(t->query);
    printf("%s %s,%.3f\n%s %s results,%zu\n", cpu, names[form], (double)t->spent / (double)t->rows,
           cpu, names[form], t->results);
}

static double clock_cost(void)
{
    enum { READINGS = 100000 };
    int64_t start = now(), end = start;
    for (int i = 0; i < READINGS; i++)
        end = now();
    return (double)(end - start) / READINGS;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: embedded TICKS.csv\n", stderr);
        return 2;
    }
    for (Form form = BATCH; form <= ONE_ROW; form++) {
        bool single = form == ONE_ROW;
        run(argv[1], "default", single ? &vshape_prompt_program : &vshape_program, form);
        run(argv[1], "native", single ? &vshape_prompt_native_program : &vshape_native_program,
            form);
    }
    printf("clock,%.1f\n", clock_cost());
    return 0;
}
