/* The one place that knows which options, and which parts of their values, are secret. */
#pragma once

#include "runtime/formats/decoder.h"

/* Whether a key's value is secret, or is a list of other keys and values. A URL can hold a secret
 * under any key. */
bool rt_key_may_hold_secret(RtBytes key);

/* Whether its value is a JAAS configuration, in which quoted text has backslash escapes. */
bool rt_key_is_jaas(RtBytes key);

typedef struct {
    void (*found)(void *context, RtBytes secret);
    void *context;
} RtSecretVisitor;

/* Visits each part of the value that is secret and not empty. It may still hold variables. */
void rt_find_secrets(weir_option option, RtSecretVisitor visitor);

/* Whether any such part is more than variables. */
bool rt_has_literal_secret(weir_option option);

/* Puts stars in place of a secret, wherever the text has it. The text gets no longer. */
void rt_mask_secret(char *text, RtBytes secret);
