/* A sink that checks each call, keeps a hash of it, and passes it on. */
#pragma once

#include <stdio.h>

#include "model/sink.h"

/* Events wait in batches, which a piece of input may end, and tracks may be interleaved in any way. So only
 * the calls of one group keep their order. */
enum group {
    BREAKS, /* runs, gaps and each run's last totals, and which events lie between them */
    TRACKS,
    SITES,
    CLOCKS,
    NOTICES, /* in any order */
    EVENTS,  /* and those after it: one for each track */
    GROUP_COUNT = EVENTS + 256
};

struct witness {
    struct tw_sink sink, *next;
    uint64_t hashes[GROUP_COUNT];
    struct tw_tally tally;
    FILE *transcript; /* may be NULL */
    bool skips_args;  /* to be compared with one whose sink `ignores_args` */
};

void witness_start(struct witness *witness, struct tw_sink *next, FILE *transcript);

/* After the decoder's last call. */
void witness_end(struct witness *witness);
