/* Whose time on a CPU is a track's time on a CPU. */
#pragma once

#include "analysis/kernel/sheet.h"

/* A thread may have further tracks of zones, whose parent it is. */
static inline tw_id tw_executor_of(const struct tw_sheet *sheet, tw_id track)
{
    tw_id parent = sheet->tracks[track].parent;
    bool is_lane = sheet->tracks[track].kind == TW_TRACK_THREAD && parent != 0;
    return is_lane && sheet->tracks[parent].kind == TW_TRACK_THREAD ? parent : track;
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
