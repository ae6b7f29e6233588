/* Which thread runs in each lane, and so on each core. */
#include "decode/kernel/kernel.h"
#include "decode/native/context.h"

static tw_id track_of(struct tw_native_run *run, struct tw_native_lane *lane)
{
    if (!lane->thread_known) {
        return tw_native_unknown_thread(run->scene.catalog, lane->core, lane->rank);
    }
    if (lane->thread_track == 0) {
        lane->thread_track = tw_native_thread(run->scene.catalog, lane->thread);
    }
    return lane->thread_track;
}

tw_id tw__native_thread_track(struct tw_native_run *run)
{
    return track_of(run, run->lane);
}

tw_id tw_native_running_thread(struct tw_native_run *run)
{
    struct tw_native_lane *owner = run->cores[run->lane->core].owner;
    return owner != NULL ? track_of(run, owner) : 0;
}

static void show(struct tw_native_run *run, uint32_t number, uint64_t time)
{
    struct tw_native_core *core = &run->cores[number];
    if (core->track == 0) {
        return;
    }
    tw_id thread = core->owner != NULL ? track_of(run, core->owner) : 0;
    if (thread != 0) {
        tw_value_append(run->scene.args, (struct tw_value){.type = TW_VALUE_UINT, .u = thread});
    }
    tw_native_emit(run, TW_EVENT_SWITCH, time, core->track, 0);

    uint32_t present = run->scene.core;
    run->scene.core = number;
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->switched != NULL) {
            tw_native_parts[i]->switched(run->parts[i], time, thread);
        }
    }
    run->scene.core = present;
}

void tw__native_show_cores(struct tw_native_run *run, uint64_t time)
{
    for (uint32_t i = 0; i < run->scene.core_count; i++) {
        if (run->cores[i].owner != NULL) {
            show(run, i, time);
        }
    }
}

/* With a coarse clock, a switch to another lane's thread may have been taken before this lane's last. */
static struct tw_native_lane *other_lane_with_a_thread(struct tw_native_run *run)
{
    struct tw_native_lane *first = run->lane - run->lane->rank;
    for (struct tw_native_lane *lane = first; lane < first + run->lanes_per_core; lane++) {
        if (lane->thread_known) {
            return lane;
        }
    }
    return NULL;
}

static void cut(struct tw_native_run *run, tw_id track, uint64_t time)
{
    gpointer open = NULL;
    g_hash_table_steal_extended(run->open_zones, GUINT_TO_POINTER(track), NULL, &open);
    for (guint i = 0; i < GPOINTER_TO_UINT(open); i++) {
        tw_native_emit(run, TW_EVENT_CUT, time, track, 0);
    }
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->cut_thread != NULL) {
            tw_native_parts[i]->cut_thread(run->parts[i], time, track);
        }
    }
}

/* While a core is out of sight, a thread that is off this one may end and begin zones there. */
static void cut_if_out_of_sight(struct tw_native_run *run, uint64_t time)
{
    struct tw_native_lane *lane = run->lane;
    bool is_blind = false;
    for (uint32_t core = 0; core < run->scene.core_count; core++) {
        is_blind |= core != lane->core && run->lanes[core * run->lanes_per_core + lane->rank].is_unseen;
    }
    if (!is_blind || !lane->thread_known) {
        return;
    }
    cut(run, track_of(run, lane), time);
}

void tw__native_set_thread(struct tw_native_run *run, uint32_t thread, uint64_t time)
{
    struct tw_native_lane *lane = run->lane;
    struct tw_native_core *core = &run->cores[lane->core];
    bool changes = !lane->thread_known || lane->thread != thread;
    if (changes) {
        cut_if_out_of_sight(run, time);
    }
    lane->thread_known = thread != TW_UNKNOWN_THREAD;
    lane->thread = thread;
    lane->thread_track = 0;
    lane->thread_since = time;
    if (changes) {
        cut_if_out_of_sight(run, time);
    }
    if (lane->thread_known && run->lanes_per_core > 1) {
        tw_native_claim(run, track_of(run, lane));
    }
    if (lane->thread_known || core->owner == lane) {
        core->owner = lane->thread_known ? lane : other_lane_with_a_thread(run);
        show(run, lane->core, time);
    }
}

void tw__native_show_core(struct tw_native_run *run)
{
    struct tw_native_core *core = &run->cores[run->lane->core];
    if (core->track == 0) {
        core->track = tw_native_cpu(run->scene.catalog, run->lane->core);
        if (core->owner != NULL) {
            show(run, run->lane->core, core->owner->thread_since);
        }
    }
}

void tw__native_switch(struct tw_native_run *run, const struct tw_native_record *record)
{
    tw__native_show_core(run);
    tw__native_set_thread(run, record->value, record->time);
}

bool tw_native_run_is_early(const struct tw_native_run *run, const struct tw_native_stretch *stretch,
                            size_t record)
{
    const struct tw_native_record *next = &stretch->records[record];
    for (uint32_t i = 0; next->tag == TW_TAG_SWITCH && i < run->lane_count; i++) {
        if (i != stretch->lane && run->lanes[i].thread_known && run->lanes[i].thread == next->value) {
            return true;
        }
    }
    return false;
}

/* The handle's thread ended in a gap, and the one that has it now gets a track of its own. */
static void replace(struct tw_native_run *run, uint32_t handle, const char *name, uint64_t time)
{
    struct tw_native_catalog *catalog = run->scene.catalog;
    cut(run, tw_native_thread(catalog, handle), time);
    for (size_t i = 0; tw_native_parts[i] != NULL; i++) {
        if (tw_native_parts[i]->thread_gone != NULL) {
            tw_native_parts[i]->thread_gone(run->parts[i], time, handle);
        }
    }
    tw_native_renew_thread(catalog, handle);
    if (name != NULL) {
        tw_native_name_thread(catalog, handle, name);
    }
    for (struct tw_native_lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->thread_known && lane->thread == handle) {
            lane->thread_track = 0;
            if (run->cores[lane->core].owner == lane) {
                show(run, lane->core, time);
            }
        }
    }
}

void tw__native_create_thread(struct tw_native_run *run, const struct tw_native_record *record)
{
    const char *unused = NULL;
    if (tw_native_thread_is_gone(run->scene.catalog, record->words[0], NULL, &unused)) {
        replace(run, record->words[0], NULL, record->time);
    }
}

void tw__native_name_thread(struct tw_native_run *run, const struct tw_native_record *record)
{
    size_t used = 0;
    g_autofree char *name =
        record->word_count > 1 ? tw_native_text(record->words + 1, record->word_count - 1, &used) : NULL;
    if (name == NULL) {
        return;
    }
    const char *mistaken_for = NULL;
    if (tw_native_thread_is_gone(run->scene.catalog, record->words[0], name, &mistaken_for)) {
        if (mistaken_for != NULL) {
            g_autofree char *text = tw_kernel_reuse_text(name, mistaken_for);
            tw__native_tell_once(run, &run->told_of_reuse, text);
        }
        replace(run, record->words[0], name, record->time);
        return;
    }
    for (struct tw_native_lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->thread_known && record->words[0] == lane->thread) {
            track_of(run, lane); /* a thread that ends while it runs keeps its track until the switch */
        }
    }
    tw_native_name_thread(run->scene.catalog, record->words[0], name);
}
