/* weir inspect: what a checkpoint, a savepoint or a bare snapshot holds, with no script. */
#include <inttypes.h>
#include <sys/stat.h>

#include "compiler/cli/inspect_state.h"
#include "compiler/cli/invocation.h"
#include "runtime/job/checkpoints/files.h"
#include "runtime/job/checkpoints/savepoint.h"
#include "runtime/job/escaped.h"
#include "runtime/job/report.h"

typedef struct {
    Inspector text;
    RtIo io;
    const char *path;
    RtManifest manifest;
    RtMappedState state;
} Inspection;

static void show_time(Inspector *out, const char *label, int64_t milliseconds)
{
    inspector_say(out, "%s", label);
    rt_add_shown_value(&out->text, &(weir_type){WEIR_TIMESTAMP, 3}, &milliseconds);
    inspector_say(out, " UTC\n");
}

static void show_bookmarks(Inspector *out, RtSpan bookmarks)
{
    RtWire rest = rt_wire_of(bookmarks);
    for (RtBookmark bookmark; rt_next_bookmark(&rest, &bookmark);) {
        inspector_say(out, "  ");
        inspector_name(out, bookmark.name);
        const char *before = *bookmark.name ? ": " : "";
        for (RtFact fact; rt_next_fact(&bookmark.facts, &fact); before = ", ") {
            inspector_say(out, "%s", before);
            inspector_name(out, fact.key);
            inspector_say(out, " = %" PRId64, fact.value);
        }
        inspector_say(out, "\n");
    }
}

static void show_manifest(Inspector *out, const RtManifest *manifest)
{
    show_time(out, "Taken at ", manifest->taken_at);
    if (!manifest->statement) {
        inspector_say(out, "The job has yet to complete a checkpoint\n");
        return;
    }
    inspector_say(out, "Number %" PRIu64 ", of query %" PRIu64 " of its script%s\n",
                  manifest->number, manifest->statement,
                  manifest->is_finished ? ", which has finished" : "");
    RtWire rest = rt_manifest_tables(manifest);
    for (RtTableEntry table; rt_next_table(&rest, &table);) {
        if (!*table.name)
            continue;
        inspector_say(out, "\n%s ", table.role == RT_OF_SOURCE ? "Reads" : "Writes");
        inspector_name(out, table.name);
        inspector_say(out, ", through ");
        inspector_name(out, table.connector);
        inspector_say(out, "\n");
        show_bookmarks(out, table.bookmarks);
    }
}

static bool show_state(Inspection *s)
{
    Inspector *out = &s->text;
    RtStored stored;
    weir_status status = rt_stored_open(&stored, &s->io.memory, s->state.layers, s->state.count);
    size_t bytes = 0;
    for (size_t i = 0; i < s->state.count; i++)
        bytes += s->state.layers[i].size;
    if (!s->manifest.number && stored.clock)
        show_time(out, "Its query's clock stood at ", stored.clock);
    inspector_say(out, "%sState of %zu bytes, in %zu file%s\n", s->manifest.number ? "\n" : "",
                  bytes, s->state.count, s->state.count == 1 ? "" : "s");
    for (uint32_t i = 0; !status && i < stored.count; i++)
        status = inspect_operator(out, &stored, i);
    if (status == WEIR_BAD_DATA)
        rt_io_fail(&s->io, "%s %s", s->path,
                   stored.problem ? stored.problem : "is damaged: a key's state makes no sense");
    rt_stored_close(&stored);
    return !status || rt_io_no_memory(&s->io);
}

static bool is_bare_snapshot(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !rt_is_manifest_name(name);
}

static bool inspect(Inspection *s)
{
    if (is_bare_snapshot(s->path))
        return rt_map_file(&s->io, s->path, &s->state.layers[s->state.count++]) && show_state(s);
    if (!rt_savepoint_read(&s->io, s->path, &s->manifest) ||
        !rt_state_map(&s->state, &s->io, s->path, &s->manifest))
        return false;
    show_manifest(&s->text, &s->manifest);
    return !s->state.count || show_state(s);
}

int command_inspect(const Arguments *arguments)
{
    Inspection s = {{{&s.io.memory}, &arguments->inspect}, .path = arguments->path};
    RtBuffer *text = &s.text.text;
    bool is_shown = inspect(&s) && (!text->failed || rt_io_no_memory(&s.io)) &&
                    rt_print_text(&s.io, (RtBytes){text->bytes, text->size});
    if (!is_shown && !s.io.reader_left)
        rt_report("%s", s.io.failure);
    else if (arguments->inspect.keys.count && !s.text.keys_found)
        rt_report("note: no operator has such a key; --keys 10 shows how they are spelt");
    rt_buffer_free(text);
    rt_state_unmap(&s.state);
    rt_manifest_free(&s.manifest);
    return is_shown || s.io.reader_left ? RT_EXIT_OK : RT_EXIT_RUN_FAILED;
}
