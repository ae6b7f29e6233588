#include "decode/tracy/tracy.h"

static bool recognise(const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

static struct tw_decoder *open_decoder(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    tw_fail(err, TW_ERR_UNSUPPORTED, "%s: not written yet", setup->source);
    return NULL;
}

const struct tw_format tw_tracy_format = {.name = "tracy", .recognise = recognise, .open = open_decoder};
