/* Which marks make one flow, and whether it is whole. */
#include "analysis/flows/stations.h"
#include "analysis/offsets.h"

#define MAX_UNDER_WAY (1u << 16)
#define MAX_MARKS (1u << 19)
#define MAX_MARKS_OF_FLOW 4096
#define STRAY_PAUSE 4

/* A flow that is over is kept for so many more: a mark that another clock puts too late may still come, and
 * later flows show what a whole one looks like. */
#define MAX_OVER 4096

struct flow {
    struct tw_flow_kind *kind;
    char *id;
    uint64_t number; /* among its kind */
    GList link;
    struct tw_flow_mark *marks;
    uint32_t count, capacity;
    int64_t reused_ns; /* when its id was; INT64_MIN if it has not been */
    bool is_over, is_past_limit;
    bool is_in_step; /* it began where the one before it with this id did */
};

struct joiner {
    const struct tw_query *query;
    tw_flow_visitor *visit;
    void *context;
    bool is_stopped, has_gaps;
    struct tw_stations stations;
    GHashTable *by_id;      /* the latest flow of each kind and id */
    GQueue under_way, over; /* oldest first */
    size_t mark_count;
};

static guint hash_flow(const void *key)
{
    const struct flow *flow = key;
    return g_str_hash(flow->id) * 31 + g_direct_hash(flow->kind);
}

static gboolean have_one_id(const void *first, const void *second)
{
    const struct flow *a = first;
    const struct flow *b = second;
    return a->kind == b->kind && strcmp(a->id, b->id) == 0;
}

static bool has_begin(const struct flow *flow)
{
    return flow->marks[0].phase == TW_FLOW_BEGIN;
}

static bool has_end(const struct flow *flow)
{
    return flow->marks[flow->count - 1].phase == TW_FLOW_END;
}

/* Where the flow last passed this station; its count if it has not. */
static uint32_t last_visit(const struct flow *flow, const struct tw_flow_station *station)
{
    for (uint32_t at = flow->count; at-- > 0;) {
        if (flow->marks[at].station == station) {
            return at;
        }
    }
    return flow->count;
}

/* ---- Handing a flow on ---- */

static bool passes(const struct flow *flow, const struct tw_flow_station *station)
{
    return last_visit(flow, station) < flow->count;
}

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    *(bool *)context |= gap->cause != TW_GAP_JOINED;
}

static bool has_gap(const struct joiner *joiner, tw_id run, int64_t start_ns, int64_t end_ns)
{
    bool is_found = false;
    const struct tw_query range = {joiner->query->snapshot, start_ns, end_ns, NULL};
    return joiner->has_gaps && tw_query_gaps(&range, run, 0, note_gap, &is_found, &(struct tw_error){0}) &&
           is_found;
}

/* The station that usually follows the mark, if the flow lacks it and a gap could be why. */
static const struct tw_flow_station *unseen_after(const struct joiner *joiner, const struct flow *flow,
                                                  const struct tw_flow_mark *mark)
{
    for (guint i = 0; joiner->has_gaps && i < flow->kind->stations->len; i++) {
        const struct tw_known_station *known = flow->kind->stations->pdata[i];
        bool is_lacking = known->before != NULL && &known->before->station == mark->station &&
                          !passes(flow, &known->station);
        for (guint k = 0; is_lacking && k < known->runs->len; k++) {
            if (has_gap(joiner, g_array_index(known->runs, tw_id, k), mark->start_ns, mark[1].start_ns)) {
                return &known->station;
            }
        }
    }
    return NULL;
}

/* The gap may have taken the first mark of a later flow with this id, whose other marks then seem ours. */
static bool has_gap_at_origin(const struct joiner *joiner, const struct tw_flow *flow)
{
    return has_gap(joiner, flow->marks[0].run, flow->start_ns, flow->end_ns);
}

static void hand_on(struct joiner *joiner, const struct flow *flow)
{
    const struct tw_flow_kind *kind = flow->kind;
    struct tw_flow out = {.name = kind->name,
                          .id = flow->id,
                          .marks = flow->marks,
                          .mark_count = flow->count,
                          .start_ns = flow->marks[0].start_ns,
                          .end_ns = flow->marks[flow->count - 1].end_ns,
                          .is_open = kind->has_ends && !flow->is_over,
                          .is_past_limit = flow->is_past_limit};
    for (uint32_t i = 0; !has_end(flow) && i < flow->count; i++) {
        out.end_ns = MAX(out.end_ns, flow->marks[i].end_ns);
    }
    for (uint32_t i = 1; i < flow->count; i++) {
        flow->marks[i].unseen = unseen_after(joiner, flow, &flow->marks[i - 1]);
    }
    bool has_arrived = kind->has_ends ? has_end(flow) : passes(flow, tw_usual_station(kind, true));
    bool is_lost = !has_arrived && !joiner->has_gaps;
    out.awaited_ns = !is_lost ? out.end_ns : flow->is_over ? MAX(out.end_ns, flow->reused_ns) : INT64_MAX;
    out.is_whole = flow->count > 1 &&
                   (kind->has_begins ? has_begin(flow) : passes(flow, tw_usual_station(kind, false))) &&
                   has_arrived && !has_gap_at_origin(joiner, &out);
    joiner->is_stopped = !joiner->visit(joiner->context, &out);
}

static void finish_oldest(struct joiner *joiner, GQueue *queue)
{
    struct flow *flow = g_queue_pop_head_link(queue)->data;
    if (!joiner->is_stopped) {
        hand_on(joiner, flow);
    }
    if (g_hash_table_lookup(joiner->by_id, flow) == flow) {
        g_hash_table_remove(joiner->by_id, flow);
    }
    joiner->mark_count -= flow->count;
    g_free(flow->marks);
    g_free(flow->id);
    g_free(flow);
}

static void make_room(struct joiner *joiner)
{
    while (joiner->over.length > MAX_OVER || (joiner->over.length > 0 && joiner->mark_count > MAX_MARKS)) {
        finish_oldest(joiner, &joiner->over);
    }
    while (joiner->under_way.length > MAX_UNDER_WAY || joiner->mark_count > MAX_MARKS) {
        struct flow *oldest = joiner->under_way.head->data;
        oldest->is_past_limit |= oldest->kind->has_ends; /* flows that have no end event all leave this way */
        finish_oldest(joiner, &joiner->under_way);
    }
}

/* ---- Joining ---- */

/* Whether the later mark could be the earlier one, for all that their clocks can tell. */
static bool may_precede(const struct joiner *joiner, const struct tw_flow_mark *later,
                        const struct tw_flow_mark *earlier)
{
    struct tw_offset offset =
        tw_query_offset_at(joiner->query->snapshot, later->run, earlier->run, later->start_ns);
    return offset.is_known && later->start_ns - earlier->end_ns <= offset.error_ns && offset.error_ns > 0;
}

/* Ids are used again: counters wrap, buffers come back and services restart. Without a begin to tell so, that
 * shows in a mark at a station that the flow has left, or at which it began. */
static bool belongs(const struct joiner *joiner, const struct flow *flow, const struct tw_flow_mark *mark)
{
    const struct tw_flow_mark *last = &flow->marks[flow->count - 1];
    if (mark->phase == TW_FLOW_BEGIN) {
        return !has_begin(flow) && may_precede(joiner, mark, &flow->marks[0]);
    }
    if (has_end(flow)) {
        return mark->phase != TW_FLOW_END && may_precede(joiner, mark, last);
    }
    return has_begin(flow) || mark->phase == TW_FLOW_END || last_visit(flow, mark->station) == flow->count ||
           (flow->count > 1 && mark->station == last->station && mark->run == last->run);
}

/* A flow whose start was not recorded takes the first marks of the next with its id, until `mark` shows that.
 * They lie after a pause that is far longer than the one before `mark`. Returns the first, or the count. */
static uint32_t first_stray(const struct flow *flow, const struct tw_flow_mark *mark)
{
    uint32_t first = flow->count;
    if (flow->is_in_step || has_begin(flow) || has_end(flow) || mark->phase != TW_FLOW_STEP) {
        return first;
    }
    double longest = STRAY_PAUSE * (double)MAX(mark->start_ns - flow->marks[first - 1].start_ns, 0);
    for (uint32_t at = last_visit(flow, mark->station) + 1; at < flow->count; at++) {
        double pause = (double)(flow->marks[at].start_ns - flow->marks[at - 1].end_ns);
        first = pause > longest ? at : first;
        longest = MAX(longest, pause);
    }
    return first;
}

static void count_ends(const struct flow *flow, int change)
{
    if (flow->count > 1) {
        ((struct tw_known_station *)flow->marks[0].station)->firsts += (uint64_t)change;
        ((struct tw_known_station *)flow->marks[flow->count - 1].station)->lasts += (uint64_t)change;
    }
}

static void note_visit(const struct flow *flow, uint32_t at)
{
    struct tw_known_station *known = (struct tw_known_station *)flow->marks[at].station;
    known->first_flow = known->first_flow != 0 ? MIN(known->first_flow, flow->number) : flow->number;
    known->last_flow = MAX(known->last_flow, flow->number);
    if (at > 0 && flow->marks[at - 1].station != &known->station) {
        known->before = (const struct tw_known_station *)flow->marks[at - 1].station;
    }
}

static bool comes_after(const struct tw_flow_mark *a, const struct tw_flow_mark *b)
{
    return a->phase == TW_FLOW_END || b->phase == TW_FLOW_BEGIN ||
           (a->phase == b->phase && a->start_ns > b->start_ns);
}

static void insert(struct joiner *joiner, struct flow *flow, const struct tw_flow_mark *mark)
{
    if (flow->count >= MAX_MARKS_OF_FLOW && mark->phase == TW_FLOW_STEP) {
        flow->is_past_limit = true;
        return;
    }
    if (flow->count == flow->capacity) {
        flow->capacity += flow->capacity / 2 + 2;
        flow->marks = g_renew(struct tw_flow_mark, flow->marks, flow->capacity);
    }
    count_ends(flow, -1);
    uint32_t at = flow->count++;
    for (; at > 0 && comes_after(&flow->marks[at - 1], mark); at--) {
        flow->marks[at] = flow->marks[at - 1];
    }
    flow->marks[at] = *mark;
    note_visit(flow, at);
    count_ends(flow, 1);
    joiner->mark_count++;
}

static void set_over(struct joiner *joiner, struct flow *flow)
{
    if (!flow->is_over) {
        flow->is_over = true;
        g_queue_unlink(&joiner->under_way, &flow->link);
        g_queue_push_tail_link(&joiner->over, &flow->link);
    }
}

/* `earlier` is the last flow with this id, or NULL. */
static struct flow *begin_flow(struct joiner *joiner, struct flow *earlier, struct tw_flow_kind *kind,
                               const char *id, const struct tw_flow_mark *mark)
{
    struct flow *flow = g_new(struct flow, 1);
    *flow = (struct flow){kind, g_strdup(id), ++kind->flow_count, .link.data = flow, .reused_ns = INT64_MIN};
    g_hash_table_add(joiner->by_id, flow);
    g_queue_push_tail_link(&joiner->under_way, &flow->link);
    if (earlier != NULL) {
        uint32_t kept = first_stray(earlier, mark);
        flow->is_in_step = kept < earlier->count || mark->station == earlier->marks[0].station;
        for (uint32_t at = kept; at < earlier->count; at++) {
            insert(joiner, flow, &earlier->marks[at]);
        }
        count_ends(earlier, -1);
        joiner->mark_count -= earlier->count - kept;
        earlier->count = kept;
        count_ends(earlier, 1);
        earlier->reused_ns = mark->start_ns;
        set_over(joiner, earlier);
    }
    return flow;
}

static bool take_mark(void *context, const struct tw_found_mark *found)
{
    struct joiner *joiner = context;
    struct tw_flow_kind *kind = tw_stations_kind(&joiner->stations, found->name);
    if (kind == NULL) {
        return true;
    }
    struct tw_flow_mark mark = found->mark;
    mark.station = &tw_stations_of(&joiner->stations, kind, found)->station;
    kind->has_begins |= mark.phase == TW_FLOW_BEGIN;
    kind->has_ends |= mark.phase == TW_FLOW_END;

    struct flow *flow = g_hash_table_lookup(joiner->by_id, &(struct flow){kind, .id = (char *)found->id});
    if (flow == NULL || !belongs(joiner, flow, &mark)) {
        flow = begin_flow(joiner, flow, kind, found->id, &mark);
    }
    insert(joiner, flow, &mark);
    if (mark.phase == TW_FLOW_END) {
        set_over(joiner, flow);
    }
    make_room(joiner);
    return !joiner->is_stopped;
}

bool tw_query_flows_by(const struct tw_query *query, const char *const *rules, tw_flow_visitor *visit,
                       void *context, struct tw_error *err)
{
    g_autoptr(GArray) parsed = tw_flow_rules_of(query->snapshot, rules, err);
    if (parsed == NULL) {
        return false;
    }
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    g_autoptr(GHashTable) by_id = g_hash_table_new(hash_flow, have_one_id);
    struct joiner joiner = {query,
                            visit,
                            context,
                            .has_gaps = overview.gap_count > 0,
                            .stations = tw_stations_new(query->snapshot),
                            .by_id = by_id};
    bool ok = tw_find_flow_marks(query, parsed, take_mark, &joiner, err);
    joiner.is_stopped |= !ok;
    while (joiner.over.length + joiner.under_way.length > 0) {
        finish_oldest(&joiner, joiner.over.length > 0 ? &joiner.over : &joiner.under_way);
    }
    tw_stations_free(&joiner.stations);
    return ok;
}

bool tw_query_flows(const struct tw_query *query, tw_flow_visitor *visit, void *context, struct tw_error *err)
{
    return tw_query_flows_by(query, NULL, visit, context, err);
}
