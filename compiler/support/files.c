#include "compiler/support/files.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool read_file(const char *path, size_t limit, Buffer *contents)
{
    FILE *file = strcmp(path, "-") != 0 ? fopen(path, "rbe") : fdopen(dup(STDIN_FILENO), "rb");
    if (!file)
        return false;
    char block[1 << 16];
    while (contents->size <= limit && !feof(file) && !ferror(file))
        buffer_append(contents, block, fread(block, 1, sizeof block, file));
    int error = ferror(file) ? errno : 0;
    fclose(file);
    errno = contents->size > limit ? EFBIG : error;
    return !errno;
}

bool write_file(Arena *arena, const char *path, const void *bytes, size_t size)
{
    const char *temporary = arena_printf(arena, "%s.%ld.tmp", path, (long)getpid());
    FILE *file = fopen(temporary, "wbxe");
    if (!file)
        return false;
    bool written = fwrite(bytes, 1, size, file) == size;
    if (!fclose(file) && written && !rename(temporary, path))
        return true;
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}
