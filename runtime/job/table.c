#include "runtime/job/table.h"

#include <locale.h>
#include <wchar.h>

#include "runtime/values/utf8.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 1 << 20,
    WIDEST_COLUMN = 80, /* one huge value must not pad every other row */
    GAP = 2,
};

/* Stands before each cell's text in a page. */
typedef struct {
    size_t size, width;
} Cell;

typedef struct {
    size_t width;
    bool to_the_right;
} Column;

typedef struct {
    RtEncoder base;
    Column *columns;
    size_t column_count;
    RtBuffer page; /* the first one begins with the names */
    size_t page_rows;
    bool names_shown;
    locale_t utf8;
} Table;

/* How many places on a terminal valid UTF-8 takes up. */
static size_t measure_unicode(Table *table, const char *text, size_t size)
{
    if (!table->utf8)
        table->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t outer = uselocale(table->utf8);
    size_t width = 0;
    for (RtSpan rest = {text, text + size}; !rt_span_is_empty(rest);) {
        int places = wcwidth(rt_code_point(rt_take_character(&rest)));
        width += places < 0 ? 1 : (size_t)places;
    }
    uselocale(outer);
    return width;
}

static size_t measure(Table *table, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] >= 0x80)
            return i + measure_unicode(table, text + i, size - i);
    return size;
}

static size_t begin_cell(Table *table)
{
    rt_buffer_repeat(&table->page, 0, sizeof(Cell));
    return table->page.size;
}

static void end_cell(Table *table, Column *column, size_t first)
{
    if (table->page.failed) {
        table->base.out.failed = true;
        return;
    }
    char *text = table->page.bytes + first;
    Cell cell = {.size = table->page.size - first};
    cell.width = measure(table, text, cell.size);
    memcpy(text - sizeof cell, &cell, sizeof cell);
    if (cell.width > column->width)
        column->width = cell.width < WIDEST_COLUMN ? cell.width : WIDEST_COLUMN;
}

static void add_word(Table *table, Column *column, const char *word)
{
    size_t first = begin_cell(table);
    rt_add_shown_text(&table->page, word, strlen(word));
    end_cell(table, column, first);
}

/* Takes the row's first cell, and returns the next row's. */
static const char *show_row(Table *table, const char *at)
{
    RtBuffer *out = &table->base.out;
    size_t spaces = 0; /* owed until text follows, so that no line ends in them */
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        Cell cell;
        memcpy(&cell, at, sizeof cell);
        size_t padding = column->width > cell.width ? column->width - cell.width : 0;
        if (cell.size) {
            rt_buffer_repeat(out, ' ', spaces + (column->to_the_right ? padding : 0));
            rt_buffer_add(out, at + sizeof cell, cell.size);
            spaces = column->to_the_right ? GAP : padding + GAP;
        } else {
            spaces += padding + GAP;
        }
        at += sizeof cell + cell.size;
    }
    rt_buffer_add_byte(out, '\n');
    return at;
}

static void show_rule(Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        rt_buffer_repeat(&table->base.out, ' ', i ? GAP : 0);
        rt_buffer_repeat(&table->base.out, '-', table->columns[i].width);
    }
    rt_buffer_add_byte(&table->base.out, '\n');
}

static void show_page(RtEncoder *encoder, bool last)
{
    Table *table = (Table *)encoder;
    const char *at = table->page.bytes;
    if (table->page.failed || (!table->page_rows && !last))
        return;
    if (!table->names_shown) {
        at = show_row(table, at);
        show_rule(table);
        table->names_shown = true;
    }
    for (; table->page_rows; table->page_rows--)
        at = show_row(table, at);
    table->page.size = 0;
}

static void start(RtEncoder *encoder)
{
    Table *table = (Table *)encoder;
    table->page.memory = encoder->out.memory;
    table->column_count = encoder->table->field_count + encoder->changelog;
    table->columns = rt_allocate_zeroed(encoder->out.memory, table->column_count * sizeof(Column));
    if (!table->columns) {
        encoder->out.failed = true;
        return;
    }
    Column *column = table->columns;
    if (encoder->changelog)
        add_word(table, column++, RT_CHANGE_COLUMN);
    for (uint32_t i = 0; i < encoder->table->field_count; i++, column++) {
        column->to_the_right = rt_is_number(encoder->table->fields[i].type.kind);
        add_word(table, column, encoder->table->fields[i].name);
    }
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    Table *table = (Table *)encoder;
    Column *column = table->columns;
    if (encoder->changelog)
        add_word(table, column++, rt_spell_change(batch, row));
    for (uint32_t i = 0; i < encoder->table->field_count; i++, column++) {
        const weir_type *type = &encoder->table->fields[i].type;
        size_t first = begin_cell(table);
        if (rt_column_is_null(&batch->columns[i], row))
            rt_buffer_add_string(&table->page, "<NULL>");
        else
            rt_add_shown_value(&table->page, type, rt_column_value(&batch->columns[i], *type, row));
        end_cell(table, column, first);
    }
    if (++table->page_rows == PAGE_ROWS || table->page.size >= PAGE_BYTES)
        show_page(encoder, false);
}

static void close_table(RtEncoder *encoder)
{
    Table *table = (Table *)encoder;
    rt_free(encoder->out.memory, table->columns, table->column_count * sizeof(Column));
    rt_buffer_free(&table->page);
    if (table->utf8)
        freelocale(table->utf8);
}

const RtEncoderKind rt_table_encoder = {sizeof(Table), start, add_row, show_page, close_table};
