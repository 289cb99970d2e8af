/* The functions that functions_test.py declares. */
#include <ctype.h>
#include <stdio.h>
#include <weir.h>

#ifndef VERSION
#define VERSION 1
#endif

#define ECHO(name, Type)                   \
    Type name(weir_call *call, Type value) \
    {                                      \
        (void)call;                        \
        return value;                      \
    }

ECHO(echo_bool, bool)
ECHO(echo_8, int8_t)
ECHO(echo_16, int16_t)
ECHO(echo_32, int32_t)
ECHO(echo_64, int64_t)
ECHO(echo_float, float)
ECHO(echo_double, double)
ECHO(pipeline, int32_t) /* generated code has a function of this name, */
ECHO(program, int32_t)  /* and a constant of this one */

const int not_a_function = 1;

weir_int128 echo_128(weir_call *call, const weir_int128 *value)
{
    (void)call;
    return *value;
}

weir_text echo_text(weir_call *call, const weir_text *value)
{
    (void)call;
    return *value;
}

/* Some of these travel on the stack. */
int64_t add_all(weir_call *call, int8_t a, int16_t b, bool c, double d, const weir_text *e,
                const weir_int128 *f, int8_t g, int16_t h, float i)
{
    (void)call;
    return a + b + c + (int64_t)d + e->size + (int64_t)*f + g + h + (int64_t)i;
}

int32_t version(weir_call *call)
{
    return call->user ? -1 : VERSION;
}

int32_t count(weir_call *call, int32_t ignored)
{
    static int32_t calls;
    (void)call, (void)ignored;
    return ++calls;
}

/* NULL for zero, and a failure below it. */
int32_t positive(weir_call *call, int32_t value)
{
    call->is_null = value == 0;
    if (value < 0)
        call->fail(call, "%d is negative", value);
    return value;
}

weir_text shout(weir_call *call, const weir_text *text)
{
    char *loud = call->allocate(call, text->size);
    if (!loud)
        return *text;
    for (uint32_t i = 0; i < text->size; i++)
        loud[i] = (char)toupper((unsigned char)weir_text_bytes(text)[i]);
    return weir_text_of(loud, text->size);
}

weir_text from_stack(weir_call *call, int32_t number)
{
    char text[64];
    int size = snprintf(text, sizeof text, "this is number %d", number);
    return weir_text_copy(call, text, (uint32_t)size);
}

weir_text from_static(weir_call *call, int32_t number)
{
    static char text[64];
    (void)call;
    return weir_text_of(text, (uint32_t)snprintf(text, sizeof text, "this is number %d", number));
}

weir_text bad_text(weir_call *call, int32_t how)
{
    switch (how) {
    case 0: return weir_text_of("\xff", 1);
    case 1: return (weir_text){.size = 100};
    case 2: call->allocate(call, SIZE_MAX); return weir_text_of("", 0);
    default: return (weir_text){.size = 1, .head = "abc"}; /* not padded with zeros */
    }
}
