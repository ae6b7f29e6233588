#include "decode/defmt/counters.h"

#include <string.h>

#include "base/settings.h"
#include "decode/defmt/number.h"

#define MAX_COUNTERS 1024

struct pattern {
    GRegex *regex;
    GPtrArray *group_names; /* by group; NULL for one that has none */
    unsigned groups_before; /* in earlier patterns */
    bool is_used;
};

/* What makes a counter one of its own. */
struct origin {
    char *word;
    unsigned group; /* counted through all patterns; 0 for groups that have the word as their name */
};

static void clear_origin(void *item)
{
    g_free(((struct origin *)item)->word);
}

static void free_pattern(void *item)
{
    struct pattern *pattern = item;
    g_regex_unref(pattern->regex);
    g_ptr_array_unref(pattern->group_names);
    g_free(pattern);
}

/* GRegex can tell a name's group, but cannot list the names. */
static GPtrArray *find_group_names(GRegex *regex)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, g_regex_get_capture_count(regex) + 1);
    g_auto(GStrv) words = g_strsplit_set(g_regex_get_pattern(regex), "<>'", -1);
    for (char **word = words; *word != NULL; word++) {
        int group = g_regex_get_string_number(regex, *word);
        if (group > 0 && names->pdata[group] == NULL) {
            names->pdata[group] = g_strdup(*word);
        }
    }
    return names;
}

bool tw_defmt_counters_init(struct tw_defmt_counters *counters, const char *const *settings,
                            struct tw_error *err)
{
    counters->patterns = g_ptr_array_new_with_free_func(free_pattern);
    counters->names = g_ptr_array_new_with_free_func(g_free);
    counters->origins = g_array_new(FALSE, FALSE, sizeof(struct origin));
    g_array_set_clear_func(counters->origins, clear_origin);
    counters->text = g_string_new(NULL);
    counters->digits = g_array_new(FALSE, FALSE, sizeof(struct tw_defmt_digits));
    unsigned groups = 0;
    for (const char *text; (text = tw_setting_next(&settings, TW_DEFMT_COUNTER_SETTING)) != NULL;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_OPTIMIZE, 0, &error);
        if (regex == NULL || g_regex_get_capture_count(regex) == 0) {
            return tw_fail(err, TW_ERR_USAGE, "--" TW_DEFMT_COUNTER_SETTING " %s: %s", text,
                           regex == NULL ? error->message : "put the number in brackets, as in 'adc=(\\d+)'");
        }
        const struct pattern pattern = {g_regex_ref(regex), find_group_names(regex), groups, false};
        groups += (unsigned)g_regex_get_capture_count(regex);
        g_ptr_array_add(counters->patterns, g_memdup2(&pattern, sizeof pattern));
    }
    return true;
}

void tw_defmt_counters_clear(struct tw_defmt_counters *counters)
{
    g_clear_pointer(&counters->patterns, g_ptr_array_unref);
    g_clear_pointer(&counters->names, g_ptr_array_unref);
    g_clear_pointer(&counters->origins, g_array_unref);
    g_clear_pointer(&counters->digits, g_array_unref);
    if (counters->text != NULL) {
        g_string_free(g_steal_pointer(&counters->text), TRUE);
    }
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* The last word before `end`, as "adc" in "adc=512"; NULL if there is none, or it is a number. */
static char *word_before(const struct tw_defmt_counters *counters, size_t end)
{
    const char *text = counters->text->str;
    while (end > 0 && !is_in_word(text[end - 1])) {
        end--;
    }
    size_t start = end;
    while (start > 0 && is_in_word(text[start - 1])) {
        start--;
    }
    bool is_word = start < end && !g_ascii_isdigit(text[start]) &&
                   tw_defmt_digits_within(counters->digits, start, start + 1) == NULL;
    return is_word ? g_strndup(text + start, end - start) : NULL;
}

static char *numbered_name(const struct origin *origin)
{
    return g_strdup_printf("%s #%u", origin->word, origin->group);
}

/* Groups that follow the same word are told apart by their numbers, whichever has a value first. Returns
 * MAX_COUNTERS if there is no room. */
static guint counter_of(struct tw_defmt_counters *counters, const char *word, unsigned group)
{
    struct origin *all = (void *)counters->origins->data;
    guint count = counters->origins->len;
    guint namesake = count;
    for (guint i = 0; i < count; i++) {
        if (strcmp(all[i].word, word) == 0) {
            if (all[i].group == group) {
                return i;
            }
            namesake = MIN(namesake, i);
        }
    }
    if (count == MAX_COUNTERS) {
        return count;
    }
    if (namesake < count && all[namesake].group != 0) {
        g_free(counters->names->pdata[namesake]);
        counters->names->pdata[namesake] = numbered_name(&all[namesake]);
        counters->renamed++;
    }
    struct origin origin = {g_strdup(word), group};
    g_array_append_val(counters->origins, origin);
    g_ptr_array_add(counters->names,
                    namesake < count && group != 0 ? numbered_name(&origin) : g_strdup(word));
    return count;
}

static bool add_sample(struct tw_defmt_counters *counters, const struct pattern *pattern,
                       const GMatchInfo *match, int group, GByteArray *out)
{
    struct tw_value value;
    int start = 0, end = 0;
    if (!g_match_info_fetch_pos(match, group, &start, &end) || start < 0 || end < start ||
        !tw_defmt_read_number(counters->text->str, counters->digits, (size_t)start, (size_t)end, &value)) {
        return false;
    }
    const char *given = pattern->group_names->pdata[group];
    g_autofree char *word = given != NULL ? g_strdup(given) : word_before(counters, (size_t)start);
    if (word == NULL) {
        word = g_strdup_printf("%s #%d", g_regex_get_pattern(pattern->regex), group);
    }
    guint number = counter_of(counters, word, given != NULL ? 0 : pattern->groups_before + (unsigned)group);
    if (number == MAX_COUNTERS) {
        return false;
    }
    tw_value_append(out, (struct tw_value){TW_VALUE_UINT, .u = number});
    tw_value_append(out, value);
    return true;
}

void tw_defmt_counters_match(struct tw_defmt_counters *counters, const struct tw_defmt_frame *frame,
                             const struct tw_defmt_template *format, GByteArray *out)
{
    GString *text = g_string_truncate(counters->text, 0);
    tw_defmt_render_noting(text, frame, format, frame->args, g_array_set_size(counters->digits, 0));
    for (guint i = 0; i < counters->patterns->len; i++) {
        struct pattern *pattern = counters->patterns->pdata[i];
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match_full(pattern->regex, text->str, (gssize)text->len, 0, 0, &match, NULL);
        for (int group = 1; group < g_match_info_get_match_count(match); group++) {
            pattern->is_used |= add_sample(counters, pattern, match, group, out);
        }
    }
}

const char *tw_defmt_counters_next_unused(const struct tw_defmt_counters *counters, guint *index)
{
    while (*index < counters->patterns->len) {
        const struct pattern *pattern = counters->patterns->pdata[(*index)++];
        if (!pattern->is_used) {
            return g_regex_get_pattern(pattern->regex);
        }
    }
    return NULL;
}
