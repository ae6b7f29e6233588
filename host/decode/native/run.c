#include <tracewire/kernel_events.h>
#include <tracewire/problems.h>

#include "decode/native/context.h"
#include "decode/native/remote.h"

struct tw_native_run *tw_native_run_new(const struct tw_native_scene *scene, uint32_t lanes_per_core)
{
    struct tw_native_run *run = g_new0(struct tw_native_run, 1);
    run->scene = *scene;
    run->scene.run = run;
    run->scene.catalog = tw_native_catalog_new(scene->sink, scene->run_id, scene->sites, scene->core_count);
    run->scene.args = g_byte_array_new();
    run->events = g_array_new(false, false, sizeof(struct tw_event));
    run->tail_chain_ticks = scene->sites != NULL ? tw_sites_tail_chain_ticks(scene->sites) : 0;
    run->counts_zones = scene->core_count > 1;
    run->open_zones = g_hash_table_new(NULL, NULL);
    run->ranks = g_hash_table_new(NULL, NULL);

    run->lanes_per_core = lanes_per_core;
    run->lane_count = scene->core_count * lanes_per_core;
    run->lane = run->lanes = g_new0(struct tw_native_lane, run->lane_count);
    for (uint32_t i = 0; i < run->lane_count; i++) {
        run->lanes[i].core = i / lanes_per_core;
        run->lanes[i].rank = i % lanes_per_core;
        run->lanes[i].is_unseen = true;
    }

    GPtrArray *parts = g_ptr_array_new();
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        g_ptr_array_add(parts, tw_native_parts[i]->open(&run->scene));
    }
    run->parts = g_ptr_array_free(parts, false);
    return run;
}

void tw_native_run_free(struct tw_native_run *run)
{
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        tw_native_parts[i]->free(run->parts[i]);
    }
    g_free((void *)run->parts);
    tw_native_catalog_free(run->scene.catalog);
    g_byte_array_unref(run->scene.args);
    g_array_unref(run->events);
    g_hash_table_destroy(run->open_zones);
    g_hash_table_destroy(run->ranks);
    g_free(run->lanes);
    g_free(run);
}

void tw_native_emit(struct tw_native_run *run, enum tw_event_kind kind, uint64_t time, tw_id track,
                    tw_id site)
{
    struct tw_event event = {
        .time = time,
        .args_size = (uint32_t)(run->scene.args->len - run->args_taken),
        .track = track,
        .site = site,
        .kind = kind,
    };
    run->args_taken = run->scene.args->len;
    g_array_append_val(run->events, event);

    if (run->counts_zones && (kind == TW_EVENT_ZONE_BEGIN || kind == TW_EVENT_ZONE_END)) {
        guint open = GPOINTER_TO_UINT(g_hash_table_lookup(run->open_zones, GUINT_TO_POINTER(track)));
        open = kind == TW_EVENT_ZONE_BEGIN ? open + 1 : open - (open > 0);
        g_hash_table_insert(run->open_zones, GUINT_TO_POINTER(track), GUINT_TO_POINTER(open));
    }
}

void tw_native_deliver(struct tw_native_run *run)
{
    struct tw_event *events = (struct tw_event *)(void *)run->events->data;
    for (size_t i = 0, at = 0; i < run->events->len; at += events[i++].args_size) {
        events[i].args = events[i].args_size > 0 ? run->scene.args->data + at : NULL;
    }
    if (run->events->len > 0) {
        run->scene.sink->events(run->scene.sink, events, run->events->len);
    }
    g_array_set_size(run->events, 0);
    g_byte_array_set_size(run->scene.args, 0);
    run->args_taken = 0;
}

void tw__native_tell_once(struct tw_native_run *run, bool *told, const char *text)
{
    if (!*told) {
        *told = true;
        run->scene.sink->notice(
            run->scene.sink, &(struct tw_notice){run->scene.run_id, TW_LEVEL_WARN, run->scene.offset, text});
    }
}

/* ---- Lanes and their gaps ---- */

static void enter_lane(struct tw_native_run *run, uint32_t lane)
{
    run->lane = &run->lanes[lane];
    run->scene.core = run->lane->core;
}

tw_id tw_native_claim(struct tw_native_run *run, tw_id track)
{
    if (run->lanes_per_core == 1) {
        return track;
    }
    uint32_t claimed = GPOINTER_TO_UINT(g_hash_table_lookup(run->ranks, GUINT_TO_POINTER(track)));
    if (claimed == 0) {
        g_hash_table_insert(run->ranks, GUINT_TO_POINTER(track), GUINT_TO_POINTER(run->lane->rank + 1));
        run->scene.sink->track(run->scene.sink, track, &(struct tw_track){.lane = run->lane->rank});
    } else if (claimed != run->lane->rank + 1) {
        tw__native_tell_once(run, &run->told_of_lanes,
                             "a thread or a handler has changed its lane, so from now on a gap in any lane "
                             "cuts the spans of all; keep each in one lane");
    }
    return track;
}

void tw_native_run_lose_sight(struct tw_native_run *run, uint32_t lane, uint64_t time)
{
    enter_lane(run, lane);
    run->lane->is_unseen = true;
    run->lane->handler_count = 0;
    run->lane->just_exited = false;
    if (run->scene.core_count > 1) {
        tw__native_set_thread(run, TW_UNKNOWN_THREAD, time);
    }
}

void tw_native_run_gap(struct tw_native_run *run, uint32_t number, const struct tw_gap *gap)
{
    enter_lane(run, number);
    struct tw_native_lane *lane = run->lane;
    lane->gap = *gap;
    lane->gap.run = run->scene.run_id;
    lane->gap.lane = run->told_of_lanes ? run->lanes_per_core - 1 : lane->rank;
    lane->is_unseen = lane->is_in_gap = true;
    lane->thread_known = lane->just_exited = false;
    lane->handler_count = 0;
    if (run->cores[lane->core].owner == lane) {
        run->cores[lane->core].owner = NULL;
    }
    if (lane->gap.lane == run->lanes_per_core - 1) {
        g_hash_table_remove_all(run->open_zones); /* otherwise some counts are too high, which does no harm */
    }

    run->counts_zones = true;
    tw_native_catalog_gap(run->scene.catalog);

    tw_native_run_stop(run);
    run->scene.sink->gap(run->scene.sink, &lane->gap);
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->gap != NULL) {
            tw_native_parts[i]->gap(run->parts[i], &lane->gap);
        }
    }
    tw__native_show_cores(run, gap->start);
}

void tw_native_run_open(struct tw_native_run *run, const struct tw_native_stretch *stretch)
{
    enter_lane(run, stretch->lane);
    struct tw_native_lane *lane = run->lane;
    bool was_in_gap = lane->is_in_gap;
    lane->is_unseen = lane->is_in_gap = false;
    for (size_t i = 0; was_in_gap && run->lane_count > 1 && tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->gap_over != NULL) {
            tw_native_parts[i]->gap_over(run->parts[i], &lane->gap);
        }
    }
    if (!lane->thread_known && stretch->field[TW_FIELD_THREAD] != TW_UNKNOWN_THREAD) {
        tw__native_set_thread(run, stretch->field[TW_FIELD_THREAD], stretch->start);
    }
    tw__native_reach_depth(run, stretch->field[TW_FIELD_DEPTH]);
}

/* ---- Records ---- */

static void append_raw_words(GByteArray *args, const struct tw_native_record *record)
{
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_ARRAY, .u = record->word_count});
    for (uint32_t i = 0; i < record->word_count; i++) {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_POINTER, .u = record->words[i]});
    }
}

static bool site_event(struct tw_native_run *run, const struct tw_native_record *record,
                       enum tw_event_kind kind)
{
    const struct tw_native_site *site = tw_native_site(run->scene.catalog, record);
    if (site == NULL) {
        return false;
    }
    if (run->scene.sites != NULL) {
        if (!tw_native_args_append(run->scene.args, &site->signature, record)) {
            return false;
        }
    } else if (record->tag >= TW_TAG_FIRST_LONG && record->tag != TW_TAG_FIRST_ZONE) {
        append_raw_words(run->scene.args, record);
    }
    if (kind == TW_EVENT_FRAME && run->lane->rank > 0) {
        tw_native_claim(run, site->track);
    }
    tw_id track = site->track != 0 ? site->track : tw_native_running_track(run, record);
    tw_native_emit(run, kind, record->time, track, site->id);
    return true;
}

static void take_problem(struct tw_native_run *run, const struct tw_native_record *record)
{
    if (record->value == TW_PROBLEM_RTOS_SLOTS) { /* which a port repeats */
        if (run->has_logged_slots) {
            return;
        }
        run->has_logged_slots = true;
    }
    struct tw_sink *sink = run->scene.sink;
    struct tw_site site = {.name = "Tracewire: %s", .file = ""};
    const char *text = tw_native_problem(record->value, &site.level);
    tw_value_append(run->scene.args,
                    (struct tw_value){.type = TW_VALUE_STRING, .data = text, .size = strlen(text)});
    tw_native_emit(run, TW_EVENT_MESSAGE, record->time, tw_native_running_track(run, record),
                   sink->site(sink, 0, &site));
    tw_native_remote_problem(run->scene.remote, record->value, run->scene.offset);
}

static bool take_for_a_part(struct tw_native_run *run, const struct tw_native_record *record)
{
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->tags >> record->tag & 1) {
            bool is_taken = tw_native_parts[i]->take(run->parts[i], record);
            if (!is_taken && run->scene.sites == NULL) { /* so there is no ELF to blame */
                tw__native_tell_once(run, &run->told_malformed, "a malformed record is passed over");
                return true;
            }
            return is_taken;
        }
    }
    tw__native_tell_once(run, &run->told_unknown_tag,
                         "the recorder is newer than this program, and records of a kind that it does not "
                         "know are passed over; update the host tools to see them");
    return true;
}

static bool take_record(struct tw_native_run *run, const struct tw_native_record *record)
{
    switch (record->tag) {
    case TW_NATIVE_PLAIN_END:
        tw_native_emit(run, TW_EVENT_ZONE_END, record->time, tw_native_running_track(run, record), 0);
        return true;
    case TW_TAG_FIRST_ZONE:
    case TW_TAG_ZONE_BEGIN:
        return site_event(run, record, TW_EVENT_ZONE_BEGIN);
    case TW_TAG_ZONE_END:
        return site_event(run, record, TW_EVENT_ZONE_END);
    case TW_TAG_LOG:
        return site_event(run, record, TW_EVENT_MESSAGE);
    case TW_TAG_COUNTER:
        return site_event(run, record, run->scene.sites != NULL ? TW_EVENT_COUNTER : TW_EVENT_MESSAGE);
    case TW_TAG_FRAME_MARK:
        return site_event(run, record, TW_EVENT_FRAME);
    case TW_TAG_IRQ_ENTER:
        tw__native_enter(run, record);
        return true;
    case TW_TAG_IRQ_EXIT:
        tw__native_exit(run, record);
        return true;
    case TW_TAG_SWITCH:
        tw__native_switch(run, record);
        return true;
    case TW_TAG_THREAD_NAME:
        tw__native_name_thread(run, record);
        return true;
    case TW_TAG_PROBLEM:
        take_problem(run, record);
        return true;
    case TW_TAG_KERNEL:
        tw__native_show_core(run);
        if (record->value == TW_KERNEL_CODE(THREAD, CREATE, DONE) && record->word_count > 0) {
            tw__native_create_thread(run, record);
        }
        return take_for_a_part(run, record);
    default:
        return take_for_a_part(run, record);
    }
}

bool tw_native_run_records(struct tw_native_run *run, const struct tw_native_stretch *stretch, size_t first,
                           size_t count)
{
    enter_lane(run, stretch->lane);
    run->lane->stretch = stretch;
    run->scene.offset = stretch->offset;
    for (const struct tw_native_record *record = stretch->records + first; count-- > 0; record++) {
        if (!take_record(run, record)) {
            return false;
        }
        run->lane->just_exited = record->tag == TW_TAG_IRQ_EXIT;
    }
    return true;
}

void tw_native_run_flush(struct tw_native_run *run)
{
    tw_native_deliver(run);
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->flush != NULL) {
            tw_native_parts[i]->flush(run->parts[i]);
        }
    }
}

void tw_native_run_stop(struct tw_native_run *run)
{
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->stop != NULL) {
            tw_native_parts[i]->stop(run->parts[i]);
        }
    }
    tw_native_run_flush(run);
}

void tw_native_run_tick(struct tw_native_run *run, bool is_leaving)
{
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->tick != NULL) {
            tw_native_parts[i]->tick(run->parts[i], is_leaving);
        }
    }
}
