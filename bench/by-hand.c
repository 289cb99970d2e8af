/* The V-shape query (queries/vshape.sql) written by hand for one thread: the mark to reach.
 * It trusts its input: rows in time order, no NULLs, no quotes, symbols of at most 8 bytes.
 * It prints how many it found, and the seconds that matching took.
 * usage: by-hand TICKS.csv */
#include <stdio.h>

#if defined(__AVX2__) && defined(__BMI2__)

#include <fcntl.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 1024, SLOTS = 1 << 14 };

typedef struct {
    uint64_t symbol[BATCH];
    double price[BATCH];
    int64_t ts[BATCH];
    int rows;
} Batch;

typedef struct {
    double price;
    int64_t ts;
} Point;

typedef struct {
    uint64_t symbol;
    Point tag[4];
    Point previous;
    int phase;
} Key;

typedef struct {
    uint64_t symbol;
    Point start, bottom, end;
} Match;

static Key keys[SLOTS];
static Match matches[BATCH + 1];

static uint64_t load(const char *p)
{
    uint64_t v;
    memcpy(&v, p, 8);
    return v;
}

static uint64_t eight_digits(uint64_t v)
{
    v = (v & 0x0f0f0f0f0f0f0f0f) * 2561 >> 8;
    v = (v & 0x00ff00ff00ff00ff) * 6553601 >> 16;
    return (v & 0x0000ffff0000ffff) * 42949672960001 >> 32;
}

static int number(const char *p)
{
    return (int)strtol(p, NULL, 10);
}

static const char *decode(const char *p, const char *end, Batch *b)
{
    static char minute_text[16];
    static int64_t minute_ms;
    for (b->rows = 0; b->rows < BATCH && p < end; b->rows++) {
        __m256i text = _mm256_loadu_si256((const void *)p);
        uint32_t commas =
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(text, _mm256_set1_epi8(',')));
        unsigned a = _tzcnt_u32(commas), c = _tzcnt_u32(_blsr_u32(commas)),
                 d = _tzcnt_u32(_blsr_u32(_blsr_u32(commas)));
        b->symbol[b->rows] = _bzhi_u64(load(p), a * 8);
        /* The price, with its point squeezed out. */
        uint64_t digits = load(p + a + 1) << (8 - (c - a - 1)) * 8;
        digits = (digits & 0xffff000000000000) | (digits << 8 & 0x0000ffffffffffff);
        b->price[b->rows] = (double)(int64_t)eight_digits(digits) / 100;
        const char *t = p + d + 1;
        if (memcmp(t, minute_text, 16) != 0) {
            struct tm m = {.tm_year = number(t) - 1900,
                           .tm_mon = number(t + 5) - 1,
                           .tm_mday = number(t + 8),
                           .tm_hour = number(t + 11),
                           .tm_min = number(t + 14)};
            minute_ms = timegm(&m) * 1000;
            memcpy(minute_text, t, 16);
        }
        b->ts[b->rows] = minute_ms + (t[17] & 15) * 10000 + (t[18] & 15) * 1000 +
                         (t[20] & 15) * 100 + (t[21] & 15) * 10 + (t[22] & 15);
        p = t + 24;
    }
    return p;
}

/* A tagged DFA without data-dependent branches. Phases: 0 idle, 1 falling, 2 rising. */
static int match(const Batch *b)
{
    enum { START, BOTTOM, END, NONE };
    static const struct {
        uint8_t phase, emit, tag;
    } step[3][4] = {/* by move: flat, down, up */
                    {{0, 0, NONE}, {1, 0, START}, {0, 0, NONE}},
                    {{0, 0, NONE}, {1, 0, NONE}, {2, 0, BOTTOM}},
                    {{0, 1, NONE}, {1, 1, START}, {2, 0, NONE}}};
    int found = 0;
    for (int i = 0; i < b->rows; i++) {
        uint64_t slot = b->symbol[i] * 0x9e3779b97f4a7c15 >> 50;
        while (keys[slot].symbol != b->symbol[i]) {
            if (!keys[slot].symbol)
                keys[slot] = (Key){.symbol = b->symbol[i], .previous.price = b->price[i]};
            else
                slot = (slot + 1) % SLOTS;
        }
        Key *k = &keys[slot];
        int move = (b->price[i] < k->previous.price) + 2 * (b->price[i] > k->previous.price),
            phase = k->phase;
        matches[found] = (Match){k->symbol, k->tag[START], k->tag[BOTTOM], k->previous};
        found += step[phase][move].emit;
        k->tag[step[phase][move].tag] = k->previous;
        k->phase = step[phase][move].phase;
        k->previous = (Point){b->price[i], b->ts[i]};
    }
    __asm__ volatile("" : : "r"(matches) : "memory");
    return found;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    struct stat file;
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0 || fstat(fd, &file)) {
        fputs("usage: by-hand TICKS.csv\n", stderr);
        return 2;
    }
    /* The decoder reads a little past the last row, so the file is mapped over spare zeros. */
    size_t size = (size_t)file.st_size;
    char *text = mmap(NULL, size + sizeof(__m256i), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (text == MAP_FAILED ||
        mmap(text, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE | MAP_FIXED, fd, 0) == MAP_FAILED) {
        perror(argv[1]);
        return 1;
    }
    close(fd);
    static Batch batches[32];
    long found = 0;
    double matching = 0;
    for (const char *p = text, *end = text + size; p < end;) {
        for (int i = 0; i < 32; i++)
            p = decode(p, end, &batches[i]);
        double start = seconds();
        for (int i = 0; i < 32; i++)
            found += match(&batches[i]);
        matching += seconds() - start;
    }
    printf("%ld %.9f\n", found, matching);
    return 0;
}

#else

int main(void)
{
    fputs("by-hand needs an x86-64 CPU with AVX2 and BMI2\n", stderr);
    return 1;
}

#endif
