#include "decode/service/service.h"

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

const struct tw_format tw_service_format = {
    .name = "tracewire-linux", .recognise = recognise, .open = open_decoder};
