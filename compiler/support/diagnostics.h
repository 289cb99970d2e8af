/* Errors and warnings about a script, each with the place and, where one is likely, the fix. */
#pragma once

#include "compiler/support/zones.h"

typedef struct {
    const char *name;
    const char *text; /* terminated, though it may hold zero bytes too */
    size_t size;
    const char *masked; /* if not NULL: what is quoted in place of the text */
} Source;

/* Byte offsets in the source. All zeros is no place. */
typedef struct {
    uint32_t start, end;
} Span;

static inline bool span_is_place(Span span)
{
    return span.start || span.end;
}

typedef struct {
    Span span;
    const char *format;
} Reported;
typedef LIST(Reported) ReportedList;

/* A file whose columns were found by reading it, so that what is compiled depends on it. */
typedef struct {
    const char *path, *declaration;
} SampledFile;
typedef LIST(SampledFile) SampledFileList;

/* An option's value that has a secret written in it, and so is not compiled. */
typedef struct {
    const char *key, *value;
    Span span;
} Withheld;
typedef LIST(Withheld) WithheldList;

typedef struct {
    Arena *arena;
    const Source *source;
    Buffer report; /* ready to print */
    Zones zones;   /* here, since all that checks an expression is given this */
    SampledFileList sampled;
    WithheldList withheld;
    int errors;
    ReportedList errors_shown, warnings_shown;
    bool muted; /* the last report was a repeat or one too many, so its help is left out too */
} Diagnostics;  /* start from {.arena = ..., .source = ...} */

__attribute__((format(printf, 3, 4))) void report_error(Diagnostics *diagnostics, Span span,
                                                        const char *format, ...);
__attribute__((format(printf, 3, 4))) void report_warning(Diagnostics *diagnostics, Span span,
                                                          const char *format, ...);

/* Adds the fix to the last report. */
__attribute__((format(printf, 2, 3))) void report_help(Diagnostics *diagnostics, const char *format,
                                                       ...);

/* "file:line:column" */
const char *span_place(Arena *arena, const Source *source, Span span);

/* The script's own words, on one line and cut short if long. */
const char *span_text(Arena *arena, const Source *source, Span span);
