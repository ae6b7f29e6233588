/* Decodes one CTF byte stream as it arrives: a stream file, or all that a target sends over a link.
 *
 * Any split of the input gives the same calls on the visitor, but for the sizes of the batches. Damage is
 * reported with its offset, and decoding goes on after it, so feeding cannot fail. */
#pragma once

#include "decode/ctf/metadata.h"

#define TW_CTF_START_TAG "_zpl_ctf_start__"

/* The instrumentation's UART backend puts these around its records. */
#define TW_CTF_DUMP_BEGIN "-*-#"
#define TW_CTF_DUMP_END "-*-!"

struct tw_ctf_stream;

/* The metadata must outlive the stream. The visitor is copied. It first hears the metadata's warnings. */
struct tw_ctf_stream *tw_ctf_stream_new(const struct tw_ctf_metadata *metadata,
                                        const struct tw_ctf_visitor *visitor);

/* The last few events are held back until the bytes after them show that they are sound. */
void tw_ctf_stream_feed(struct tw_ctf_stream *self, const uint8_t *bytes, size_t size);

/* A live link has been quiet for TW_DECODER_IDLE_MS: hand on the complete events that are held back. */
void tw_ctf_stream_idle(struct tw_ctf_stream *self);

/* The link dropped: hand on what is held. The next bytes do not continue the last. */
void tw_ctf_stream_disconnect(struct tw_ctf_stream *self);

/* While the visitor hears of a gap: whether all that is missing there is events which the metadata lacks. */
bool tw_ctf_stream_lacks_only_unknown(const struct tw_ctf_stream *self);

/* The input has ended. Fails if there were bytes, but nothing in them could be decoded. */
TW_MUST_CHECK bool tw_ctf_stream_finish(struct tw_ctf_stream *self, const char *source, struct tw_error *err);

void tw_ctf_stream_free(struct tw_ctf_stream *self);
