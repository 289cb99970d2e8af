/* The tables and views that a script has made so far. As in Flink, a temporary one hides a
 * permanent one of the same name until it is dropped. Neither outlives the script. */
#include "compiler/bind/binder.h"

Word relation_name(Binder *b, WordList path)
{
    static const char *const qualifiers[] = {"default_database", "default_catalog"};
    for (int i = 0; i + 1 < path.count; i++) {
        Word qualifier = path.items[path.count - 2 - i];
        if (i == COUNT_OF(qualifiers) || strcmp(qualifier.text, qualifiers[i]) != 0) {
            report_error(b->d, qualifier.span, "unknown database or catalog %s", qualifier.text);
            const char *last = path.items[path.count - 1].text;
            if (rt_is_listed((const char *const[]){"csv", "tsv", "json", "jsonl", "avro", NULL},
                             last))
                report_help(b->d, "to read a file, put its name in single quotes");
            else
                report_help(b->d, "every table is in default_catalog.default_database");
            return (Word){0};
        }
    }
    return path.items[path.count - 1];
}

static Relation *find_relation(Binder *b, const char *name)
{
    int index = find_exact_name(b, NAMES_OF(b->catalog), name);
    return index == NOT_FOUND ? NULL : &b->catalog.items[index];
}

static Relation *resolve_relation(Binder *b, Word name, const char *what)
{
    int index = resolve_name(b, NAMES_OF(b->catalog), name, what);
    return index == NOT_FOUND ? NULL : &b->catalog.items[index];
}

bool catalog_admits(Binder *b, const AstStatement *create, Word name)
{
    const Relation *other = find_relation(b, name.text);
    if (other && other->temporary != create->temporary)
        other = other->hidden;
    if (other && !create->conditional) {
        report_error(b->d, name.span, "%s %s already exists", other->view ? "view" : "table",
                     name.text);
        if (!b->d->muted)
            report_help(b->d, "it was created at %s",
                        span_place(b->arena, b->d->source, other->span));
    }
    return !other;
}

void catalog_add(Binder *b, Relation relation)
{
    Relation *other = find_relation(b, relation.name);
    if (!other) {
        PUSH(b->arena, b->catalog, relation);
    } else if (other->temporary) {
        other->hidden = arena_copy(b->arena, &relation, sizeof relation);
    } else {
        relation.hidden = arena_copy(b->arena, other, sizeof *other);
        *other = relation;
    }
}

void catalog_drop(Binder *b, const AstStatement *drop)
{
    bool is_view = drop->kind == STATEMENT_DROP_VIEW;
    Word name = relation_name(b, drop->path);
    if (!name.text)
        return;
    Relation *relation = drop->conditional ? find_relation(b, name.text)
                                           : resolve_relation(b, name, is_view ? "view" : "table");
    if (!relation || (drop->conditional && drop->temporary && !relation->temporary))
        return;
    if (is_view ? relation->table != NULL : relation->view != NULL) {
        report_error(b->d, name.span, "%s is a %s", relation->name, is_view ? "table" : "view");
        report_help(b->d, "write DROP %s", is_view ? "TABLE" : "VIEW");
    } else if (relation->hidden) {
        *relation = *relation->hidden;
    } else {
        *relation = b->catalog.items[--b->catalog.count];
    }
}

const Table *resolve_table(Binder *b, WordList path)
{
    Word name = relation_name(b, path);
    const Relation *relation = name.text ? resolve_relation(b, name, "table") : NULL;
    if (relation && relation->view)
        report_error(b->d, name.span, "%s is a view, but this needs a table", relation->name);
    return relation ? relation->table : NULL;
}
