#include "analysis/explain/wording.h"

#include "analysis/report.h"
#include "base/number.h"

#define MAX_TOLD 3
#define SMALL_SHARE 20 /* a part that is under one in so many of the first gets no sentence */

void tw_add_sentence(json_t *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(list, tw_report_text(text, strlen(text)));
}

const char *tw_text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

int64_t tw_int_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const struct {
    const char *kind, *before_name, *nameless;
} phrases[] = {
    {"own", "", "in its own work"},
    {"child", "in ", "in a zone with no name"},
    {"interrupt", "in interrupt ", "in an interrupt"},
    {"preempted", "preempted by ", "preempted"},
    {"ready", "", "ready but not running"},
    {"blocked", "blocked on ", "blocked on something that is not traced"},
    {"sleeping", "", "sleeping"},
    {"suspended", "", "suspended"},
    {"off_cpu", "", "switched out for a reason that the trace lacks"},
    {"thread", "in thread ", "in a thread"},
    {"idle", "", "idle"},
    {"unknown", "", "in a state that the trace lacks"},
};

void tw_label_parts(json_t *parts)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        const char *name = tw_text_in(part, "name");
        const char *holder = tw_text_in(part, "holder");
        for (size_t k = 0; k < G_N_ELEMENTS(phrases); k++) {
            if (strcmp(phrases[k].kind, tw_text_in(part, "kind")) == 0) {
                json_object_set_new(part, "label",
                                    json_sprintf("%s%s%s%s",
                                                 *name ? phrases[k].before_name : phrases[k].nameless, name,
                                                 *holder ? ", held by " : "", holder));
            }
        }
        tw_label_parts(json_object_get(part, "details"));
    }
}

static int64_t weight_of(const json_t *part)
{
    return tw_int_in(part, "growth_ns") > 0 ? tw_int_in(part, "growth_ns") : tw_int_in(part, "ns");
}

static void tell_details(GString *out, const json_t *part)
{
    const json_t *details = json_object_get(part, "details");
    const json_t *first = json_array_get(details, 0);
    const char *kind = tw_text_in(part, "kind");
    bool is_child = strcmp(kind, "child") == 0;
    bool is_blocked = strcmp(kind, "blocked") == 0;
    if (is_child && strcmp(tw_text_in(first, "name"), tw_text_in(part, "name")) == 0) {
        if (tw_int_in(part, "calls") > 1) {
            g_string_append_printf(
                out, "; call %s of %s took %s", tw_count(tw_int_in(part, "longest_call")).text,
                tw_count(tw_int_in(part, "calls")).text,
                tw_duration(tw_int_in(json_object_get(part, "place"), "duration_ns")).text);
        }
        return;
    }
    if (first == NULL || (!is_blocked && strcmp(tw_text_in(first, "kind"), "own") == 0)) {
        return;
    }
    bool is_away = strcmp(kind, "ready") == 0 || strcmp(kind, "off_cpu") == 0;
    g_string_append_printf(out, is_child ? "%s; of that," : "; meanwhile %s spent",
                           is_child  ? ""
                           : is_away ? "the CPU"
                                     : tw_text_in(part, is_blocked ? "holder" : "name"));
    for (size_t i = 0; i < MIN(json_array_size(details), is_child ? 1 : MAX_TOLD); i++) {
        const json_t *detail = json_array_get(details, i);
        if (i == 0 || tw_int_in(detail, "ns") > tw_int_in(part, "ns") / SMALL_SHARE) {
            g_string_append_printf(out, "%s %s %s", i > 0 ? " and" : "",
                                   tw_duration(tw_int_in(detail, "ns")).text, tw_text_in(detail, "label"));
        }
    }
}

void tw_tell_parts(json_t *sentences, const json_t *parts)
{
    int64_t rest_ns = 0;
    size_t rest = 0;
    int64_t largest_ns = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        largest_ns = MAX(largest_ns, tw_int_in(json_array_get(parts, i), "ns"));
    }
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        int64_t ns = tw_int_in(part, "ns");
        bool is_minor = i >= MAX_TOLD || weight_of(part) < weight_of(json_array_get(parts, 0)) / SMALL_SHARE;
        if (ns == 0 || (is_minor && ns < largest_ns)) {
            rest_ns += ns;
            rest += ns > 0;
            continue;
        }
        g_autoptr(GString) out = g_string_new(NULL);
        g_string_printf(out, "It spent %s %s", tw_duration(ns).text, tw_text_in(part, "label"));
        if (*tw_text_in(part, "within")) {
            g_string_append_printf(out, ", inside %s", tw_text_in(part, "within"));
        }
        if (json_object_get(part, "median_ns") != NULL) {
            int64_t median_ns = tw_int_in(part, "median_ns");
            g_string_append_printf(out, " (the median: %s)",
                                   median_ns > 0 ? tw_duration(median_ns).text : "none");
        }
        tell_details(out, part);
        tw_add_sentence(sentences, "%s.", out->str);
    }
    if (rest > 0) {
        tw_add_sentence(sentences, "The other %s went to %s.", tw_duration(rest_ns).text,
                        tw_count_of(rest, "further part").text);
    }
}
