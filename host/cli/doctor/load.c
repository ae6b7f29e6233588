#include "cli/doctor/load.h"

#include <glib.h>
#include <stdlib.h>

#define RECORD_SIZE 3 /* a time, a tag and a site, roughly */

struct usage {
    tw_id site; /* 0 stands for the switches between threads */
    uint64_t count, bytes;
};

static const struct tw_site switches = {.name = "thread switches", .file = ""};

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    struct tw_load *load = context;
    if (gap->cause < TW_GAP_CAUSE_COUNT) {
        load->gaps[gap->cause] += gap->count;
        load->lost[gap->cause] += gap->lost;
    }
    if (gap->cause == TW_GAP_STOPPED || gap->cause == TW_GAP_JOINED) {
        load->seconds -= (double)(gap->end_ns - gap->start_ns) / 1e9;
    }
}

/* A span's end is put down to its begin. */
static bool note_event(void *context, const struct tw_event_item *item)
{
    const struct tw_event *event = &item->event;
    bool begins = event->kind == TW_EVENT_ZONE_BEGIN || event->kind == TW_EVENT_IRQ_ENTER;
    if (event->site != 0 || event->kind == TW_EVENT_SWITCH) {
        struct usage *usage = (struct usage *)context + event->site;
        usage->site = event->site;
        usage->count++;
        usage->bytes += (begins ? 2 : 1) * RECORD_SIZE + event->args_size;
    }
    return true;
}

static int by_bytes(const void *a, const void *b)
{
    const struct usage *first = a, *second = b;
    return first->bytes != second->bytes ? (first->bytes < second->bytes ? 1 : -1)
                                         : (int)first->site - (int)second->site;
}

static bool rank_sites(struct tw_load *load, const struct tw_query *query, size_t count, struct tw_error *err)
{
    g_autofree struct usage *usages = g_new0(struct usage, count);
    const struct tw_event_filter filter = {.kinds = ~(1u << TW_EVENT_IRQ_EXIT | 1u << TW_EVENT_STATE)};
    if (!tw_query_events(query, &filter, note_event, usages, err)) {
        return false;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += usages[i].bytes;
    }
    qsort(usages, count, sizeof *usages, by_bytes);
    for (const struct usage *at = usages; at < usages + MIN(count, TW_NOISY_SITES) && at->count > 0; at++) {
        const struct tw_site *site = tw_query_site(query->snapshot, at->site);
        site = site != NULL ? site : &switches;
        load->sites[load->site_count++] = (struct tw_noisy_site){
            site->name, site->file, site->line, at->count, (double)at->bytes / (double)total};
    }
    return true;
}

bool tw_load_measure(struct tw_load *load, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    const struct tw_query query = {snapshot, INT64_MIN, INT64_MAX, NULL};
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    *load = (struct tw_load){.events = overview.events};
    struct tw_run_info info;
    for (tw_id run = 1; tw_query_run(snapshot, run, &info); run++) {
        load->seconds += (double)(info.end_ns - info.start_ns) / 1e9;
        if (!tw_query_gaps(&query, run, 0, note_gap, load, err)) {
            return false;
        }
    }
    if (load->seconds > 0 && load->events > 0) {
        load->sent_per_second = (double)overview.input_bytes / load->seconds;
        load->needed_per_second = load->sent_per_second *
                                  (double)(load->events + load->lost[TW_GAP_DROPPED]) / (double)load->events;
    }
    return rank_sites(load, &query, overview.site_count + 1, err);
}
