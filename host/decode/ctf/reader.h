/* Reads a CTF trace on disk: one stream file, or a folder, whose files and nested traces are merged by time.
 */
#pragma once

#include "decode/ctf/metadata.h"

struct tw_ctf_reader;

/* Find the streams and load their metadata as tw_ctf_metadata_find does. `options` may be NULL. */
struct tw_ctf_reader *tw_ctf_reader_open(const char *path, const struct tw_input_options *options,
                                         struct tw_error *err);

/* Holds the classes of all nested traces, numbered through. Valid until the reader is closed. */
const struct tw_ctf_metadata *tw_ctf_reader_metadata(const struct tw_ctf_reader *reader);

/* Visit the whole trace from its beginning. It may be called again, for another pass. */
TW_MUST_CHECK bool tw_ctf_reader_run(struct tw_ctf_reader *reader, const struct tw_ctf_visitor *visitor,
                                     struct tw_error *err);

/* The same in pieces, for a caller with other things to do: start, and then step until `done` is set. */
void tw_ctf_reader_start(struct tw_ctf_reader *reader, const struct tw_ctf_visitor *visitor);
TW_MUST_CHECK bool tw_ctf_reader_step(struct tw_ctf_reader *reader, bool *done, struct tw_error *err);

/* How many bytes this pass has read. */
uint64_t tw_ctf_reader_bytes(const struct tw_ctf_reader *reader);

void tw_ctf_reader_close(struct tw_ctf_reader *reader);
