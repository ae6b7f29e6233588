#include "decode/zephyr/lanes.h"

/* Only entries that keep losing their exits get this deep. It bounds the search for an exit's zone. */
#define MAX_DEPTH 1024

tw_id tw_batch_site(struct tw_batch *batch, tw_id id, const char *name, const struct tw_ctf_class *cls)
{
    struct tw_site site = {name, "", 0, TW_LEVEL_TRACE, cls->field_count, cls->field_names};
    return batch->sink->site(batch->sink, id, &site);
}

void tw_lane_name(struct tw_batch *batch, struct tw_lane *lane, enum tw_track_kind kind, uint64_t handle,
                  uint32_t generation, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    struct tw_track track = {batch->run, kind, handle, generation, .name = name};
    lane->track = batch->sink->track(batch->sink, lane->track, &track);
}

void tw_lane_cut(struct tw_batch *batch, struct tw_lane *lane, uint32_t depth, uint64_t time)
{
    for (; lane->depth > depth; lane->depth--) {
        lane->time = MAX(lane->time, time);
        tw_batch_add(batch,
                     (struct tw_event){.time = lane->time, .track = lane->track, .kind = TW_EVENT_CUT});
    }
}

void tw__lane_grow(struct tw_batch *batch, struct tw_lane *lane, uint64_t time)
{
    if (lane->capacity == MAX_DEPTH) {
        tw_lane_cut(batch, lane, 0, time);
    } else {
        lane->capacity = MAX(2 * lane->capacity, 8);
        lane->open = g_renew(struct tw_zone_key, lane->open, lane->capacity);
    }
}

void tw_lane_stray_exit(struct tw_batch *batch, struct tw_lane *lane, const struct tw_fields *fields)
{
    tw_lane_instant(batch, lane, fields);
    tw_batch_add(batch,
                 (struct tw_event){.time = lane->time, .track = lane->track, .kind = TW_EVENT_STRAY_END});
}
