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

void nearest_consider(Nearest *nearest, const char *candidate)
{
    int word_size = (int)strnlen(nearest->word, LONGEST_WORD + 1);
    int candidate_size = (int)strnlen(candidate, LONGEST_WORD + 1);
    if (word_size > LONGEST_WORD || candidate_size > LONGEST_WORD)
        return;
    int distance = edit_distance(nearest->word, word_size, candidate, candidate_size);
    int allowed = (word_size > candidate_size ? word_size : candidate_size) / 3;
    if (distance <= allowed && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
