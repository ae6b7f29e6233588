/* A log statement as the trace keeps it: a printf format with typed values that gives the same text, and what
 * the statement says about calls and losses. */
#pragma once

#include "decode/defmt/render.h"
#include "model/sink.h"

enum tw_defmt_meaning {
    TW_DEFMT_PLAIN,
    TW_DEFMT_ENTER,
    TW_DEFMT_EXIT,
    TW_DEFMT_DROPS, /* its one value is how many messages the target dropped */
};

/* All functions of one name: an exit message has nothing else to tell them by. */
struct tw_defmt_function {
    char *name;
    const char *task; /* the name without TASK:, or NULL if it is no task */

    /* For calls.c. */
    uint64_t outermost_at, suspected_at;
};

struct tw_defmt_statement {
    const struct tw_defmt_entry *entry;
    enum tw_defmt_meaning meaning;
    struct tw_defmt_function *function; /* that it enters or leaves */
    bool has_depth;                     /* its first value is a call depth, and not a priority */
    bool is_text;                       /* no printf format can stand for it, so its text is kept whole */
    tw_id message_site, zone_site;      /* 0 until they are needed */
};

struct tw_defmt_statements {
    struct tw_defmt_statement *by_index; /* TW_DEFMT_INDEX_COUNT of them */
    GHashTable *functions;
    bool has_priorities, reports_drops;
    bool keeps_timestamps; /* as each message's first value. To be set before any is packed */
    GString *scratch;
};

void tw_defmt_statements_init(struct tw_defmt_statements *all, const struct tw_defmt_table *table);
void tw_defmt_statements_clear(struct tw_defmt_statements *all);

/* The priority, the depth or the number of drops. */
uint64_t tw_defmt_first_number(const struct tw_defmt_frame *frame);

/* Append the values of the frame's message, or those of its zone: the arguments or the result. */
void tw_defmt_pack_message(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame,
                           GByteArray *out);
void tw_defmt_pack_zone(struct tw_defmt_statements *all, const struct tw_defmt_frame *frame, GByteArray *out);

void tw_defmt_define_sites(const struct tw_defmt_statements *all, struct tw_defmt_statement *statement,
                           struct tw_sink *sink);
