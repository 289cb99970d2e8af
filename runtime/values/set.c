#include "runtime/values/set.h"

bool rt_set_has_integer(const int64_t *members, int64_t count, int64_t value)
{
    /* The steps depend only on the count, so no branch is mispredicted. */
    for (; count > 1; count -= count / 2)
        members += members[count / 2] <= value ? count / 2 : 0;
    return *members == value;
}

bool rt_set_has_text(const char *bytes, const int64_t *offsets, int64_t count,
                     const weir_text *text)
{
    for (int64_t low = 0, high = count; low < high;) {
        int64_t middle = (low + high) / 2;
        int order = rt_set_text_order(bytes + offsets[middle],
                                      (size_t)(offsets[middle + 1] - offsets[middle]),
                                      weir_text_bytes(text), text->size);
        if (order == 0)
            return true;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
