/* Guesses a table's rows from the size of its files, and the length of the lines at their start. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/connectors/filesystem.h"
#include "runtime/connectors/folder.h"

enum { SAMPLE_BYTES = 64 << 10 };

typedef struct {
    double bytes, sampled_bytes, sampled_lines;
} Tally;

static void sample(Tally *tally, const char *path)
{
    char text[SAMPLE_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t size = read(file, text, sizeof text);
    close(file);
    for (ssize_t i = 0; i < size; i++) {
        tally->sampled_bytes++;
        tally->sampled_lines += text[i] == '\n' || i == size - 1;
    }
}

/* A pipe is not opened, as that would disturb its writer. */
static bool add_file(Tally *tally, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    tally->bytes += (double)status.st_size;
    if (tally->sampled_bytes < SAMPLE_BYTES)
        sample(tally, path);
    return true;
}

static bool add_folder(Tally *tally, const char *folder)
{
    RtIo io = {0};
    RtListing listing;
    if (!rt_folder_list(&io, folder, &listing))
        return false;
    char path[PATH_MAX];
    for (int i = 0; i < listing.count; i++)
        if (rt_folder_path(&io, folder, listing.entries[i]->d_name, path))
            add_file(tally, path);
    rt_listing_free(&listing);
    return true;
}

void rt_file_estimate_rows(const weir_table *table, double *rows)
{
    const char *path = rt_local_path(table, "path");
    Tally tally = {0};
    if (!rt_table_reads_standard_input(table) &&
        (add_file(&tally, path) || add_folder(&tally, path)))
        *rows = tally.sampled_bytes ? tally.bytes * tally.sampled_lines / tally.sampled_bytes : 0;
}
