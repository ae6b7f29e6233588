/* A Percepio trace in a dump of the target's RAM: the recorder's ring buffer, or an RTT channel. */
#pragma once

#include "decode/psf/reader.h"

/* Whether the bytes have the start of a ring buffer, or of the snapshot format that came before it. */
bool tw_psf_has_ring(const uint8_t *bytes, size_t size);

/* Whether they begin with a preamble and the start event. The recorder's own copy of the header has none. */
bool tw_psf_begins_stream(const GByteArray *bytes, struct tw_psf_header *header);

/* Read the dump, and end its run. Sets `*is_dump` to false, and does nothing, if it has neither kind. */
TW_MUST_CHECK bool tw_psf_read_dump(struct tw_psf_reader *reader, const uint8_t *bytes, size_t size,
                                    bool *is_dump, struct tw_error *err);
