/* A check's report as JUnit XML: a broken limit is a failure, and an unproven one an error. */
#include "analysis/check/check.h"

/* XML has no way to write most control characters, so they are spelt out. */
static void append_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) legal = g_string_new(NULL);
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c) || c == 0xfffe || c == 0xffff) {
            g_string_append_printf(legal, "\\u%04x", c);
        } else {
            g_string_append_unichar(legal, c);
        }
    }
    g_autofree char *escaped = g_markup_escape_text(legal->str, -1);
    g_string_append(out, escaped);
}

static const char *text_of(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

/* CI tells tests apart by name, and follows them from run to run, so a name holds no figure of the trace. */
static void append_name(GString *out, const json_t *result, GHashTable *used)
{
    char *name = g_strdup_printf("%s %s: %s %s", text_of(result, "kind"), text_of(result, "name"),
                                 text_of(result, "figure"), text_of(result, "bound"));
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(used, name)) + 1;
    append_text(out, name);
    if (uses > 1) {
        g_string_append_printf(out, " (%u)", uses);
    }
    g_hash_table_replace(used, name, GUINT_TO_POINTER(uses));
}

static void append_case(GString *out, const json_t *result, GHashTable *used)
{
    const char *status = text_of(result, "status");
    g_string_append_printf(out, "    <testcase classname=\"budgets.%s\" name=\"", text_of(result, "kind"));
    append_name(out, result, used);
    g_string_append(out, "\">\n      ");
    const char *element = strcmp(status, "pass") == 0   ? "system-out"
                          : strcmp(status, "fail") == 0 ? "failure"
                                                        : "error";
    g_string_append_printf(out, "<%s", element);
    if (strcmp(status, "pass") != 0) {
        g_string_append_printf(out, " type=\"%s\" message=\"", status);
        append_text(out, text_of(result, "message"));
        g_string_append_c(out, '"');
    }
    g_string_append_c(out, '>');
    append_text(out, text_of(result, "message"));
    const json_t *sentences = json_object_get(result, "explanation");
    for (size_t i = 0; i < json_array_size(sentences); i++) {
        append_text(g_string_append_c(out, '\n'), json_string_value(json_array_get(sentences, i)));
    }
    g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
}

GString *tw_check_junit(const json_t *report, const char *trace_name)
{
    const json_t *results = json_object_get(report, "results");
    const json_t *counts = json_object_get(report, "counts");
    g_autofree char *totals =
        g_strdup_printf("tests=\"%zu\" failures=\"%lld\" errors=\"%lld\"", json_array_size(results),
                        json_integer_value(json_object_get(counts, "fail")),
                        json_integer_value(json_object_get(counts, "unproven")));
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(out, "<testsuites name=\"tracewire check\" %s>\n  <testsuite name=\"", totals);
    append_text(out, trace_name);
    g_string_append_printf(out, "\" %s>\n", totals);
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(results); i++) {
        append_case(out, json_array_get(results, i), used);
    }
    return g_string_append(out, "  </testsuite>\n</testsuites>\n");
}
