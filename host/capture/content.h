/* Tells what an input is from its first bytes. */
#pragma once

#include "decode/decoder.h"

enum tw_content {
    TW_CONTENT_UNDECIDED, /* more bytes are needed */
    TW_CONTENT_TRACE,     /* a .twt */
    TW_CONTENT_STREAM,    /* something for a decoder */
    TW_CONTENT_UNUSABLE,  /* the error says why */
};

/* `all` says that no more bytes will come. `*format` is the user's choice or NULL, and is set for a stream.
 */
enum tw_content tw__content_recognise(const struct tw_decoder_setup *setup, const uint8_t *bytes, size_t size,
                                      bool all, const struct tw_format **format, struct tw_error *err);

/* The first format whose claim is at least this strong; NULL if there is none. */
const struct tw_format *tw__format_claiming(const struct tw_decoder_setup *setup, enum tw_claim least);

/* Letter case does not matter. */
const struct tw_format *tw__format_named(const char *name, struct tw_error *err);
