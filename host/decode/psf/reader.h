/* Finds the headers and events of a Percepio stream, and gives the events their times.
 *
 * The stream has no framing and no checksum. So an event counts only when what follows it shows that it has
 * ended where it says: as a rule, by having the next counter. */
#pragma once

#include "base/error.h"
#include "decode/psf/order.h"

/* Zero-initialise, and set `input`. */
struct tw_psf_reader {
    struct tw_psf_input *input;
    struct tw_psf_header header;
    struct tw_psf_run *run; /* NULL until there is a header */
    struct tw_psf_order order;
    uint64_t offset; /* in the input, of the next byte */

    bool is_skipping, is_damaged; /* the second: what is skipped took the place of events */
    uint64_t skipped_from;
    bool saw_bad_header;
    bool is_interrupted; /* the link dropped, and no event has come since */
    bool missed_header;  /* one was damaged, so the next event begins a run */
    bool borrows_header; /* the run's own was lost */

    struct tw_psf_counter {
        bool is_known, follows_damage;
        uint16_t last;
        uint64_t phase, time;
    } cores[TW_PSF_MAX_CORES];
    bool is_overwritten; /* the first event of each core comes after others that are lost */

    uint64_t wrap, most_back; /* a step back of up to `most_back` is not a wrap */
    bool has_time, has_ticked;
    uint64_t phase; /* of the last event */
    int64_t time, latest;
};

enum tw_psf_supply {
    TW_PSF_FLOWING,
    TW_PSF_PAUSED, /* if the bytes end with an event, it is whole */
    TW_PSF_ENDED,
};

/* Read as much as can be judged, and set `*used` to its size. Fails at a header that this build cannot read.
 */
TW_MUST_CHECK bool tw_psf_read(struct tw_psf_reader *reader, const uint8_t *bytes, size_t size,
                               enum tw_psf_supply supply, size_t *used, struct tw_error *err);

/* Say why a header is TW_PSF_FOREIGN, and return false. */
bool tw_psf_refuse(const struct tw_psf_reader *reader, const struct tw_psf_header *header,
                   struct tw_error *err);

/* End the run, if any, and begin one. */
void tw_psf_reader_begin(struct tw_psf_reader *reader, const struct tw_psf_header *header,
                         const uint8_t *preamble, bool is_dump);

/* The ticks from the last event to a timestamp that is not before it. */
uint64_t tw_psf_reader_until(const struct tw_psf_reader *reader, uint32_t stamp);

/* The link dropped, after all was read as TW_PSF_ENDED. The run goes on if events come before a header. */
void tw_psf_reader_interrupt(struct tw_psf_reader *reader);

/* End the run, if any. The next needs a header. */
void tw_psf_reader_end(struct tw_psf_reader *reader);

void tw_psf_reader_clear(struct tw_psf_reader *reader);
