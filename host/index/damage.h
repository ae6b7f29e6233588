/* What has been found wrong with the file. Opening does not read the whole file, so a query may be the
 * first to find damage: this list is the one thing that grows under a snapshot. Any thread may use it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "model/event.h"

struct tw_damage;

struct tw_damage *tw_damage_new(void);
void tw_damage_free(struct tw_damage *damage);

/* Each offset gets one notice, however often it is reported. `text` is a literal. */
void tw_damage_add_notice(struct tw_damage *damage, uint64_t offset, const char *text);

/* Events of a run are missing because of the bytes at `offset`. Reports of one place make one gap. */
void tw_damage_add_gap(struct tw_damage *damage, uint64_t offset, tw_id run, uint64_t start, uint64_t end);

struct tw_damage_counts {
    uint32_t notices, gaps;
    uint64_t changes;
};

struct tw_damage_counts tw_damage_counts(struct tw_damage *damage);

/* Valid until the list is freed; NULL past the last. */
const struct tw_notice *tw_damage_notice(struct tw_damage *damage, uint32_t index);

/* A new array of the run's gaps (struct tw_gap). */
GArray *tw_damage_gaps(struct tw_damage *damage, tw_id run);

/* The texts of the notices. */
#define TW_DAMAGED_EVENTS "the trace file is damaged here: the events in this part of it are missing"
#define TW_DAMAGED_INDEX "the trace file is damaged here: no event is missing, but it may be slower to read"
#define TW_DAMAGED_BYTES "the trace file is damaged here: any events in this part of it are missing"
#define TW_DAMAGED_END "the trace file was not finished: events of its last moments may be missing"
