/* Prints a trace's messages, with its gaps and restarts between them. A live capture and the file that it
 * saved go through the same code, so they read the same. */
#pragma once

#include "analysis/query.h"

struct tw_transcript;

/* With `json`, stdout gets one object per message, and the gaps and restarts go to stderr. */
struct tw_transcript *tw_transcript_new(enum tw_level min_level, bool json);
void tw_transcript_free(struct tw_transcript *transcript);

/* Print a whole trace, in time order. */
TW_MUST_CHECK bool tw_transcript_print_trace(struct tw_transcript *transcript,
                                             const struct tw_snapshot *snapshot, struct tw_error *err);

/* Or note things as they come, and print them once a snapshot holds their names and clocks. */
void tw_transcript_note_events(struct tw_transcript *transcript, const struct tw_event *events, size_t count);
void tw_transcript_note_gap(struct tw_transcript *transcript, const struct tw_gap *gap);
void tw_transcript_note_restart(struct tw_transcript *transcript, tw_id run);
void tw_transcript_print_noted(struct tw_transcript *transcript, const struct tw_snapshot *snapshot);

/* A gap in words. Free it with g_free. */
char *tw_gap_text(enum tw_gap_cause cause, uint64_t lost);
