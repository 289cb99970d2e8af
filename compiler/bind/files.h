/* Files that are named in FROM or DESCRIBE, with no CREATE TABLE. */
#pragma once

#include "compiler/bind/binder.h"
#include "runtime/formats/decoder.h"

typedef struct {
    const char *name; /* of the file that the bytes are from */
    RtBytes bytes;
    bool whole;
} FileSample;

/* The start of the first file, of those that a table's options name, that is not empty. */
bool read_sample(Binder *b, AstOptionList options, Span span, FileSample *sample);

/* The table that a file implies, or NULL. */
const Table *implied_table(Binder *b, Word path, AstOptionList hints);

/* Its CREATE TABLE. */
const char *table_declaration(Binder *b, const Table *table);
