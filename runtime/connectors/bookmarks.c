#include "runtime/connectors/bookmarks.h"

void rt_put_name(RtBuffer *out, const char *name)
{
    rt_buffer_add(out, name, strlen(name) + 1);
}

const char *rt_take_name(RtWire *in)
{
    size_t size = in->at < in->end ? strnlen(in->at, (size_t)(in->end - in->at)) : 0;
    RtSpan name = rt_wire_take_span(in, size + 1);
    return in->is_bad ? "" : name.begin;
}

void rt_add_bookmark(RtBuffer *out, const char *name, const RtFact *facts)
{
    rt_put_name(out, name);
    for (; facts->key; facts++) {
        rt_put_name(out, facts->key);
        rt_wire_put_signed(out, facts->value);
    }
    rt_put_name(out, "");
}

bool rt_next_fact(RtWire *rest, RtFact *fact)
{
    fact->key = rt_take_name(rest);
    fact->value = *fact->key ? rt_wire_take_signed(rest) : 0;
    return *fact->key;
}

bool rt_next_bookmark(RtWire *rest, RtBookmark *bookmark)
{
    if (rest->at == rest->end)
        return false;
    bookmark->name = rt_take_name(rest);
    bookmark->facts = *rest;
    for (RtFact fact; rt_next_fact(rest, &fact);) {
    }
    return !rest->is_bad;
}

int64_t rt_bookmark_fact(const RtBookmark *bookmark, const char *key, int64_t otherwise)
{
    RtWire rest = bookmark->facts;
    for (RtFact fact; rt_next_fact(&rest, &fact);)
        if (strcmp(fact.key, key) == 0)
            return fact.value;
    return otherwise;
}
