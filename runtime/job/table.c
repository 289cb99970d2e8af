#include "runtime/job/table.h"

#include <locale.h>
#include <unistd.h>
#include <wchar.h>

#include "runtime/job/terminal.h"
#include "runtime/values/utf8.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 1 << 20,
    WIDEST_COLUMN = 80, /* one huge value must not pad every other row */
    NARROWEST_WRAP = 8,
    GAP = 2,
};

/* Stands before each cell's text in a page. */
typedef struct {
    size_t size, width;
    const char *style; /* or NULL */
} Cell;

typedef struct {
    size_t width, room; /* what its cells want, and what they get */
    bool to_the_right, may_wrap;

    /* What is left to show of its cell in the row at hand. */
    Cell cell;
    const char *text;
} Column;

typedef struct {
    RtEncoder base;
    Column *columns;
    size_t column_count;
    RtBuffer page; /* the first one begins with the names */
    size_t page_rows;
    bool names_shown, has_colour;
    bool wraps; /* cells go on in the next line, to fit the terminal */
    locale_t utf8;
} Table;

/* As much of some valid UTF-8 as takes up no more than `room` places on a terminal. */
static Cell measure_unicode(Table *table, const char *text, size_t size, size_t room)
{
    if (!table->utf8)
        table->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t outer = uselocale(table->utf8);
    Cell cell = {0};
    for (RtSpan rest = {text, text + size}; !rt_span_is_empty(rest);) {
        int places = wcwidth(rt_code_point(rt_take_character(&rest)));
        size_t width = cell.width + (places < 0 ? 1 : (size_t)places);
        if (width > room)
            break;
        cell = (Cell){(size_t)(rest.begin - text), width};
    }
    uselocale(outer);
    return cell;
}

static size_t measure(Table *table, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] >= 0x80)
            return i + measure_unicode(table, text + i, size - i, SIZE_MAX).width;
    return size;
}

static size_t begin_cell(Table *table)
{
    rt_buffer_repeat(&table->page, 0, sizeof(Cell));
    return table->page.size;
}

static void end_cell(Table *table, Column *column, size_t first, const char *style)
{
    if (table->page.failed) {
        table->base.out.failed = true;
        return;
    }
    char *text = table->page.bytes + first;
    Cell cell = {.size = table->page.size - first, .style = style};
    cell.width = measure(table, text, cell.size);
    memcpy(text - sizeof cell, &cell, sizeof cell);
    if (cell.width > column->width)
        column->width = cell.width;
}

static void add_word(Table *table, Column *column, const char *word, const char *style)
{
    size_t first = begin_cell(table);
    rt_add_shown_text(&table->page, word, strlen(word));
    end_cell(table, column, first, style);
}

/* Gives no column of text more than `most` places, and returns the width of the table. */
static size_t share_room(Table *table, size_t most)
{
    size_t total = 0;
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        size_t limit = column->may_wrap ? most : WIDEST_COLUMN;
        column->room = column->width < limit ? column->width : limit;
        total += column->room + GAP;
    }
    return total - GAP;
}

/* A table that cannot be made to fit is left as it would be in a file. */
static void fit_columns(Table *table)
{
    bool is_on_terminal = table->base.kind == &rt_terminal_table_encoder;
    RtTerminal terminal = is_on_terminal ? rt_terminal_of(STDOUT_FILENO) : (RtTerminal){0};
    size_t most = terminal.columns;
    while (most >= NARROWEST_WRAP && share_room(table, most) > terminal.columns)
        most--;
    table->has_colour = terminal.has_colour;
    table->wraps = most >= NARROWEST_WRAP;
    if (!table->wraps)
        share_room(table, WIDEST_COLUMN);
}

static void show_text(Table *table, const char *text, size_t size, const char *style)
{
    RtBuffer *out = &table->base.out;
    bool is_styled = table->has_colour && style;
    if (is_styled)
        rt_buffer_add_string(out, style);
    rt_buffer_add(out, text, size);
    if (is_styled)
        rt_buffer_add_string(out, RT_PLAIN);
}

/* Returns whether the row needs another. */
static bool show_line(Table *table)
{
    bool goes_on = false;
    size_t spaces = 0; /* owed until text follows, so that no line ends in them */
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        Cell *rest = &column->cell, piece = *rest;
        if (table->wraps && rest->width > column->room)
            piece = measure_unicode(table, column->text, rest->size, column->room);
        size_t padding = column->room > piece.width ? column->room - piece.width : 0;
        if (piece.size) {
            rt_buffer_repeat(&table->base.out, ' ', spaces + (column->to_the_right ? padding : 0));
            show_text(table, column->text, piece.size, rest->style);
            spaces = column->to_the_right ? GAP : padding + GAP;
        } else {
            spaces += padding + GAP;
        }
        column->text += piece.size;
        rest->size -= piece.size;
        rest->width -= piece.width;
        goes_on |= rest->size > 0;
    }
    rt_buffer_add_byte(&table->base.out, '\n');
    return goes_on;
}

/* Takes the row's first cell, and returns the next row's. */
static const char *show_row(Table *table, const char *at)
{
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        memcpy(&column->cell, at, sizeof(Cell));
        column->text = at + sizeof(Cell);
        at = column->text + column->cell.size;
    }
    while (show_line(table))
        continue;
    return at;
}

static void show_rule(Table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        rt_buffer_repeat(&table->base.out, ' ', i ? GAP : 0);
        rt_buffer_repeat(&table->base.out, '-', table->columns[i].room);
    }
    rt_buffer_add_byte(&table->base.out, '\n');
}

static void show_page(RtEncoder *encoder, bool last)
{
    Table *table = (Table *)encoder;
    const char *at = table->page.bytes;
    if (table->page.failed || (!table->page_rows && !last))
        return;
    fit_columns(table);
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
        add_word(table, column++, RT_CHANGE_COLUMN, RT_BOLD);
    for (uint32_t i = 0; i < encoder->table->field_count; i++, column++) {
        column->to_the_right = rt_is_number(encoder->table->fields[i].type.kind);
        column->may_wrap = rt_type_is_view(encoder->table->fields[i].type);
        add_word(table, column, encoder->table->fields[i].name, RT_BOLD);
    }
}

static void add_row(RtEncoder *encoder, const weir_batch *batch, size_t row)
{
    Table *table = (Table *)encoder;
    Column *column = table->columns;
    if (encoder->changelog)
        add_word(table, column++, rt_spell_change(batch, row), NULL);
    for (uint32_t i = 0; i < encoder->table->field_count; i++, column++) {
        const weir_type *type = &encoder->table->fields[i].type;
        size_t first = begin_cell(table);
        bool is_null = rt_column_is_null(&batch->columns[i], row);
        if (is_null)
            rt_buffer_add_string(&table->page, "<NULL>");
        else
            rt_add_shown_value(&table->page, type, rt_column_value(&batch->columns[i], *type, row));
        end_cell(table, column, first, is_null ? RT_FAINT : NULL);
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
const RtEncoderKind rt_terminal_table_encoder = {sizeof(Table), start, add_row, show_page,
                                                 close_table};
