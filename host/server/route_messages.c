/* Messages, a page at a time. Any number of them can share a time, so a place between two messages is a
 * time and how many of that time lie before it. */
#include <inttypes.h>
#include <string.h>

#include "analysis/zones/zones.h"
#include "model/names.h"
#include "server/routes.h"

enum {
    DEFAULT_LIMIT = 100,
    MAX_LIMIT = 1000,
};

struct place {
    int64_t time_ns, index;
};

/* Reads away from a place, in the direction that the filter gives. */
struct walk {
    const struct tw_request *request;
    struct place at; /* `index` counts in the direction of the walk */
    int64_t skip, limit;
    json_t *messages; /* in time order */
    bool backwards, more;
};

static bool is_wanted(const struct tw_request *request, const struct tw_event_item *item)
{
    const char *text = tw_request_text(request, "text");
    return text == NULL || tw_message_holds(request->query.snapshot, &item->event, text);
}

static bool count_one(void *context, const struct tw_event_item *item)
{
    struct walk *walk = context;
    walk->at.index += is_wanted(walk->request, item);
    return true;
}

/* Make the index of a place count from the other end of the messages that share its time. */
static bool turn(struct tw_request *request, struct tw_event_filter filter, struct place *place)
{
    struct tw_query query = request->query;
    query.start_ns = place->time_ns;
    query.end_ns = place->time_ns + 1;
    struct walk all = {.request = request};
    if (!tw_query_events(&query, &filter, count_one, &all, &request->err)) {
        return false;
    }
    place->index = MAX(all.at.index - place->index, 0);
    return true;
}

static bool take_one(void *context, const struct tw_event_item *item)
{
    struct walk *walk = context;
    if (!is_wanted(walk->request, item)) {
        return true;
    }
    if (walk->skip > 0 && item->time_ns == walk->at.time_ns) {
        walk->skip--;
        return true;
    }
    walk->skip = 0;
    size_t count = json_array_size(walk->messages);
    if ((int64_t)count == walk->limit) {
        walk->more = true;
        return false;
    }
    walk->at = (struct place){item->time_ns, item->time_ns == walk->at.time_ns ? walk->at.index + 1 : 1};
    json_array_insert_new(walk->messages, walk->backwards ? 0 : count,
                          tw_report_message(walk->request->query.snapshot, item));
    return true;
}

/* Add up to `limit` messages from one side of a place to the page, and the place at which the page after
 * them would begin, or null. */
static bool read_side(struct tw_request *request, struct tw_event_filter filter, bool backwards,
                      struct place from, int64_t limit, json_t *page)
{
    filter.backwards = backwards;
    if (backwards && !turn(request, filter, &from)) {
        return false;
    }
    struct tw_query query = request->query;
    if (backwards) {
        query.end_ns = from.time_ns + 1;
    } else {
        query.start_ns = from.time_ns;
    }
    struct walk walk = {
        .request = request,
        .at = from,
        .skip = from.index,
        .limit = limit,
        .messages = limit > 0 ? json_object_get(page, "messages") : NULL,
        .backwards = backwards,
    };
    if (!tw_query_events(&query, &filter, take_one, &walk, &request->err) ||
        (backwards && !turn(request, filter, &walk.at))) {
        return false;
    }
    json_object_set_new(page, backwards ? "older" : "newer",
                        walk.more ? json_sprintf("%" PRId64 ".%" PRId64, walk.at.time_ns, walk.at.index)
                                  : json_null());
    return true;
}

static bool parse_place(struct tw_request *request, const char *name, struct place *out)
{
    const char *text = tw_request_text(request, name);
    if (text == NULL) {
        return true;
    }
    if (strcmp(text, "end") == 0) {
        *out = (struct place){INT64_MAX - 1, 0};
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_signed(parts[0], 10, INT64_MIN, INT64_MAX - 1, &out->time_ns, NULL) &&
            g_ascii_string_to_signed(parts[1], 10, 0, INT64_MAX / 2, &out->index, NULL)) ||
           tw_fail(&request->err, TW_ERR_USAGE,
                   "%s is '%.40s', but must be 'end', or the 'older' or 'newer' of a page", name, text);
}

static bool parse_filter(struct tw_request *request, struct tw_event_filter *filter)
{
    const char *level = tw_request_text(request, "level");
    if (level != NULL && !tw_level_parse(level, &filter->min_level)) {
        return tw_fail(&request->err, TW_ERR_USAGE,
                       "level is '%.40s', but must be trace, debug, info, warn or error", level);
    }
    struct tw_overview overview;
    tw_query_overview(request->query.snapshot, &overview);
    int64_t track = 0;
    bool parsed = tw_request_integer(request, "track", 0, overview.track_count, &track);
    filter->track = (tw_id)track;
    return parsed;
}

bool tw_route_messages(struct tw_request *request)
{
    struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_MESSAGE};
    struct place from = {INT64_MIN, 0};
    int64_t limit = DEFAULT_LIMIT;
    if (!parse_filter(request, &filter) || !tw_request_integer(request, "limit", 1, MAX_LIMIT, &limit) ||
        !tw_request_time(request, "time_ns", &from.time_ns) || !parse_place(request, "after", &from) ||
        !parse_place(request, "before", &from)) {
        return false;
    }
    bool backwards = tw_request_text(request, "before") != NULL;
    if (backwards + (tw_request_text(request, "after") != NULL) +
            (tw_request_text(request, "time_ns") != NULL) >
        1) {
        return tw_fail(&request->err, TW_ERR_USAGE, "give only one of before, after and time_ns");
    }
    from.time_ns = MIN(from.time_ns, INT64_MAX - 1);

    json_t *page = json_pack("{s[]}", "messages");
    if (!read_side(request, filter, backwards, from, limit, page) ||
        !read_side(request, filter, !backwards, from, 0, page)) {
        json_decref(page);
        return false;
    }
    return tw_request_answer(request, page);
}
