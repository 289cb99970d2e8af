#include "compiler/backend/link.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/support/files.h"
#include "runtime/job/report.h"

/* In a folder that lasts as long as the link. */
typedef struct {
    const char *object, *exports, *result;
} Files;

static bool cannot(const char *verb, const char *what)
{
    rt_report("cannot %s %s: %s", verb, what, strerror(errno));
    return false;
}

/* This command lies in bin, beside lib. */
static const char *runtime_archive(Arena *arena)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        cannot("find", "the weir command's own folder");
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    const char *archive = arena_printf(arena, "%s/../lib/libweir.a", self);
    return !access(archive, R_OK) || cannot("read the runtime library", archive) ? archive : NULL;
}

static void add_words(Arena *arena, WordList *words, const char *text)
{
    char *rest = arena_printf(arena, "%s", text);
    for (const char *word; (word = strtok_r(rest, " \t", &rest));)
        PUSH(arena, *words, word);
}

/* A shared library's runtime is its own: -Bsymbolic keeps it from calling another's. */
static WordList command_line(Arena *arena, const Link *link, const Files *files,
                             const char *archive)
{
    WordList words = {0};
    const char *compiler = getenv("CC");
    add_words(arena, &words, compiler ? compiler : "");
    if (!words.count)
        add_words(arena, &words, "cc");
    add_words(arena, &words, WEIR_LINK_FLAGS " -Wl,--gc-sections,-z,relro,-z,now -o");
    PUSH(arena, words, files->result);
    PUSH(arena, words, files->object);
    FOR_EACH (word, link->extra)
        PUSH(arena, words, *word);
    if (link->shared) {
        add_words(arena, &words, "-shared -Wl,-Bsymbolic,--whole-archive -Xlinker");
        PUSH(arena, words, arena_printf(arena, "--version-script=%s", files->exports));
    }
    PUSH(arena, words, archive);
    add_words(arena, &words, "-Wl,--no-whole-archive,--as-needed -lm");
    PUSH(arena, words, NULL);
    return words;
}

static bool run_compiler(WordList words)
{
    const char *name = words.items[0];
    pid_t child = 0;
    errno = posix_spawnp(&child, name, NULL, NULL, (char *const *)words.items, environ);
    if (errno) {
        rt_report("cannot run %s to link: %s; set CC to a C compiler", name, strerror(errno));
        return false;
    }
    int status = 0;
    if (waitpid(child, &status, 0) < 0)
        return cannot("wait for", name);
    if (status)
        rt_report("%s could not link the script", name);
    return !status;
}

static bool write_inputs(Arena *arena, const Link *link, const Files *files)
{
    Buffer exports = {.arena = arena};
    buffer_printf(&exports, "{ global: weir_*;");
    FOR_EACH (symbol, link->exported)
        buffer_printf(&exports, " %s;", *symbol);
    buffer_printf(&exports, " local: *; };\n");
    if (!write_file(arena, files->exports, exports.bytes, exports.size))
        return cannot("write", files->exports);
    return write_file(arena, files->object, link->object.bytes, link->object.size) ||
           cannot("write", files->object);
}

Bytes link_with_runtime(Arena *arena, const Link *link)
{
    const char *archive = runtime_archive(arena);
    const char *base = getenv("TMPDIR");
    char *folder = arena_printf(arena, "%s/weir-XXXXXX", base && *base == '/' ? base : P_tmpdir);
    if (!archive || !(mkdtemp(folder) || cannot("make the folder", folder)))
        return (Bytes){0};
    Files files = {arena_printf(arena, "%s/script.o", folder),
                   arena_printf(arena, "%s/exports", folder),
                   arena_printf(arena, "%s/result", folder)};
    Buffer result = {.arena = arena};
    bool linked = write_inputs(arena, link, &files) &&
                  run_compiler(command_line(arena, link, &files, archive)) &&
                  (read_file(files.result, SIZE_MAX, &result) || cannot("read", files.result));
    unlink(files.object);
    unlink(files.exports);
    unlink(files.result);
    rmdir(folder);
    return linked ? (Bytes){result.bytes, result.size} : (Bytes){0};
}
