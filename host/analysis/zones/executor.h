/* Whose time on a CPU is a track's time on a CPU. */
#pragma once

#include "analysis/kernel/sheet.h"

/* A thread or an interrupt may have further tracks, such as that of its functions. They have a thread's kind,
 * but are no threads. */
static inline bool tw_is_lane_of(const struct tw_track *track, const struct tw_track *parent)
{
    return track->kind == TW_TRACK_THREAD &&
           (parent->kind == TW_TRACK_THREAD || parent->kind == TW_TRACK_INTERRUPT);
}

static inline tw_id tw_executor_of(const struct tw_sheet *sheet, tw_id track)
{
    tw_id parent = sheet->tracks[track].parent;
    return parent != 0 && tw_is_lane_of(&sheet->tracks[track], &sheet->tracks[parent]) ? parent : track;
}

/* The same, without a sheet. */
static inline tw_id tw_query_executor(const struct tw_snapshot *snapshot, tw_id track)
{
    struct tw_track_info own, parent;
    bool has_parent =
        tw_query_track(snapshot, track, &own) && tw_query_track(snapshot, own.track.parent, &parent);
    return has_parent && tw_is_lane_of(&own.track, &parent.track) ? own.track.parent : track;
}

/* Whether the track has the calls of a handler without TW_IRQ(). Their time is also that of what it
 * interrupted. */
static inline bool tw_is_unmarked_handler(const struct tw_snapshot *snapshot, tw_id track)
{
    struct tw_track_info executor;
    return tw_query_track(snapshot, tw_query_executor(snapshot, track), &executor) &&
           executor.track.kind == TW_TRACK_INTERRUPT && executor.event_count == 0;
}

/* The thread of a run that has one, and no switches: it runs whenever no interrupt does. Otherwise 0. */
static inline tw_id tw_only_thread(const struct tw_sheet *sheet, tw_id run)
{
    tw_id only = 0;
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        const struct tw_track *track = &sheet->tracks[id];
        bool is_thread = track->kind == TW_TRACK_THREAD && tw_executor_of(sheet, id) == id;
        if (track->run == run && (track->kind == TW_TRACK_CPU || (is_thread && only != 0))) {
            return 0;
        }
        only = track->run == run && is_thread ? id : only;
    }
    return only;
}
