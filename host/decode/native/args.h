/* A record's words as the model's values. */
#pragma once

#include "decode/native/frame.h"
#include "model/value.h"
#include "symbols/sites.h"

/* A site's argument types, as a log's format wants them read. */
struct tw_native_signature {
    uint32_t count;
    enum tw_arg_type types[TW_WIRE_MAX_ARGS];
    uint32_t addresses; /* a bit for each string of which the format prints only the pointer */
};

void tw_native_signature_init(struct tw_native_signature *signature, const struct tw_firmware_site *site);

/* False if the words are not what the signature says. */
bool tw_native_args_append(GByteArray *args, const struct tw_native_signature *signature,
                           const struct tw_native_record *record);

/* The text that starts at `words`, or NULL if it has no end. `used` is its size in words. */
char *tw_native_text(const uint32_t *words, size_t count, size_t *used);
