/* The mapper's way to the sink: tracks that know their open zones.
 *
 * The model's end event closes the innermost zone, whatever it is. CTF's exits say what they end, so they are
 * matched here, and an exit never closes a zone that is not its own. */
#pragma once

#include "decode/batch.h"
#include "decode/zephyr/rules.h"

/* A site whose arguments are the fields of the class. */
tw_id tw_batch_site(struct tw_batch *batch, tw_id id, const char *name, const struct tw_ctf_class *cls);

/* What an exit must have in common with its entry. */
struct tw_zone_key {
    const void *what;
    uint64_t object;
};

/* Zero-initialise before use. */
struct tw_lane {
    tw_id track; /* 0 until it is named */
    uint32_t depth, capacity;
    uint64_t time; /* of its last event */
    struct tw_zone_key *open;
};

/* Define the lane's track, or rename it. */
void tw_lane_name(struct tw_batch *batch, struct tw_lane *lane, enum tw_track_kind kind, uint64_t handle,
                  uint32_t generation, const char *format, ...) __attribute__((format(printf, 6, 7)));

/* An event with the CTF event's fields as its arguments. */
static inline void tw_lane_put(struct tw_batch *batch, struct tw_lane *lane, enum tw_event_kind kind,
                               tw_id site, const struct tw_ctf_event *event)
{
    lane->time = event->time;
    tw_batch_add(batch,
                 (struct tw_event){event->time, event->values, event->values_size, lane->track, site, kind});
}

/* The event as an instant, under its own name. */
static inline void tw_lane_instant(struct tw_batch *batch, struct tw_lane *lane,
                                   const struct tw_fields *fields)
{
    struct tw_rule *rule = fields->rule;
    if (rule->instant_site == 0) {
        rule->instant_site = tw_batch_site(batch, 0, rule->cls->name, rule->cls);
    }
    tw_lane_put(batch, lane, TW_EVENT_INSTANT, rule->instant_site, fields->event);
}

/* Leave `depth` zones open. The others have lost their exits. */
void tw_lane_cut(struct tw_batch *batch, struct tw_lane *lane, uint32_t depth, uint64_t time);

/* The depth just inside the innermost open zone with this key; 0 if there is none. */
static inline uint32_t tw_lane_find(const struct tw_lane *lane, struct tw_zone_key key)
{
    uint32_t depth = lane->depth;
    while (depth > 0 &&
           (lane->open[depth - 1].what != key.what || lane->open[depth - 1].object != key.object)) {
        depth--;
    }
    return depth;
}

void tw__lane_grow(struct tw_batch *batch, struct tw_lane *lane, uint64_t time);

/* Unless the zone may be inside itself, an open one with its key has lost its exit. */
static inline void tw_lane_begin(struct tw_batch *batch, struct tw_lane *lane, struct tw_zone_key key,
                                 bool may_recur, tw_id site, const struct tw_ctf_event *event)
{
    uint32_t stale = may_recur ? 0 : tw_lane_find(lane, key);
    if (stale > 0) {
        tw_lane_cut(batch, lane, stale - 1, event->time);
    }
    if (lane->depth == lane->capacity) {
        tw__lane_grow(batch, lane, event->time);
    }
    lane->open[lane->depth++] = key;
    tw_lane_put(batch, lane, TW_EVENT_ZONE_BEGIN, site, event);
}

/* An exit whose entry is missing: an instant, and one more in the count of unmatched ends. */
void tw_lane_stray_exit(struct tw_batch *batch, struct tw_lane *lane, const struct tw_fields *fields);

static inline void tw_lane_end(struct tw_batch *batch, struct tw_lane *lane, struct tw_zone_key key,
                               tw_id site, const struct tw_fields *fields)
{
    uint32_t depth = tw_lane_find(lane, key);
    if (depth == 0) {
        tw_lane_stray_exit(batch, lane, fields);
        return;
    }
    if (depth < lane->depth) {
        tw_lane_cut(batch, lane, depth, fields->event->time);
    }
    lane->depth--;
    tw_lane_put(batch, lane, TW_EVENT_ZONE_END, site, fields->event);
}
