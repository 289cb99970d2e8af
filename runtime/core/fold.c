/* A row that goes is hidden from look-ups, so that if it comes back it takes a new slot, and slots
 * stay in the order of arrival. Hidden rows are swept out once they outweigh the rest. */
#include "runtime/core/fold.h"

#include <math.h>

#include "runtime/values/type.h"

enum { KEPT_DEAD_BYTES = 1 << 16 };

typedef struct RtFoldColumn {
    uint32_t size, offset, null_offset; /* in a key */
    char *results;                      /* a batch's NULL flags, then its values */
} Place;

static size_t results_size(const Place *place)
{
    return RT_BATCH_ROWS * (sizeof(bool) + place->size);
}

static size_t key_size(const RtFold *fold)
{
    return fold->shape.words * sizeof *fold->key;
}

static uint64_t *count_of(const RtFold *fold, char *row)
{
    return (uint64_t *)(row + key_size(fold));
}

size_t rt_fold_row_size(const weir_field *fields, uint32_t field_count)
{
    size_t size = 0;
    for (uint32_t i = 0; i < field_count; i++)
        size += sizeof(bool) + rt_type_size(fields[i].type);
    return (size ? (size + 7) / 8 + 1 : 2) * sizeof(uint64_t);
}

static void lay_out(RtFold *fold)
{
    for (uint32_t i = 0; i < fold->field_count; i++)
        if (rt_type_is_view(fold->fields[i].type))
            fold->places[i].offset = fold->shape.texts++ * (uint32_t)sizeof(weir_text);
    uint32_t end = fold->shape.texts * (uint32_t)sizeof(weir_text);
    for (uint32_t i = 0; i < fold->field_count; i++) {
        Place *place = &fold->places[i];
        place->size = (uint32_t)rt_type_size(fold->fields[i].type);
        place->null_offset = end++;
        if (!rt_type_is_view(fold->fields[i].type)) {
            place->offset = end;
            end += place->size;
        }
    }
    fold->shape.state_size = (uint32_t)rt_fold_row_size(fold->fields, fold->field_count);
    fold->shape.hashed_words = fold->shape.words = fold->shape.state_size / sizeof(uint64_t) - 1;
}

bool rt_fold_open(RtFold *fold, RtMemory *memory, const weir_field *fields, uint32_t field_count)
{
    *fold =
        (RtFold){fields, field_count, rt_allocate_zeroed(memory, (field_count + 1) * sizeof(Place)),
                 rt_allocate_zeroed(memory, (field_count + 1) * sizeof(weir_column))};
    rt_keys_open(&fold->rows, memory, &fold->shape);
    if (!fold->places || !fold->columns)
        return false;
    lay_out(fold);
    for (uint32_t i = 0; i < field_count; i++) {
        char *results = rt_resize(memory, NULL, 0, results_size(&fold->places[i]));
        if (!results)
            return false;
        fold->places[i].results = results;
        fold->columns[i] = (weir_column){results + RT_BATCH_ROWS, (const bool *)results};
    }
    fold->key = rt_allocate_zeroed(memory, key_size(fold));
    return fold->key;
}

void rt_fold_close(RtFold *fold)
{
    RtMemory *memory = fold->rows.memory;
    if (!memory)
        return;
    for (uint32_t i = 0; fold->places && i < fold->field_count; i++)
        rt_free(memory, fold->places[i].results, results_size(&fold->places[i]));
    rt_free(memory, fold->places, (fold->field_count + 1) * sizeof(Place));
    rt_free(memory, fold->columns, (fold->field_count + 1) * sizeof(weir_column));
    rt_free(memory, fold->key, key_size(fold));
    rt_keys_close(&fold->rows);
}

/* ---- Changes ---- */

/* Rows are compared as bytes, so all NaNs are made one. */
static void put_value(char *to, const Place *place, weir_kind kind, const void *value)
{
    if (kind == WEIR_DOUBLE && isnan(*(const double *)value))
        memcpy(to, &(double){NAN}, sizeof(double));
    else if (kind == WEIR_FLOAT && isnan(*(const float *)value))
        memcpy(to, &(float){NAN}, sizeof(float));
    else
        memcpy(to, value, place->size);
}

static void make_key(RtFold *fold, const weir_batch *batch, size_t row)
{
    char *key = memset(fold->key, 0, key_size(fold));
    for (uint32_t i = 0; i < fold->field_count; i++) {
        const Place *place = &fold->places[i];
        const weir_column *column = &batch->columns[i];
        if (rt_column_is_null(column, row))
            key[place->null_offset] = true;
        else
            put_value(key + place->offset, place, fold->fields[i].type.kind,
                      (const char *)column->values + row * place->size);
    }
}

static size_t weight_of(const RtFold *fold, const char *row)
{
    size_t bytes = fold->shape.state_size;
    for (uint32_t i = 0; i < fold->shape.texts; i++)
        bytes += ((const weir_text *)row)[i].size;
    return bytes;
}

static bool stands(void *fold, char *row)
{
    return *count_of(fold, row);
}

static bool sweep(RtFold *fold)
{
    RtKeys *rows = &fold->rows;
    fold->dead_bytes = 0;
    if (!rt_keys_retain(rows, stands, fold))
        return false;
    RtArena old = rows->heap;
    rows->heap = (RtArena){.memory = rows->memory};
    bool moved = true;
    for (size_t slot = 0; moved && old.used && slot < rows->count; slot++)
        for (uint32_t i = 0; moved && i < fold->shape.texts; i++)
            moved = !rt_heap_keep(&rows->heap, (weir_text *)rt_keys_state(rows, slot) + i);
    rt_arena_free(&old);
    return moved;
}

static bool apply(RtFold *fold, bool retracts)
{
    char *row = rt_keys_find_or_add(&fold->rows, fold->key);
    if (!row)
        return false;
    uint64_t *count = count_of(fold, row);
    size_t weight = weight_of(fold, row);
    if (!*count)
        fold->live_bytes += weight;
    if (!retracts)
        ++*count;
    else if (*count)
        --*count;
    else
        fold->unmatched++;
    if (!*count) {
        rt_keys_hide(&fold->rows, row);
        fold->live_bytes -= weight;
        fold->dead_bytes += weight;
    }
    return true;
}

bool rt_fold_apply(RtFold *fold, const weir_batch *changes)
{
    if (!rt_keys_reserve(&fold->rows, changes->rows))
        return false;
    for (size_t row = 0; row < changes->rows; row++) {
        make_key(fold, changes, row);
        if (!apply(fold, changes->changes && weir_is_retraction(changes->changes[row])))
            return false;
    }
    return fold->dead_bytes <= fold->live_bytes + KEPT_DEAD_BYTES || sweep(fold);
}

weir_batch rt_fold_next(RtFold *fold)
{
    weir_batch batch = {fold->columns};
    while (batch.rows < RT_BATCH_ROWS && fold->next < fold->rows.count) {
        char *row = rt_keys_state(&fold->rows, fold->next);
        if (fold->copies_given == *count_of(fold, row)) {
            fold->next++;
            fold->copies_given = 0;
            continue;
        }
        for (const Place *place = fold->places; place < fold->places + fold->field_count; place++) {
            place->results[batch.rows] = row[place->null_offset];
            memcpy(place->results + RT_BATCH_ROWS + batch.rows * place->size, row + place->offset,
                   place->size);
        }
        fold->copies_given++;
        batch.rows++;
    }
    return batch;
}

/* ---- The node ---- */

typedef struct {
    RtNode node;
    RtFold fold;
} FoldNode;

static RtFold *fold_of(RtNode *node)
{
    return &((FoldNode *)node)->fold;
}

static weir_status open_fold(RtNode *node)
{
    return rt_fold_open(fold_of(node), node->memory, node->spec->inputs, node->spec->input_count)
               ? WEIR_OK
               : WEIR_NO_MEMORY;
}

static weir_status take_changes(RtNode *node, const weir_batch *batch)
{
    return rt_fold_apply(fold_of(node), batch) ? WEIR_OK : WEIR_NO_MEMORY;
}

/* The rows that are held may be of any time. */
static weir_status hold_watermark(RtNode *node, int64_t time)
{
    (void)node, (void)time;
    return WEIR_OK;
}

static weir_status send_table(RtNode *node)
{
    weir_status status = WEIR_OK;
    for (weir_batch batch; !status && (batch = rt_fold_next(fold_of(node))).rows;)
        status = rt_send_rows(node, &batch);
    return status ? status : rt_send_finish(node);
}

static void close_fold(RtNode *node)
{
    rt_fold_close(fold_of(node));
}

const RtNodeKind rt_fold_node = {sizeof(FoldNode), open_fold,  take_changes,
                                 hold_watermark,   send_table, close_fold};
