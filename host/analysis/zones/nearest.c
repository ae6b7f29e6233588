#include "analysis/zones/nearest.h"

#include <string.h>

#define SUGGESTIONS 3
#define MAX_COMPARED 64 /* bytes of each name */

struct candidate {
    const char *name;
    size_t distance;
};

/* The edits that make one of the other, without regard to case. A name that holds the text is near it. */
static size_t distance_of(const char *text, const char *name)
{
    size_t length = strnlen(name, MAX_COMPARED);
    size_t row[MAX_COMPARED + 1];
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (size_t k = 0; k < MAX_COMPARED && text[k] != '\0'; k++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(text[k]) != g_ascii_tolower(name[i - 1]));
            size_t shifted = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(replaced, shifted);
        }
    }
    return strcasestr(name, text) != NULL ? MIN(row[length], 2) : row[length];
}

static int by_distance(const void *a, const void *b)
{
    const struct candidate *first = a;
    const struct candidate *second = b;
    return first->distance != second->distance ? (first->distance > second->distance ? 1 : -1)
                                               : strcmp(first->name, second->name);
}

char *tw_nearest_names(const char *text, const char *const *names, size_t count)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (size_t i = 0; i < count; i++) {
        g_array_append_vals(all, &(struct candidate){names[i], distance_of(text, names[i])}, 1);
    }
    g_array_sort(all, by_distance);
    const char *best[SUGGESTIONS];
    size_t found = 0;
    for (guint i = 0; i < all->len && found < SUGGESTIONS; i++) {
        const char *name = g_array_index(all, struct candidate, i).name;
        if (found == 0 || strcmp(best[found - 1], name) != 0) {
            best[found++] = name;
        }
    }
    GString *out = g_string_new(found == 0 ? "" : found == 1 ? "; the nearest is " : "; the nearest are ");
    for (size_t i = 0; i < found; i++) {
        g_string_append_printf(out, "%s%s", i == 0 ? "" : i + 1 < found ? ", " : " and ", best[i]);
    }
    return g_string_free(out, FALSE);
}
