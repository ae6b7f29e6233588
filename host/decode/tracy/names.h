/* Items name things by their addresses in the client, which is asked once for each. This knows what an item
 * needs, asks for it, and takes the answers. A recording holds the answers that its server got. */
#pragma once

#include "decode/tracy/queries.h"

struct tw_tracy_names {
    struct tw_sink *sink;
    tw_id run;
    const struct tw_tracy_dialect *dialect;
    struct tw_tracy_queries queries;

    /* A text has come, which may be for something that is already shown. */
    void (*named)(void *context, enum tw_tracy_query query, uint64_t key, const char *text);
    void *context;

    bool skips_symbols;  /* they are taking too long, so stacks do not wait for them */
    uint64_t stand_ins;  /* that are in use for want of an answer */
    bool is_out_of_step; /* a source location came that nobody asked for */
    size_t size;         /* of all that is kept, roughly */

    GHashTable *known[TW_TRACY_QUERY_COUNT];
    GHashTable *frame_texts; /* by site */
    GQueue locations;        /* asked for: their answers have no key, and come in this order */
    GPtrArray *overdue;      /* locations that have a stand-in */
    GString *strings[2];     /* the last inline ones */
    GString *foreign_thread;
    struct tw_tracy_name *symbol; /* whose frames are coming */
    unsigned frames_left;
};

/* Set the first fields, up to `context`, but for `queries`. */
void tw_tracy_names_init(struct tw_tracy_names *names, struct tw_peer *peer);
void tw_tracy_names_clear(struct tw_tracy_names *names);

/* Take the item if it is an answer, or part of one. Call this once for each item, in order. */
void tw_tracy_names_hear(struct tw_tracy_names *names, const struct tw_tracy_item *item);

/* Ask for what the item needs, unless that was done. Returns whether it can be shown now. */
bool tw_tracy_names_want(struct tw_tracy_names *names, const struct tw_tracy_item *item);

/* After some items: put late answers in the place of their stand-ins, and send queries. */
void tw_tracy_names_settle(struct tw_tracy_names *names);

/* NULL if no answer has come. */
const char *tw_tracy_names_find(const struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key);

/* Where no answer has come, these make a stand-in that shows the address, and nothing waits for it again. */
const char *tw_tracy_names_text(struct tw_tracy_names *names, enum tw_tracy_query query, uint64_t key);
tw_id tw_tracy_names_site(struct tw_tracy_names *names, uint64_t location);
const char *tw_tracy_names_of_location(struct tw_tracy_names *names, uint64_t location);

/* Append the sites of the functions at a code address, inlined ones first. */
void tw_tracy_names_frames(struct tw_tracy_names *names, uint64_t address, GArray *sites);

/* For people. */
const char *tw_tracy_names_describe(const struct tw_tracy_names *names, tw_id frame);

/* The site of a frame that is given in full. */
tw_id tw_tracy_names_add_frame(struct tw_tracy_names *names, const char *function, const char *file,
                               uint32_t line);
