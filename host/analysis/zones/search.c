/* Search in the names of subjects and the text of messages. */
#include "analysis/report.h"
#include "analysis/zones/flows.h"
#include "analysis/zones/zones.h"
#include "model/text.h"

#define NAMING_FLOWS 10000 /* the names of flows are taken from the first so many */

static bool holds(const char *bytes, gssize size, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, size);
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    g_autofree char *folded_text = g_utf8_casefold(valid_text, -1);
    return strstr(folded, folded_text) != NULL;
}

bool tw_message_holds(const struct tw_snapshot *snapshot, const struct tw_event *message, const char *text)
{
    const struct tw_site *site = tw_query_site(snapshot, message->site);
    g_autoptr(GString) formatted = g_string_new(NULL);
    tw_message_text(formatted, site != NULL ? site->name : "", message->args, message->args_size);
    return holds(formatted->str, (gssize)formatted->len, text);
}

struct search {
    const struct tw_snapshot *snapshot;
    const char *text;
    uint32_t limit;
    json_t *messages;
    bool has_more;
};

static bool add_message(void *context, const struct tw_event_item *item)
{
    struct search *search = context;
    if (!tw_message_holds(search->snapshot, &item->event, search->text)) {
        return true;
    }
    bool is_full = json_array_size(search->messages) == search->limit;
    search->has_more |= is_full;
    return !is_full &&
           json_array_append_new(search->messages, tw_report_message(search->snapshot, item)) == 0;
}

json_t *tw_report_search(const struct tw_query *query, const char *text, enum tw_level min_level,
                         uint32_t limit, struct tw_error *err)
{
    struct search search = {query->snapshot, text, limit, json_array(), false};
    struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_MESSAGE, .min_level = min_level};
    struct tw_query whole = {query->snapshot, INT64_MIN, INT64_MAX, query->cancel};
    g_autoptr(GPtrArray) all = tw_subject_list(query->snapshot);
    if (!tw_query_events(query, &filter, add_message, &search, err) ||
        !tw_subject_add_flows(&whole, NAMING_FLOWS, all, err)) {
        json_decref(search.messages);
        return NULL;
    }
    json_t *subjects = json_array();
    for (guint i = 0; i < all->len; i++) {
        const struct tw_subject *subject = all->pdata[i];
        if (holds(subject->name, -1, text)) {
            search.has_more |= json_array_size(subjects) == limit;
            if (json_array_size(subjects) < limit) {
                json_array_append_new(subjects, tw_report_subject(subject));
            }
        }
    }
    return json_pack("{so so sb}", "subjects", subjects, "messages", search.messages, "more",
                     search.has_more);
}
