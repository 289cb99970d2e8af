#include "runtime/job/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, USUAL_LINES = 24, NO_FILE = -1 };

RtTerminal rt_terminal_of(int file)
{
    if (!isatty(file))
        return (RtTerminal){0};
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool can_draw = kind && *kind && strcmp(kind, "dumb") != 0;
    struct winsize size = {0};
    ioctl(file, TIOCGWINSZ, &size);
    return (RtTerminal){true, can_draw, can_draw && !(no_colour && *no_colour),
                        size.ws_col ? size.ws_col : USUAL_COLUMNS,
                        size.ws_row ? size.ws_row : USUAL_LINES};
}

/* ---- The sketch ---- */

#define CUT_LONG_LINES "\033[?7l"
#define WRAP_LONG_LINES "\033[?7h"

static volatile sig_atomic_t sketch_file = NO_FILE, sketch_lines;

static void put(int file, const char *bytes, size_t size)
{
    for (ssize_t done; size && (done = write(file, bytes, size)) > 0; bytes += done)
        size -= (size_t)done;
}

/* After Ctrl-Z the shell has printed below the sketch, which can then only be left where it is. */
static void forget_sketch(int number)
{
    (void)number;
    sketch_file = NO_FILE;
}

/* Ctrl-C drops what the terminal has not yet shown, which may be the end of a drawing; so this
 * first restores what that would have. */
void rt_sketch_erase(void)
{
    int file = sketch_file;
    if (file == NO_FILE)
        return;
    sketch_file = NO_FILE;
    char up[] = "\033[00000A";
    for (int lines = sketch_lines, at = sizeof up - 3; lines; lines /= 10)
        up[at--] = (char)('0' + lines % 10);
    char text[sizeof up + sizeof WRAP_LONG_LINES "\r\033[J"];
    char *end =
        stpcpy(stpcpy(stpcpy(text, WRAP_LONG_LINES "\r"), sketch_lines ? up : ""), "\033[J");
    put(file, text, (size_t)(end - text));
}

/* A terminal that does not control the job has no foreground to tell of. */
static bool is_in_background(int file)
{
    pid_t foreground = tcgetpgrp(file);
    return foreground > 0 && foreground != getpgrp();
}

void rt_sketch_draw(int file, RtBytes text)
{
    if (is_in_background(file))
        return;
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = forget_sketch, .sa_flags = SA_RESTART},
              NULL);
    rt_sketch_erase();
    int lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.bytes[i] == '\n';
    sketch_lines = 0;
    sketch_file = file;
    put(file, CUT_LONG_LINES, strlen(CUT_LONG_LINES));
    put(file, text.bytes, text.size);
    sketch_lines = lines;
    put(file, WRAP_LONG_LINES, strlen(WRAP_LONG_LINES));
}

bool rt_sketch_is_drawn(void)
{
    return sketch_file != NO_FILE;
}

void rt_sketch_make_way(int file)
{
    if (rt_sketch_is_drawn() && isatty(file))
        rt_sketch_erase();
}
