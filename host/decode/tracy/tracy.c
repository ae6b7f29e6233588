/* Tracy's clients, live or recorded. A recording is all that a client sent, over any number of connections.
 */
#include "decode/tracy/tracy.h"

#include <inttypes.h>
#include <stdio.h>

#include "decode/timeline.h"
#include "decode/tracy/guess.h"
#include "decode/tracy/handshake.h"
#include "decode/tracy/state.h"

#define HEAD_SIZE 8192           /* of a file, in which its first welcome is looked for when it is opened */
#define MAX_UNDECIDED (4u << 20) /* bytes after a welcome that may leave its protocol open */

/* LZ4 packs 255 to 1, so a few megabytes could otherwise take all memory. */
#define MAX_KEPT_MIB 512u

enum stage {
    SEEKING,     /* a recording's next welcome */
    HANDSHAKING, /* the first byte of a live connection */
    WELCOMING,
    RUNNING,
    HUNG_UP,
};

struct tracy {
    struct tw_decoder decoder;
    struct tw_decoder_setup setup;
    struct tw_tracy_handshake handshake;
    enum stage stage;
    GByteArray *pending;
    uint64_t offset;      /* of its first byte */
    uint64_t skipped;     /* since the last run */
    size_t guess_at_size; /* so that a slow pipe is not read from its start again and again */
    struct tw_tracy_blocks blocks;
    struct tw_tracy_run *run;
    int64_t end_ns; /* of the last run */
    bool has_run, is_leaving;
};

/* ---- Recognising ---- */

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

/* Why a file of Tracy's that is no client's stream cannot be read; NULL for any other. */
static const char *refusal_of(const uint8_t *bytes, size_t size)
{
    if (starts_with(bytes, size, "tr\xfdP") || starts_with(bytes, size, "tlZ\4") ||
        starts_with(bytes, size, "tZst")) {
        return "is a file that Tracy saved, whose layout is private to each release; capture the running "
               "service instead: tracewire record tracy:HOST[:PORT] -o FILE.twt";
    }
    if (starts_with(bytes, size, "TracyPrf")) {
        return "is what a Tracy server sent; the trace is in what the client sent";
    }
    return NULL;
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    struct tw_tracy_welcome welcome;
    size_t offset;
    return refusal_of(bytes, size) != NULL || tw_tracy_welcome_find(bytes, size, &offset, &welcome);
}

/* ---- Reading ---- */

struct input {
    const uint8_t *at;
    size_t size;
    bool is_all;
};

static void advance(struct tracy *self, struct input *in, size_t size)
{
    in->at += size;
    in->size -= size;
    self->offset += size;
}

static void end_run(struct tracy *self, bool is_cut)
{
    if (self->run != NULL) {
        tw_timeline_keep_up(&self->setup, self->run->batch.run, true);
        self->end_ns = tw_tracy_run_end(g_steal_pointer(&self->run), is_cut, self->offset);
        tw_tracy_blocks_clear(&self->blocks);
    }
}

static void tell_skipped(struct tracy *self)
{
    if (self->skipped > 0) {
        g_autofree char *text = g_strdup_printf(
            "skipped %" PRIu64 " bytes that follow no Tracy client's welcome, or follow damage",
            self->skipped);
        self->setup.sink->notice(self->setup.sink, &(struct tw_notice){0, TW_LEVEL_WARN, self->offset, text});
        self->skipped = 0;
    }
}

/* Each of these returns whether to go on. Refused connections leave a byte each, which is no loss. */
static bool seek(struct tracy *self, struct input *in)
{
    struct tw_tracy_welcome welcome;
    size_t offset;
    bool is_found = tw_tracy_welcome_find(in->at, in->size, &offset, &welcome);
    offset = !is_found && in->is_all ? in->size : offset;
    for (size_t i = 0; i < offset; i++) {
        self->skipped +=
            self->skipped > 0 || (in->at[i] != TW_TRACY_OTHER_PROTOCOL && in->at[i] != TW_TRACY_USED_UP);
    }
    advance(self, in, offset);
    self->stage = is_found ? WELCOMING : SEEKING;
    return is_found;
}

static bool shake_hands(struct tracy *self, struct input *in, struct tw_error *err)
{
    if (in->size == 0 || !tw_tracy_handshake_answer(&self->handshake, in->at[0], err)) {
        return false;
    }
    self->stage = in->at[0] == TW_TRACY_ACCEPTED && self->handshake.is_offered ? WELCOMING : HUNG_UP;
    return true;
}

static bool find_protocol(struct tracy *self, const struct input *in, const struct tw_tracy_welcome *welcome,
                          uint32_t *protocol, struct tw_error *err)
{
    *protocol = self->setup.peer != NULL ? self->handshake.protocol : self->handshake.only;
    if (*protocol != 0) {
        return welcome->is_long == (*protocol <= 74) ||
               tw_fail(err, TW_ERR_MISMATCH,
                       "%s: byte %" PRIu64 ": this is no welcome of Tracy's protocol %u", self->setup.source,
                       self->offset, *protocol);
    }
    size_t size = MIN(in->size - welcome->size, MAX_UNDECIDED);
    bool is_all = in->is_all || size == MAX_UNDECIDED;
    if (size < self->guess_at_size && !is_all) {
        return false;
    }
    enum tw_tracy_match match = tw_tracy_guess(welcome, in->at + welcome->size, size, is_all, protocol);
    self->guess_at_size = match == TW_TRACY_MAYBE ? size + size / 4 : 0;
    if (match == TW_TRACY_NO) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: byte %" PRIu64 ": the items do not show which of Tracy's protocols this is; give "
                       "--tracy-protocol one of " TW_TRACY_PROTOCOL_LIST,
                       self->setup.source, self->offset);
    }
    return match == TW_TRACY_YES;
}

static bool take_welcome(struct tracy *self, struct input *in, struct tw_error *err)
{
    struct tw_tracy_welcome welcome;
    enum tw_tracy_match match = tw_tracy_welcome_parse(in->at, in->size, &welcome);
    if (match == TW_TRACY_NO) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: what answers at this port is no Tracy client",
                       self->setup.source);
    }
    uint32_t protocol;
    if (match == TW_TRACY_MAYBE || !find_protocol(self, in, &welcome, &protocol, err)) {
        return false;
    }
    tell_skipped(self);
    self->run = tw_tracy_run_new(&self->setup, &welcome, protocol, self->offset, self->end_ns);
    if (self->setup.peer != NULL && welcome.is_on_demand) { /* it reads its clock once it has the offer */
        tw_timeline_round_trip(&self->setup, self->run->batch.run, self->run->tally.last_tick,
                               self->handshake.offered_ns, false);
    }
    self->has_run = true;
    self->stage = RUNNING;
    advance(self, in, welcome.size);
    return true;
}

/* Whether a recorded connection ends here: refusals follow, and then a welcome or the end. The start of a
 * block can look like that only for a few bytes. */
static enum tw_tracy_match is_between_connections(const struct input *in)
{
    size_t refusals = 0;
    while (refusals < in->size &&
           (in->at[refusals] == TW_TRACY_OTHER_PROTOCOL || in->at[refusals] == TW_TRACY_USED_UP)) {
        if (++refusals == sizeof(uint32_t)) {
            return TW_TRACY_YES;
        }
    }
    struct tw_tracy_welcome welcome;
    enum tw_tracy_match match = tw_tracy_welcome_parse(in->at + refusals, in->size - refusals, &welcome);
    if (match == TW_TRACY_MAYBE && in->is_all) {
        return refusals == in->size ? TW_TRACY_YES : TW_TRACY_NO;
    }
    return match;
}

static bool take_block(struct tracy *self, struct input *in, struct tw_error *err)
{
    struct tw_peer *peer = self->setup.peer;
    enum tw_tracy_match is_over = peer == NULL ? is_between_connections(in) : TW_TRACY_NO;
    if (is_over == TW_TRACY_MAYBE) {
        return false;
    }
    if (is_over == TW_TRACY_NO) {
        struct tw_tracy_block block;
        enum tw_tracy_match match = tw_tracy_blocks_next(&self->blocks, in->at, in->size, &block);
        if (match == TW_TRACY_MAYBE && (peer != NULL || !in->is_all)) {
            return false;
        }
        if (match == TW_TRACY_YES && tw_tracy_run_take(self->run, &block, self->offset)) {
            advance(self, in, block.input_size);
            return tw_tracy_run_size(self->run) >> 20 < MAX_KEPT_MIB ||
                   tw_fail(err, TW_ERR_UNSUPPORTED,
                           "%s: byte %" PRIu64
                           ": the client's names, and the texts of its open zones, are past "
                           "the limit of %u MiB",
                           self->setup.source, self->offset, MAX_KEPT_MIB);
        }
    }

    /* Nothing after damage can be read, as times and blocks build on those before. */
    end_run(self, is_over == TW_TRACY_NO);
    self->stage = peer != NULL ? HUNG_UP : SEEKING;
    if (peer != NULL) {
        peer->hang_up(peer, "the client sent what its protocol does not allow");
    }
    return true;
}

static bool step(struct tracy *self, struct input *in, struct tw_error *err)
{
    switch (self->stage) {
    case SEEKING:
        return seek(self, in);
    case HANDSHAKING:
        return shake_hands(self, in, err);
    case WELCOMING:
        return take_welcome(self, in, err);
    case RUNNING:
        return take_block(self, in, err);
    default:
        advance(self, in, in->size);
        return false;
    }
}

static bool read_input(struct tracy *self, struct input *in, struct tw_error *err)
{
    if (self->offset == 0 && self->setup.peer == NULL) {
        const char *refusal = refusal_of(in->at, in->size);
        if (refusal != NULL) {
            return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: %s", self->setup.source, refusal);
        }
        if (in->size < strlen("TracyPrf") && !in->is_all) {
            return true;
        }
    }
    struct tw_error failure = {0};
    while (in->size > 0 && step(self, in, &failure)) {
    }
    return failure.status == TW_OK || tw_fail(err, failure.status, "%s", failure.text);
}

static bool read_pending(struct tracy *self, bool is_all, struct tw_error *err)
{
    struct input in = {self->pending->data, self->pending->len, is_all};
    bool ok = read_input(self, &in, err);
    g_byte_array_remove_range(self->pending, 0, (guint)(self->pending->len - in.size));
    return ok;
}

/* ---- The decoder ---- */

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct tracy *self = (struct tracy *)decoder;

    /* Only a block that two reads share is copied. */
    while (self->pending->len > 0 && size > 0) {
        size_t missing = tw_tracy_blocks_missing(self->pending->data, self->pending->len);
        size_t taken = self->stage == RUNNING && missing > 0 ? MIN(missing, size) : size;
        g_byte_array_append(self->pending, bytes, (guint)taken);
        bytes += taken;
        size -= taken;
        if (!read_pending(self, false, err)) {
            return false;
        }
    }
    struct input in = {bytes, size, false};
    bool ok = size == 0 || read_input(self, &in, err);
    g_byte_array_append(self->pending, in.at, (guint)in.size);
    return ok;
}

static void disconnect(struct tw_decoder *decoder)
{
    struct tracy *self = (struct tracy *)decoder;
    end_run(self, self->pending->len > 0 && !self->is_leaving);
    self->offset += self->pending->len;
    g_byte_array_set_size(self->pending, 0);
    self->stage = self->setup.peer != NULL ? HUNG_UP : SEEKING;
}

static bool connect_client(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    struct tracy *self = (struct tracy *)decoder;
    if (!self->is_leaving) {
        self->stage = HANDSHAKING;
        tw_tracy_handshake_connect(&self->handshake);
    }
    return true;
}

static bool tick(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    struct tracy *self = (struct tracy *)decoder;
    if (self->stage == HANDSHAKING) {
        tw_tracy_handshake_tick(&self->handshake);
    } else if (self->run != NULL) {
        tw_tracy_run_tick(self->run);
        tw_timeline_keep_up(&self->setup, self->run->batch.run, false);
    }
    return true;
}

static bool leave(struct tw_decoder *decoder)
{
    struct tracy *self = (struct tracy *)decoder;
    self->is_leaving = true;
    if (self->stage == WELCOMING || (self->run != NULL && tw_tracy_run_leave(self->run))) {
        return true;
    }
    self->stage = HUNG_UP; /* what comes now might name things that can no longer be asked for */
    return false;
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct tracy *self = (struct tracy *)decoder;
    if (self->setup.peer != NULL) {
        end_run(self, false);
        return true;
    }
    if (!read_pending(self, true, err)) {
        return false;
    }
    end_run(self, false);
    if (!self->has_run && self->offset > 0) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: no Tracy client's welcome in its %" PRIu64 " bytes",
                       self->setup.source, self->offset);
    }
    tell_skipped(self);
    return true;
}

static void free_decoder(struct tw_decoder *decoder)
{
    struct tracy *self = (struct tracy *)decoder;
    end_run(self, false);
    g_byte_array_unref(self->pending);
    g_free((char *)self->setup.source);
    g_free(self);
}

static bool parse_protocol(const char *text, uint32_t *protocol, struct tw_error *err)
{
    guint64 number = 0;
    g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
    for (size_t i = 0; i < TW_TRACY_PROTOCOL_COUNT; i++) {
        if (tw_tracy_protocols[i] == number) {
            *protocol = (uint32_t)number;
            return true;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "--tracy-protocol %s: must be one of " TW_TRACY_PROTOCOL_LIST, text);
}

/* Files are read side by side, and which of them comes first must not move the timeline. */
static void expect_file(const struct tw_decoder_setup *setup)
{
    FILE *file = fopen(setup->path, "rbe");
    if (file == NULL) {
        return;
    }
    uint8_t head[HEAD_SIZE];
    struct tw_tracy_welcome welcome;
    size_t offset;
    if (tw_tracy_welcome_find(head, fread(head, 1, sizeof head, file), &offset, &welcome)) {
        tw_tracy_run_expect(setup, &welcome);
    }
    fclose(file);
}

static struct tw_decoder *open_decoder(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    const char *given = tw_setting_value(setup->options.settings, "tracy-protocol");
    uint32_t protocol = 0;
    if (given != NULL && !parse_protocol(given, &protocol, err)) {
        return NULL;
    }
    if (setup->path != NULL) {
        expect_file(setup);
    }
    struct tracy *self = g_new(struct tracy, 1);
    *self = (struct tracy){
        .decoder = {.feed = feed,
                    .disconnect = disconnect,
                    .finish = finish,
                    .free = free_decoder,
                    .connect = connect_client,
                    .tick = tick,
                    .leave = leave},
        .setup = *setup,
        .handshake = {.setup = &self->setup, .only = protocol},
        .stage = setup->peer != NULL ? HUNG_UP : SEEKING,
        .pending = g_byte_array_new(),
        .end_ns = INT64_MIN,
    };
    self->setup.source = g_strdup(setup->source);
    self->setup.path = self->setup.elf_path = NULL;
    return &self->decoder;
}

static const struct tw_setting settings[] = {
    {"tracy-protocol", "[N=]NUMBER", "of a Tracy client; found by itself if left out"},
    TW_TIMELINE_SETTING,
    {NULL},
};

const struct tw_format tw_tracy_format = {
    .name = "tracy", .recognise = recognise, .open = open_decoder, .settings = settings};
