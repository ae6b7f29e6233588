/* One run of a Percepio trace: its events, in time order, become tracks and calls of the kernel model. */
#pragma once

#include <jansson.h>

#include "decode/psf/codes.h"
#include "model/sink.h"
#include "symbols/kernel_objects.h"

#define TW_PSF_MAX_WORDS 15
#define TW_PSF_START_CODE 1 /* for every kernel */

struct tw_psf_event {
    uint64_t time;
    uint64_t offset; /* in the input */
    const uint8_t *words;
    uint16_t code, counter;
    uint8_t core, word_count;

    bool follows_gap; /* its core's events before it are missing */
    enum tw_gap_cause cause;
    uint32_t lost;
};

/* What the runs of an input share. */
struct tw_psf_input {
    const char *source;
    struct tw_sink *sink;
    struct tw_code *code;              /* NULL if the user gave none */
    struct tw_kernel_objects *objects; /* likewise */
    json_t *facts;                     /* an array, to which each run adds what the table `input` shows */
    json_t *container;                 /* an object of facts about where the runs were found */
    uint32_t run_count;
    uint64_t counted; /* bytes that earlier runs have accounted for */
};

struct tw_psf_run;

/* In a dump, the table is that of the trace's end. */
struct tw_psf_run *tw_psf_run_new(struct tw_psf_input *input, const struct tw_psf_header *header,
                                  const uint8_t *preamble, bool is_dump);

/* For a run whose header is lost: it has the timer and the names of `last`. */
struct tw_psf_run *tw_psf_run_new_like(const struct tw_psf_run *last);

void tw_psf_run_event(struct tw_psf_run *run, const struct tw_psf_event *given);

/* Whether a recorder would have written an event with this code and so many parameters. */
bool tw_psf_run_expects(const struct tw_psf_run *run, unsigned code, unsigned word_count);

/* Events are missing after the last, and none follows. */
void tw_psf_run_cut(struct tw_psf_run *run, uint64_t offset);

void tw_psf_run_notice(struct tw_psf_run *run, enum tw_level level, uint64_t offset, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Hand on the events so far. The input has been read up to `offset`. */
void tw_psf_run_flush(struct tw_psf_run *run, uint64_t offset);

/* Hand on all that is held back. Only tw_psf_run_free may follow. */
void tw_psf_run_end(struct tw_psf_run *run, uint64_t offset);
void tw_psf_run_free(struct tw_psf_run *run);
