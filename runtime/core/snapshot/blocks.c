#include "runtime/core/snapshot/blocks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* As they are stored: weir runs only where numbers are little-endian. */
typedef struct {
    char magic[8];
    uint32_t version;
} FileHead;

typedef struct {
    uint64_t size, checksum;
} BlockHead;

static uint64_t checksum_of(const void *bytes, size_t size, uint64_t before)
{
    return XXH3_64bits_withSeed(bytes, size, before);
}

static void write_bytes(RtBlockWriter *writer, const void *bytes, size_t size)
{
    if (!writer->status && size && !writer->write(writer->user, bytes, size))
        writer->status = WEIR_STOPPED;
}

void rt_blocks_begin(RtBlockWriter *writer, const RtFileKind *kind)
{
    FileHead head = {.version = kind->version};
    memcpy(head.magic, kind->magic, sizeof head.magic);
    writer->checksum = checksum_of(&head, sizeof head, 0);
    write_bytes(writer, &head, sizeof head);
}

static void write_block(RtBlockWriter *writer, const char *bytes, size_t size)
{
    writer->checksum = checksum_of(bytes, size, writer->checksum);
    write_bytes(writer, &(BlockHead){size, writer->checksum}, sizeof(BlockHead));
    write_bytes(writer, bytes, size);
}

void rt_blocks_add(RtBlockWriter *writer, RtBuffer *block)
{
    if (block->failed && !writer->status)
        writer->status = WEIR_NO_MEMORY;
    if (block->size)
        write_block(writer, block->bytes, block->size);
    block->size = 0;
}

void rt_blocks_end(RtBlockWriter *writer)
{
    write_block(writer, "", 0);
}

static RtSpan take_block(RtBlockWatcher watcher, RtWire *rest, BlockHead *head)
{
    if (watcher.call)
        watcher.call(watcher.user);
    RtSpan bytes = rt_wire_take_span(rest, sizeof *head);
    *head = (BlockHead){0};
    memcpy(head, bytes.begin, rt_span_size(bytes));
    return rt_wire_take_span(rest, head->size);
}

const char *rt_blocks_open(RtBlockReader *reader, const RtFileKind *kind, RtSpan file)
{
    return rt_blocks_open_watched(reader, kind, file, (RtBlockWatcher){0});
}

const char *rt_blocks_open_watched(RtBlockReader *reader, const RtFileKind *kind, RtSpan file,
                                   RtBlockWatcher watcher)
{
    FileHead start;
    if (rt_span_size(file) < sizeof start)
        return "is cut short";
    memcpy(&start, file.begin, sizeof start);
    if (memcmp(start.magic, kind->magic, sizeof start.magic) != 0)
        return "is damaged, or is another kind of file";
    if (start.version > kind->version)
        return "is damaged, or was written by a later version of weir";
    *reader = (RtBlockReader){{file.begin + sizeof start, file.end},
                              start.version,
                              checksum_of(&start, sizeof start, 0),
                              watcher};
    RtWire rest = reader->rest;
    for (BlockHead head = {1}; head.size;) {
        RtSpan block = take_block(watcher, &rest, &head);
        if (rest.is_bad)
            return "is cut short";
        reader->checksum = checksum_of(block.begin, rt_span_size(block), reader->checksum);
        if (reader->checksum != head.checksum)
            return "is damaged: a checksum does not agree";
    }
    return rest.at == rest.end ? NULL : "is damaged: bytes follow its end";
}

bool rt_blocks_next(RtBlockReader *reader, RtWire *block)
{
    BlockHead head;
    *block = rt_wire_of(take_block(reader->watcher, &reader->rest, &head));
    return head.size;
}
