#include "runtime/job/checkpoints/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* State holds the data that it was made from, so only its owner may read it. */
bool rt_new_file_open(RtNewFile *file, RtIo *io, const char *path)
{
    int opened = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (opened < 0)
        return rt_io_cannot(io, "create", path);
    *file = (RtNewFile){io, .file = opened};
    snprintf(file->path, sizeof file->path, "%s", path);
    return true;
}

bool rt_new_file_write(void *file, const void *bytes, size_t size)
{
    RtNewFile *own = file;
    own->size += size;
    return rt_io_write(own->io, own->file, own->path, (RtBytes){bytes, size});
}

bool rt_new_file_finish(RtNewFile *file, RtIo *io)
{
    bool is_synced =
        !file->io || fsync(file->file) == 0 || rt_io_cannot(io, "write to", file->path);
    rt_new_file_close(file);
    return is_synced;
}

void rt_new_file_close(RtNewFile *file)
{
    if (file->io)
        close(file->file);
    file->io = NULL;
}

bool rt_map_file(RtIo *io, const char *path, weir_bytes *bytes)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    void *start = MAP_FAILED;
    if (file >= 0 && fstat(file, &status) == 0)
        start = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                               : NULL;
    bool is_mapped = start != MAP_FAILED || rt_io_cannot(io, "read", path);
    *bytes = start == MAP_FAILED ? (weir_bytes){0} : (weir_bytes){start, (size_t)status.st_size};
    if (file >= 0)
        close(file);
    return is_mapped;
}

void rt_unmap_file(weir_bytes bytes)
{
    if (bytes.size)
        munmap((void *)bytes.bytes, bytes.size);
}
