/* The account of a flow: its time in each service, and in transit between them. */
#include "analysis/explain/account.h"
#include "analysis/explain/wording.h"
#include "analysis/kernel/sheet.h"
#include "analysis/offsets.h"
#include "analysis/zones/flows.h"

/* Each leg costs a look at every track of its run. */
#define MAX_DETAILED_LEGS 64

struct journey {
    const struct tw_query *query;
    const char *name;
    const struct tw_sample *whole;
    struct tw_error *err;
    bool ok;
    int64_t now_ns; /* the time before this has been counted */
    uint32_t legs;
    json_t *parts, *notes, *lacks, *args;
};

/* Add a part to the list, or to its like there. */
static void merge(json_t *list, json_t *part)
{
    g_autofree char *key = tw_part_key(part);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *like = json_array_get(list, i);
        g_autofree char *other = tw_part_key(like);
        if (strcmp(key, other) != 0) {
            continue;
        }
        json_t *place = json_object_get(part, "place");
        if (tw_int_in(place, "duration_ns") > tw_int_in(json_object_get(like, "place"), "duration_ns")) {
            json_object_set(like, "place", place);
            int64_t call = tw_int_in(part, "longest_call");
            tw_row_int_if(like, "longest_call", call > 0, tw_int_in(like, "calls") + call);
        }
        int64_t calls = tw_int_in(like, "calls") + tw_int_in(part, "calls");
        tw_row_int_if(like, "calls", calls > 0, calls);
        tw_row_int(like, "ns", tw_int_in(like, "ns") + tw_int_in(part, "ns"));
        for (const char *const *inner = (const char *const[]){"details", "sender_details", NULL};
             *inner != NULL; inner++) {
            for (size_t k = 0; k < json_array_size(json_object_get(part, *inner)); k++) {
                merge(json_object_get(like, *inner), json_array_get(json_object_get(part, *inner), k));
            }
        }
        return;
    }
    json_array_append(list, part);
}

static void add_sentences(json_t *list, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        tw_add_sentence(list, "%s", json_string_value(json_array_get(more, i)));
    }
}

/* What a track did in a leg. With `is_span`, the leg lies in a zone of its depth. */
static json_t *account_for(struct journey *journey, struct tw_sample leg, tw_id track, bool is_span)
{
    leg.track = track;
    if (journey->legs > MAX_DETAILED_LEGS) {
        tw_add_sentence(journey->notes, "Only its first %d legs have details.", MAX_DETAILED_LEGS);
        return json_array();
    }
    json_auto_t *account = journey->ok ? tw_account(journey->query, &leg, is_span, journey->err) : NULL;
    json_t *details = json_object_get(account, "parts");
    for (size_t i = 0; i < json_array_size(details); i++) {
        json_array_clear(json_object_get(json_array_get(details, i), "details"));
    }
    add_sentences(journey->notes, json_object_get(account, "notes"));
    add_sentences(journey->lacks, json_object_get(account, "lacks"));
    journey->ok = account != NULL;
    return journey->ok ? json_incref(details) : json_array();
}

/* Count the time from one mark to the next, or if they are one, that of its zone. */
static void add_leg(struct journey *journey, const char *name, const struct tw_flow_mark *from,
                    const struct tw_flow_mark *to)
{
    int64_t end_ns = MIN(from == to ? to->end_ns : to->start_ns, journey->whole->end_ns);
    if (end_ns <= journey->now_ns) {
        return;
    }
    bool is_transit = from->track != to->track;
    struct tw_sample leg = {end_ns - journey->now_ns, journey->now_ns, end_ns, to->track, to->depth};
    journey->legs++;
    journey->now_ns = end_ns;
    json_auto_t *part = json_pack("{ss sn sb sn sn sI sn sn so so}", "kind", is_transit ? "transit" : "stage",
                                  "holder", "is_lock", false, "waker", "within", "ns", (json_int_t)leg.ns,
                                  "calls", "longest_call", "place", tw_report_sample(&leg), "details",
                                  account_for(journey, leg, to->track, from == to));
    tw_row_text(part, "name", name);
    if (is_transit) {
        json_object_set_new(part, "sender_details", account_for(journey, leg, from->track, false));
    }
    merge(journey->parts, part);
}

static const char *thread_of(const struct journey *journey, const struct tw_flow_mark *mark)
{
    struct tw_track_info info;
    return tw_query_track(journey->query->snapshot, mark->track, &info) ? info.track.name : "";
}

static void add_hop(struct journey *journey, const struct tw_flow_mark *from, const struct tw_flow_mark *to)
{
    const char *sender = from->run != to->run ? from->station->service : thread_of(journey, from);
    const char *receiver = from->run != to->run ? to->station->service : thread_of(journey, to);
    struct tw_offset offset = tw_query_offset(journey->query->snapshot, from->run, to->run);
    if (!offset.is_known) {
        tw_add_sentence(journey->notes,
                        "The clocks of %s and %s are not aligned, so the time between them means nothing.",
                        sender, receiver);
    } else if (offset.error_ns > 0) {
        tw_add_sentence(journey->notes, "The clocks of %s and %s agree to within %s.", sender, receiver,
                        tw_duration((int64_t)offset.error_ns).text);
    }
    if (to->start_ns < from->end_ns && from->track != to->track) {
        tw_add_sentence(journey->notes, "%s took it up before %s had done; that time counts for %s.",
                        receiver, sender, sender);
    }
    if (to->unseen != NULL) {
        tw_add_sentence(journey->notes, "A gap in %s hides whether it passed %s on the way.",
                        to->unseen->service, to->unseen->place);
    }
    g_autofree char *way = g_strdup_printf("from %s to %s%s", sender, receiver,
                                           to->unseen != NULL ? ", or in a stage that a gap hides" : "");
    add_leg(journey, from->track == to->track ? to->station->service : way, from, to);
}

static bool take_flow(void *context, const struct tw_flow *flow)
{
    struct journey *journey = context;
    const struct tw_sample *whole = journey->whole;
    if (flow->start_ns != whole->start_ns || flow->end_ns != whole->end_ns ||
        flow->marks->track != whole->track || !tw_flow_is_of(flow, journey->name)) {
        return true;
    }
    json_t *id = json_pack("{ss}", "name", "id");
    tw_row_text(id, "text", flow->id);
    for (const struct tw_flow_mark *mark = flow->marks; mark < flow->marks + flow->mark_count; mark++) {
        if (mark > flow->marks) {
            add_hop(journey, mark - 1, mark);
        }
        g_autofree char *name = g_strdup_printf("%s of %s", mark->station->place, mark->station->service);
        add_leg(journey, name, mark, mark);
    }
    json_array_append_new(journey->args, id);
    return false;
}

json_t *tw_account_flow(const struct tw_query *query, const char *name, const struct tw_sample *sample,
                        struct tw_error *err)
{
    json_auto_t *account = json_pack("{s[] s[] s[] s[]}", "parts", "notes", "lacks", "args");
    struct journey journey = {query,
                              name,
                              sample,
                              err,
                              true,
                              sample->start_ns,
                              .parts = json_object_get(account, "parts"),
                              .notes = json_object_get(account, "notes"),
                              .lacks = json_object_get(account, "lacks"),
                              .args = json_object_get(account, "args")};
    return tw_query_flows(query, take_flow, &journey, err) && journey.ok ? json_incref(account) : NULL;
}
