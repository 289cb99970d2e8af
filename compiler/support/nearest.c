#include "compiler/support/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 96 };

static int least(int a, int b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, replacements and swaps of neighbours. Case is free. */
static int edit_distance(const char *a, int a_size, const char *b, int b_size)
{
    int rows[3][LONGEST_WORD + 1] = {0};
    for (int j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (int i = 1; i <= a_size; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3];
        const int *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (int j = 1; j <= b_size; j++) {
            row[j] = least(least(row[j - 1], above[j]) + 1,
                           above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

/* `handicap` is added to the distance, once that is found to be small enough. */
static void weigh(Nearest *nearest, const char *candidate, const char *a, const char *b,
                  int handicap)
{
    int a_size = (int)strnlen(a, LONGEST_WORD + 1);
    int b_size = (int)strnlen(b, LONGEST_WORD + 1);
    if (a_size > LONGEST_WORD || b_size > LONGEST_WORD)
        return;
    int distance = edit_distance(a, a_size, b, b_size);
    int allowed = (a_size > b_size ? a_size : b_size) / 3;
    if (distance <= allowed && (!nearest->best || distance + handicap < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance + handicap;
    }
}

void nearest_consider(Nearest *nearest, const char *candidate)
{
    weigh(nearest, candidate, nearest->word, candidate, 0);

    /* Of a key such as csv.field-delimiter, people often recall only the end. */
    const char *dot = strrchr(nearest->word, '.');
    for (const char *end = strchr(candidate, '.'); end; end = strpbrk(end + 1, ".-"))
        weigh(nearest, candidate, dot ? dot + 1 : nearest->word, end + 1,
              LONGEST_WORD + (int)(end - candidate));
}
