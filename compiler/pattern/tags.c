#include "compiler/pattern/tags.h"

enum { MOST_TAGS = 64 };

int tags_find(TagList tags, Tag tag)
{
    FOR_EACH (known, tags)
        if (known->variables == tag.variables && known->from_first == tag.from_first &&
            known->offset == tag.offset)
            return (int)(known - tags.items);
    return -1;
}

int tags_add(Arena *arena, TagList *tags, Tag tag)
{
    for (Tag step = {tag.variables, tag.from_first, tag.from_first ? tag.offset : 0};
         step.offset <= tag.offset; step.offset++)
        if (tags_find(*tags, step) < 0)
            PUSH(arena, *tags, step);
    return tags_find(*tags, tag);
}

typedef struct {
    Arena *arena;
    TagList *tags;
    const Match *match;
    bool too_many;
} Collector;

static bool collect(void *context, const Expr *node)
{
    Collector *c = context;
    if (node->kind == EXPR_NAVIGATION) {
        c->too_many |= node->navigation.offset + c->tags->count >= MOST_TAGS;
        if (!c->too_many)
            tags_add(c->arena, c->tags, tag_of(c->match, &node->navigation));
    }
    return node->kind != EXPR_AGGREGATE;
}

bool tags_add_all(Arena *arena, TagList *tags, const Match *match, const Expr *expr)
{
    Collector c = {arena, tags, match, false};
    expr_walk(expr, collect, &c);
    return !c.too_many;
}

void tags_clear(TagList tags, int *values)
{
    for (int i = 0; i < tags.count; i++)
        values[i] = NO_ROW - (tags.items[i].from_first ? tags.items[i].offset : 0);
}

void tags_age(TagList tags, int *values)
{
    for (int i = 0; i < tags.count; i++)
        values[i] += values[i] >= 0 && values[i] != UNKNOWN_AGE;
}

void tags_take(TagList tags, int *values, int variable)
{
    /* Backward, so that each row moves on before the next takes its place. */
    for (int i = tags.count - 1; i >= 0; i--) {
        Tag tag = tags.items[i];
        if (!(tag.variables & rt_variable_bit(variable)))
            continue;
        if (tag.from_first)
            values[i] += values[i] < 0;
        else if (tag.offset)
            values[i] = values[tags_find(tags, (Tag){tag.variables, false, tag.offset - 1})];
        else
            values[i] = 0;
    }
}
