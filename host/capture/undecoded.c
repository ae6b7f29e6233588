#include "capture/undecoded.h"

#include <glib.h>

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    (void)decoder, (void)bytes, (void)size, (void)err;
    return true;
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    return feed(decoder, NULL, 0, err);
}

static void do_nothing(struct tw_decoder *decoder)
{
    (void)decoder;
}

static struct tw_decoder *open_undecoded(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    (void)setup, (void)err;
    static struct tw_decoder decoder = {.feed = feed, .finish = finish, .free = do_nothing};
    return &decoder;
}

const struct tw_format tw__undecoded_format = {.name = "undecoded", .open = open_undecoded};
