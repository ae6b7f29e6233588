#include "decode/defmt/counters.h"

#include <math.h>
#include <string.h>

#include "base/settings.h"
#include "model/value.h"

#define MAX_COUNTERS 1024

struct pattern {
    GRegex *regex;
    GPtrArray *group_names; /* by group; NULL for one that has none */
    bool is_used;
};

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
    for (const char *text; (text = tw_setting_next(&settings, TW_DEFMT_COUNTER_SETTING)) != NULL;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_OPTIMIZE, 0, &error);
        if (regex == NULL || g_regex_get_capture_count(regex) == 0) {
            return tw_fail(err, TW_ERR_USAGE, "--" TW_DEFMT_COUNTER_SETTING " %s: %s", text,
                           regex == NULL ? error->message : "put the number in brackets, as in 'adc=(\\d+)'");
        }
        const struct pattern pattern = {g_regex_ref(regex), find_group_names(regex), false};
        g_ptr_array_add(counters->patterns, g_memdup2(&pattern, sizeof pattern));
    }
    return true;
}

void tw_defmt_counters_clear(struct tw_defmt_counters *counters)
{
    g_clear_pointer(&counters->patterns, g_ptr_array_unref);
    g_clear_pointer(&counters->names, g_ptr_array_unref);
}

static bool parse_number(const char *text, struct tw_value *value)
{
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        *value = (struct tw_value){TW_VALUE_UINT, .u = *text == 't'};
        return true;
    }
    unsigned radix = *text != '0' ? 10 : text[1] == 'x' ? 16 : text[1] == 'o' ? 8 : text[1] == 'b' ? 2 : 10;
    value->type = *text == '-' ? TW_VALUE_INT : TW_VALUE_UINT;
    if (*text == '-' ? g_ascii_string_to_signed(text, 10, INT64_MIN, 0, &value->i, NULL)
                     : g_ascii_string_to_unsigned(text + (radix != 10 ? 2 : 0), radix, 0, UINT64_MAX,
                                                  &value->u, NULL)) {
        return true;
    }
    char *end = NULL;
    *value = (struct tw_value){TW_VALUE_DOUBLE, .f = g_ascii_strtod(text, &end)};
    return end != text && *end == '\0' && isfinite(value->f);
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* The last word before `end`, as "adc" in "adc=512"; NULL if there is none. */
static char *word_before(const char *text, int end)
{
    while (end > 0 && !is_in_word(text[end - 1])) {
        end--;
    }
    int start = end;
    while (start > 0 && is_in_word(text[start - 1])) {
        start--;
    }
    return start < end && !g_ascii_isdigit(text[start]) ? g_strndup(text + start, (size_t)(end - start))
                                                        : NULL;
}

static bool add_sample(struct tw_defmt_counters *counters, const struct pattern *pattern,
                       const GMatchInfo *match, int group, GByteArray *out)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    struct tw_value value;
    int start = 0;
    if (!parse_number(g_strstrip(text), &value) || !g_match_info_fetch_pos(match, group, &start, NULL)) {
        return false;
    }
    g_autofree char *name = g_strdup(pattern->group_names->pdata[group]);
    if (name == NULL && (name = word_before(g_match_info_get_string(match), start)) == NULL) {
        name = g_strdup_printf("%s #%d", g_regex_get_pattern(pattern->regex), group);
    }
    guint number = counters->names->len;
    if (!g_ptr_array_find_with_equal_func(counters->names, name, g_str_equal, &number)) {
        if (number == MAX_COUNTERS) {
            return false;
        }
        g_ptr_array_add(counters->names, g_steal_pointer(&name));
    }
    tw_value_append(out, (struct tw_value){TW_VALUE_UINT, .u = number});
    tw_value_append(out, value);
    return true;
}

void tw_defmt_counters_match(struct tw_defmt_counters *counters, const GString *text, GByteArray *out)
{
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
