#include "runtime/connectors/globs.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool rt_is_glob(const char *path)
{
    return strpbrk(path, "*?[{") && access(path, F_OK) != 0;
}

/* glob() itself hides names that begin with a dot. */
static int count_underscored(const char *path)
{
    int count = 0;
    for (const char *at = path; (at = strchr(at, '_')); at++)
        count += at == path || at[-1] == '/';
    return count;
}

/* A match's neighbour that is a file, or is gone, is no reason to stop. */
static int stops_glob(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

/* Matches the pattern that is `head` and then `tail`, and has no **. */
static bool match(RtIo *io, const char *head, const char *tail, RtGlobCallback *found, void *user)
{
    char *pattern = NULL;
    if (asprintf(&pattern, "%s%s", head, tail) < 0)
        return rt_io_no_memory(io);
    glob_t matches = {0};
    int result = glob(pattern, GLOB_BRACE, stops_glob, &matches);
    bool done = !result || result == GLOB_NOMATCH || rt_io_cannot(io, "list", pattern);
    for (size_t i = 0; done && i < matches.gl_pathc; i++)
        if (count_underscored(matches.gl_pathv[i]) <= count_underscored(pattern))
            done = found(user, matches.gl_pathv[i]);
    globfree(&matches);
    free(pattern);
    return done;
}

/* ---- Any depth ---- */

typedef struct {
    RtIo *io;
    const char *tail; /* what follows the ** and its slash */
    RtGlobCallback *found;
    void *user;
} Descent;

static bool enter(void *user, const char *path);

/* `head` is empty, or ends in a slash. */
static bool descend(Descent *descent, const char *head)
{
    return match(descent->io, head, descent->tail, descent->found, descent->user) &&
           match(descent->io, head, "*", enter, descent);
}

static bool enter(void *user, const char *path)
{
    Descent *descent = user;
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT || rt_io_cannot(descent->io, "list", path);
    if (!S_ISDIR(status.st_mode))
        return true;
    char *head = rt_io_allocate(descent->io, 2 * strlen(path) + sizeof "/"), *end = head;
    if (!head)
        return false;
    for (; *path; *end++ = *path++)
        if (strchr("*?[]{},\\", *path))
            *end++ = '\\';
    *end = '/';
    bool done = descend(descent, head);
    free(head);
    return done;
}

static bool stands_alone(const char *pattern, const char *stars)
{
    int open_braces = 0;
    for (const char *at = pattern; at < stars; at++)
        open_braces += (*at == '{') - (*at == '}');
    return (stars == pattern || stars[-1] == '/') && (!stars[2] || stars[2] == '/') &&
           open_braces <= 0 && !strstr(stars + 2, "**");
}

bool rt_glob(RtIo *io, const char *pattern, RtGlobCallback *found, void *user)
{
    const char *stars = strstr(pattern, "**");
    if (!stars)
        return match(io, pattern, "", found, user);
    if (!stands_alone(pattern, stars))
        return rt_io_fail(io,
                          "cannot read %s: a path may have one **, in place of a whole name and "
                          "outside braces, as in ticks/**/*.csv",
                          pattern);
    const char *tail = stars + 2 + strspn(stars + 2, "/");
    char *head = strndup(pattern, (size_t)(stars - pattern));
    bool done =
        head ? descend(&(Descent){io, *tail ? tail : "*", found, user}, head) : rt_io_no_memory(io);
    free(head);
    return done;
}
