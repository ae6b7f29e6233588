#include "cli/dotenv.h"

#include <string.h>

/* [export] NAME = VALUE [# comment], where the value may stand in either kind of quotes. */
#define ASSIGNMENT                                  \
    "^\\h*(?:export\\h+)?(\\w+)\\h*=(?|"            \
    "\\h*(\")((?:\\\\.|[^\"\\\\])*)\"\\h*(?:#.*)?|" \
    "\\h*(')([^']*)'\\h*(?:#.*)?|"                  \
    "()(.*?)(?:\\h+#.*)?)$"

#define REFERENCE "\\$\\{(\\w+)(?::-([^}]*))?\\}"

static gboolean expand(const GMatchInfo *match, GString *out, void *variables)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_autofree char *fallback = g_match_info_fetch(match, 2);
    const char *value = g_getenv(name) != NULL ? g_getenv(name) : g_hash_table_lookup(variables, upper);
    g_string_append(out, value != NULL ? value : fallback != NULL ? fallback : "");
    return false;
}

static void assign(GHashTable *variables, const GMatchInfo *match)
{
    g_autoptr(GRegex) escape = g_regex_new("\\\\([\\\\\"])", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) reference = g_regex_new(REFERENCE, G_REGEX_RAW, 0, NULL);
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *quote = g_match_info_fetch(match, 2);
    g_autofree char *text = g_match_info_fetch(match, 3);
    g_autofree char *plain = quote[0] == '"'    ? g_regex_replace(escape, text, -1, 0, "\\1", 0, NULL)
                             : quote[0] == '\0' ? g_strdup(g_strstrip(text))
                                                : g_strdup(text);
    g_hash_table_insert(variables, g_ascii_strup(name, -1),
                        g_regex_replace_eval(reference, plain, -1, 0, 0, expand, variables, NULL));
}

GHashTable *tw_dotenv_read(const char *path, struct tw_error *err)
{
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) { /* Python's virtual environments often bear the name */
        return g_steal_pointer(&variables);
    }
    g_autofree char *content = NULL;
    size_t size;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &content, &size, &error)) {
        tw_fail(err, TW_ERR_IO, "%s", error->message);
        return NULL;
    }
    if (strlen(content) != size) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: holds a zero byte, as UTF-16 does; save it as UTF-8", path);
        return NULL;
    }
    g_autoptr(GRegex) assignment = g_regex_new(ASSIGNMENT, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines =
        g_strsplit_set(content + (g_str_has_prefix(content, "\xef\xbb\xbf") ? 3 : 0), "\r\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(assignment, *line, 0, &match)) {
            assign(variables, match);
        } else if (g_ascii_strncasecmp(g_strchug(*line), "ZEPHELIN_", strlen("ZEPHELIN_")) == 0) {
            tw_fail(err, TW_ERR_USAGE, "%s: '%.80s' is not NAME=VALUE", path, *line);
            return NULL;
        }
    }
    return g_steal_pointer(&variables);
}
