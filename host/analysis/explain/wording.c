#include "analysis/explain/wording.h"

#include "analysis/report.h"

#define MAX_TOLD 3
#define SMALL_SHARE 20 /* a part that is under one in so many of the first gets no sentence */

void tw_add_sentence(json_t *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_auto_t *sentence = tw_report_text(text, strlen(text));
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), sentence)) {
            return;
        }
    }
    json_array_append(list, sentence);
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

struct tw_number tw_moment(int64_t ns, int64_t origin_ns)
{
    struct tw_number number = tw_time((int64_t)((uint64_t)ns - (uint64_t)origin_ns));
    size_t length = strlen(number.text);
    while (number.text[length - 1] == '0') {
        length--;
    }
    length -= number.text[length - 1] == '.';
    g_strlcpy(number.text + length, " s", sizeof number.text - length);
    return number;
}

struct tw_number tw_how_often(uint64_t count)
{
    return count == 1 ? (struct tw_number){"once"} : tw_count_of(count, "time");
}

const char *tw_separator(size_t index, size_t count, const char *last)
{
    return index == 0 ? "" : index + 1 < count ? ", " : last;
}

static bool is_kind(const json_t *part, const char *kind)
{
    return strcmp(tw_text_in(part, "kind"), kind) == 0;
}

static const struct {
    const char *kind, *before_name, *nameless;
} phrases[] = {
    {"child", "in ", "in a zone with no name"},
    {"interrupt", "in interrupt ", "in an interrupt"},
    {"preempted", "preempted by ", "preempted"},
    {"ready", "", "ready but not running"},
    {"blocked", "blocked on ", "blocked on something that is not traced"},
    {"sleeping", "", "sleeping"},
    {"suspended", "", "suspended"},
    {"off_cpu", "switched out for thread ", "switched out"},
    {"thread", "in thread ", "in a thread"},
    {"stage", "in ", "in a service"},
    {"transit", "in transit ", "in transit"},
    {"idle", "", "idle"},
    {"unknown", "", "in a state that the trace lacks"},
};

static bool is_itself(const json_t *detail, const json_t *part)
{
    return is_kind(detail, "child") && is_kind(part, "child") &&
           strcmp(tw_text_in(detail, "name"), tw_text_in(part, "name")) == 0;
}

static void label(json_t *parts, const json_t *parent, const char *own)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        const char *name = tw_text_in(part, "name");
        const char *holder = tw_text_in(part, "holder");
        size_t row = 0;
        while (row + 1 < G_N_ELEMENTS(phrases) && !is_kind(part, phrases[row].kind)) {
            row++;
        }
        const char *lead = is_kind(part, "own") ? own
                           : *name              ? phrases[row].before_name
                                                : phrases[row].nameless;
        const char *held = *holder                                          ? ", held by "
                           : json_is_true(json_object_get(part, "is_lock")) ? ", with no known holder"
                                                                            : "";
        json_object_set_new(
            part, "label",
            json_sprintf("%s%s%s%s%s", lead, name,
                         is_itself(part, parent) && json_array_size(parts) > 1 ? " itself" : "", held,
                         holder));
        label(json_object_get(part, "sender_details"), part, "outside any zone");
        label(json_object_get(part, "details"), part,
              is_kind(part, "stage")     ? own
              : is_kind(part, "transit") ? "outside any zone"
                                         : "running");
    }
}

void tw_label_parts(json_t *parts, const char *own)
{
    label(parts, NULL, own);
}

static void tell_amount(GString *out, const json_t *part)
{
    int64_t median_ns = tw_int_in(part, "median_ns");
    g_string_append_printf(out, "%s %s", tw_duration(tw_int_in(part, "ns")).text, tw_text_in(part, "label"));
    if (json_object_get(part, "median_ns") != NULL) {
        g_string_append_printf(out, " (median: %s)", median_ns > 0 ? tw_duration(median_ns).text : "none");
    }
}

/* A zone grows by one long call, or by more calls. */
static void tell_calls(GString *out, const json_t *part)
{
    int64_t calls = tw_int_in(part, "calls");
    int64_t usual = tw_int_in(part, "median_calls");
    int64_t longest_ns = tw_int_in(json_object_get(part, "place"), "duration_ns");
    if (calls > 1 && longest_ns / 2 >= (tw_int_in(part, "ns") - longest_ns) / (calls - 1)) {
        g_string_append_printf(out, "; call %s of %s took %s", tw_count(tw_int_in(part, "longest_call")).text,
                               tw_count(calls).text, tw_duration(longest_ns).text);
    }
    if (usual > 0 && calls > usual) {
        g_string_append_printf(out, "; there were %s calls, against %s", tw_count(calls).text,
                               tw_count(usual).text);
    }
}

static void tell_inside(GString *out, const json_t *part)
{
    const json_t *first = json_array_get(json_object_get(part, "details"), 0);
    bool is_deeper =
        first != NULL && !is_kind(first, "own") && tw_int_in(first, "ns") > 0 && !is_itself(first, part);
    if (is_deeper) {
        tell_amount(g_string_append(out, "; of that, "), first);
    }
    tell_calls(out, is_deeper ? first : part);
}

static void tell_doings(GString *out, const char *who, const json_t *details, const json_t *part)
{
    const json_t *told[MAX_TOLD];
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(details) && count < MAX_TOLD; i++) {
        if (tw_int_in(json_array_get(details, i), "ns") > tw_int_in(part, "ns") / SMALL_SHARE) {
            told[count++] = json_array_get(details, i);
        }
    }
    /* That whoever took the CPU was running goes without saying. */
    if (count == 0 || (count == 1 && is_kind(told[0], "own") && !is_kind(part, "blocked"))) {
        return;
    }
    g_string_append_printf(out, "; meanwhile %s spent ", who);
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(out, "%s%s %s", tw_separator(i, count, " and "),
                               tw_duration(tw_int_in(told[i], "ns")).text, tw_text_in(told[i], "label"));
    }
}

static void tell_meanwhile(GString *out, const json_t *part)
{
    const char *name = tw_text_in(part, is_kind(part, "blocked") ? "holder" : "name");
    const char *who = is_kind(part, "transit") ? "the receiver" : *name ? name : "the CPU";
    tell_doings(out, "the sender", json_object_get(part, "sender_details"), part);
    tell_doings(out, who, json_object_get(part, "details"), part);
}

static void tell_part(json_t *sentences, const char *who, const json_t *part)
{
    g_autoptr(GString) out = g_string_new(NULL);
    tell_amount(out, part);
    /* These two are known only of its longest stretch. */
    int64_t longest_ns = tw_int_in(json_object_get(part, "place"), "duration_ns");
    int64_t ns = tw_int_in(part, "ns");
    const char *mostly = longest_ns < ns - ns / 10 ? "mostly " : "";
    if (longest_ns > ns / 2 && *tw_text_in(part, "within")) {
        g_string_append_printf(out, ", %sinside %s", mostly, tw_text_in(part, "within"));
    }
    if (longest_ns > ns / 2 && *tw_text_in(part, "waker") && !*tw_text_in(part, "holder")) {
        g_string_append_printf(out, ", until %s woke it", tw_text_in(part, "waker"));
    }
    (is_kind(part, "child") || is_kind(part, "stage") ? tell_inside : tell_meanwhile)(out, part);
    tw_add_sentence(sentences, "%s spent %s.", who, out->str);
}

void tw_tell_parts(json_t *sentences, const char *who, const json_t *parts, const char *key)
{
    int64_t largest_ns = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        largest_ns = MAX(largest_ns, tw_int_in(json_array_get(parts, i), "ns"));
    }
    const json_t *last = NULL;
    int64_t rest_ns = 0;
    size_t rest = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        int64_t ns = tw_int_in(part, "ns");
        bool is_major =
            i < MAX_TOLD && tw_int_in(part, key) > tw_int_in(json_array_get(parts, 0), key) / SMALL_SHARE;
        if (ns > 0 && (is_major || ns == largest_ns)) {
            tell_part(sentences, i == 0 ? who : "It", part);
            largest_ns = ns == largest_ns ? -1 : largest_ns;
        } else if (ns > 0) {
            rest_ns += ns;
            rest++;
            last = part;
        }
    }
    if (rest == 1) {
        tw_add_sentence(sentences, "It spent the other %s %s.", tw_duration(rest_ns).text,
                        tw_text_in(last, "label"));
    } else if (rest > 1) {
        tw_add_sentence(sentences, "The other %s went to %zu lesser parts.", tw_duration(rest_ns).text, rest);
    }
}
