/* Looks ahead. Most CTF from microcontrollers has no checksum and much of it no lengths, so nearly any bytes
 * decode as something. What tells events from noise is how likely they are, over several in a row.
 *
 * A score is that evidence in bits: roughly, how much shorter the bytes are to describe as these events than
 * as noise. Every answer depends on the bytes alone, and is put off while it could still change. */
#pragma once

#include "decode/ctf/cursor.h"

#define TW_CTF_CHAIN_LENGTH 12

struct tw_ctf_probe {
    struct tw_ctf_workspace space;
    const uint64_t *true_registers; /* the decoder's own, which hold its open packet's fields */
    bool *seen;                     /* by slot: the kinds that the stream has had */
    uint32_t seen_count;
    uint64_t first_ticks; /* of the cursor that is being followed */
    bool knows_time;      /* the ticks of the cursors given to it are those of a real event */
};

enum tw_ctf_ending {
    TW_CHAIN_WAITS,   /* for more bytes; the rest of the chain means nothing yet */
    TW_CHAIN_FULL,    /* it is long enough */
    TW_CHAIN_EXACT,   /* at the end of the input */
    TW_CHAIN_AT_MARK, /* just at a start tag or at the end of a dump */
    TW_CHAIN_CUT,     /* by one of those, in the middle of a record */
    TW_CHAIN_BROKEN,
};

/* The events that follow from assuming a record at `start`. */
struct tw_ctf_chain {
    uint64_t start;
    enum tw_ctf_ending ending;
    unsigned count;
    bool is_open;  /* the bytes at hand ended it, so more could change it */
    bool steady;   /* the two events after the first confirm its time */
    bool familiar; /* each kind of event has occurred before, or twice */
    bool console;  /* it starts with lines of text, not with events */
    struct {
        uint64_t end, ticks;
        int score; /* of the chain up to here */
        const struct tw_ctf_kind *kind;
    } links[TW_CTF_CHAIN_LENGTH];
};

void tw__ctf_probe_init(struct tw_ctf_probe *probe, const struct tw_ctf_workspace *true_space);
void tw__ctf_probe_clear(struct tw_ctf_probe *probe);

/* With `until_steady`, a chain is full as soon as it is steady. */
void tw__ctf_follow(struct tw_ctf_probe *probe, struct tw_ctf_cursor cursor, bool until_steady,
                    struct tw_ctf_chain *chain);

/* The score of the events that end at or before `offset`; and the highest that it gets up to there. */
int tw__ctf_score_at(const struct tw_ctf_chain *chain, uint64_t offset);
int tw__ctf_peak_at(const struct tw_ctf_chain *chain, uint64_t offset);

/* Whether the chain is too likely to be chance. */
bool tw__ctf_confirmed(const struct tw_ctf_chain *chain);

/* Which of the events that share an id is at the cursor; -1 to wait. `tie` says that the bytes do not tell.
 */
int tw__ctf_choose(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor, unsigned choices,
                   bool *tie);

/* Whether the rest of the cursor's packet reads to its stated end, within its stated time. */
bool tw__ctf_packet_reads(struct tw_ctf_probe *probe, struct tw_ctf_cursor cursor);
