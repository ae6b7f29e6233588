/* Events in time order. */
#include "analysis/events.h"

#include "analysis/merge.h"
#include "store/clock.h"
#include "store/shared.h"

#define EVENT_KINDS ((1u << TW_EVENT_KIND_COUNT) - 1)

_Static_assert(TW_CUT_BY_GAP == TW_RECORD_CUT && TW_CUT_BY_END == TW_RECORD_RUN_END,
               "cuts are given as stored");

struct search {
    struct tw_event_filter filter;
    uint64_t first_serial, last_serial;
};

/* What the merge holds of an event. */
struct found {
    struct tw_event_item item;
    uint8_t args[];
};

static struct tw_key key_of(const struct search *search, int64_t ns, uint64_t serial)
{
    uint64_t time = (uint64_t)ns ^ (UINT64_C(1) << 63);
    return search->filter.backwards ? (struct tw_key){~time, ~serial} : (struct tw_key){time, serial};
}

static void offer(const struct search *search, struct tw_merge *merge, const struct tw_scope *scope,
                  const struct tw_ref *ref)
{
    const struct tw_bounds *bounds = &ref->bounds;
    if ((bounds->kinds & search->filter.kinds) == 0 || bounds->first >= scope->range.until ||
        bounds->last < scope->range.from || bounds->first_serial > search->last_serial ||
        bounds->last_serial < search->first_serial) {
        return;
    }
    bool backwards = search->filter.backwards;
    int64_t ns = tw_clock_ns(scope->run, backwards ? bounds->last : bounds->first);
    tw_merge_offer(merge, key_of(search, ns, backwards ? bounds->last_serial : bounds->first_serial), scope,
                   ref);
}

static bool is_wanted(const struct search *search, const struct tw_scope *scope,
                      const struct tw_record *record)
{
    return (search->filter.kinds >> record->kind & 1) && record->time >= scope->range.from &&
           record->time < scope->range.until && record->serial >= search->first_serial &&
           record->serial <= search->last_serial &&
           (record->kind != TW_EVENT_MESSAGE ||
            tw_catalog_level(scope->loader->catalog, record->site) >= search->filter.min_level);
}

static void load_block(const struct search *search, struct tw_merge *merge, const struct tw_scope *scope,
                       const struct tw_ref *ref)
{
    struct tw_block block;
    const struct tw_chunk *chunk = tw_load_block(scope->loader, scope->stream, ref, &block);
    if (chunk == NULL) {
        return;
    }
    for (struct tw_record record; tw_block_next(&block, &record);) {
        if (is_wanted(search, scope, &record)) {
            int64_t ns = tw_clock_ns(scope->run, record.time);
            struct found *found =
                tw_merge_add(merge, key_of(search, ns, record.serial), sizeof *found + record.args_size);
            found->item = (struct tw_event_item){ns, tw_scope_event(scope, &record)};
            if (record.args_size > 0) {
                memcpy(found->args, record.args, record.args_size);
            }
        }
    }
    if (tw_block_failed(&block)) {
        tw_report_bad_block(scope->loader, scope->stream, ref);
    }
    tw_shared_release(chunk);
}

static void load(void *context, struct tw_merge *merge, const struct tw_scope *scope,
                 const struct tw_ref *ref)
{
    if (ref->level == 0) {
        load_block(context, merge, scope, ref);
        return;
    }
    struct tw_node node = tw_load_node(scope->loader, scope->stream, ref);
    for (guint i = 0; i < node.children->len; i++) {
        offer(context, merge, scope, &g_array_index(node.children, struct tw_ref, i));
    }
    tw_node_clear(&node);
}

static bool run_search(const struct tw_query *query, struct search *search, const struct tw_scope *scopes,
                       size_t count, tw_event_visitor *visit, void *context, struct tw_error *err)
{
    struct tw_merge *merge = tw_merge_new(query, load, search);
    for (size_t i = 0; i < count; i++) {
        const struct tw_ref *ref;
        for (uint32_t root = 0; (ref = tw_view_ref(scopes[i].view, root)) != NULL; root++) {
            offer(search, merge, &scopes[i], ref);
        }
    }
    for (const struct found *found; (found = tw_merge_next(merge)) != NULL;) {
        struct tw_event_item item = found->item;
        item.event.args = found->args;
        if (!visit(context, &item)) {
            break;
        }
    }
    tw_merge_free(merge);
    return tw_query_goes_on(query, err);
}

bool tw_query_events(const struct tw_query *query, const struct tw_event_filter *filter,
                     tw_event_visitor *visit, void *context, struct tw_error *err)
{
    struct search search = {*filter, 0, UINT64_MAX};
    search.filter.kinds &= EVENT_KINDS | (filter->with_cuts ? 1u << TW_CUT_BY_GAP | 1u << TW_CUT_BY_END : 0);

    uint32_t track_count = filter->track != 0 ? 1 : query->snapshot->catalog.tracks.count;
    g_autofree struct tw_scope *scopes = g_new(struct tw_scope, track_count);
    size_t count = 0;
    for (uint32_t i = 0; i < track_count; i++) {
        count += tw_scope_of_track(query, filter->track != 0 ? filter->track : i + 1, &scopes[count]);
    }
    return run_search(query, &search, scopes, count, visit, context, err);
}

bool tw_scope_find_event(const struct tw_scope *scope, uint64_t time, uint64_t serial,
                         tw_event_visitor *visit, void *context, struct tw_error *err)
{
    struct search search = {{.kinds = EVENT_KINDS}, serial, serial};
    struct tw_scope instant = *scope;
    instant.range = (struct tw_range){time, time + 1, time + 1};
    return run_search(scope->query, &search, &instant, 1, visit, context, err);
}
