/* Finds the frames in the bytes, and judges whether they belong to the ELF. */
#include "decode/defmt/defmt.h"

#include <inttypes.h>
#include <string.h>

#include "decode/defmt/order.h"
#include "decode/defmt/trial.h"

#define WAKE_SETTING "wake"
#define RATE_SETTING "timestamp-hz"
#define MAX_RATE 1000000000000
#define WAKE_INTERVAL_MS 500
#define EXPIRY_INTERVAL_MS 20
#define MAX_ENCODED_SIZE (TW_DEFMT_MAX_FRAME_SIZE + TW_DEFMT_MAX_FRAME_SIZE / 64)
#define MAX_PADDING 6
#define TELLING_COUNT 16 /* of frames that fit, or do not, one after another */
#define RUN_DUE_SIZE 4096

struct decoder {
    struct tw_decoder base;
    struct tw_sink *sink;
    struct tw_peer *peer;
    char *source, *elf_path, *firmware, *wake;
    bool is_live;
    struct tw_defmt_table *table;
    struct tw_defmt_statements statements;
    struct tw_defmt_counters counters;
    struct tw_defmt_order *order;
    struct tw_defmt_frame frame;

    GByteArray *partial; /* the start of a frame that the last bytes left unfinished */
    GByteArray *decoded;
    uint64_t offset;      /* of the frame that is being read */
    uint64_t skipped;     /* of it, for its length */
    bool is_synchronised; /* it began after a delimiter */
    bool may_be_first, is_awake;
    uint64_t good, bad, bad_in_a_row;
    struct tw_defmt_trial trial;
    bool is_tried;
    uint32_t now_ms, expired_ms, woken_ms;
};

static uint32_t host_ms(void)
{
    return (uint32_t)(g_get_monotonic_time() / 1000);
}

G_GNUC_PRINTF(3, 4) static void tell(struct decoder *self, enum tw_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    self->sink->notice(self->sink, &(struct tw_notice){0, level, self->offset, text});
}

/* ---- The wrong ELF ---- */

static bool fail_for_elf(struct decoder *self, uint64_t bad, uint64_t all, struct tw_error *err)
{
    return tw_fail(err, TW_ERR_MISMATCH,
                   "%s: %" PRIu64 " of %" PRIu64
                   " frames do not fit the defmt table of %s; give the ELF of the "
                   "very build that sent them, or check the link",
                   self->source, bad, all, self->elf_path);
}

static bool end_trial(struct decoder *self, struct tw_error *err)
{
    enum tw_defmt_fit fit = tw_defmt_trial_judge(&self->trial);
    self->is_tried = true;
    if (fit == TW_DEFMT_FITS_IN_PART) {
        tell(self, TW_LEVEL_WARN, "some statements never fit the defmt table; %s may be of another build",
             self->elf_path);
    }
    return fit != TW_DEFMT_MISFITS ||
           fail_for_elf(self, self->trial.bad, self->trial.good + self->trial.bad, err);
}

/* `has_index`: it was framed well, so that only its content is in question. */
static bool try_frame(struct decoder *self, bool is_good, bool has_index, struct tw_error *err)
{
    if (self->is_tried || (self->good == 0 && (!has_index || self->peer != NULL))) {
        return true; /* a boot loader may have been talking, at another baud rate */
    }
    return !tw_defmt_trial_add(&self->trial, has_index ? &self->frame.index : NULL, is_good) ||
           end_trial(self, err);
}

/* ---- Frames ---- */

static bool accept_frame(struct decoder *self, size_t size, struct tw_error *err)
{
    self->good++;
    if (!try_frame(self, true, true, err)) {
        return false;
    }
    const struct tw_defmt_arrival arrival = {self->offset, (uint32_t)size, self->now_ms, self->may_be_first};
    tw_defmt_order_add(self->order, &self->frame, &arrival);
    self->may_be_first = false;
    self->is_awake = true;
    self->bad_in_a_row = 0;
    return true;
}

static bool is_banner(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isprint(bytes[i]) && !g_ascii_isspace(bytes[i]) && bytes[i] != '\033') {
            return false;
        }
    }
    return size > 0 && (bytes[size - 1] == '\n' || bytes[size - 1] == '\r');
}

static bool reject_frame(struct decoder *self, const uint8_t *bytes, size_t size, bool has_index,
                         struct tw_error *err)
{
    if (size == 1 && bytes[0] == 0xff) {
        return true; /* Espressif's loggers put this before each frame */
    }
    if (!self->is_synchronised || is_banner(bytes, size)) {
        tell(self, TW_LEVEL_INFO, "skipped %" PRIu64 " bytes that are no defmt frame", self->skipped + size);
        self->may_be_first = is_banner(bytes, size);
        return true;
    }
    self->bad++;
    if (++self->bad_in_a_row == TELLING_COUNT) {
        tell(self, TW_LEVEL_WARN,
             "frames arrive that do not fit the defmt table of %s; check the ELF and the link",
             self->elf_path);
    }
    tw_defmt_order_lose(self->order, self->offset, 1);
    return try_frame(self, false, has_index, err);
}

static bool is_padding(const uint8_t *at, const uint8_t *end)
{
    static const uint8_t zeros[MAX_PADDING];
    return end - at <= MAX_PADDING && memcmp(at, zeros, (size_t)(end - at)) == 0;
}

/* `bytes` stood before a zero. */
static bool read_delimited(struct decoder *self, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    if (size == 0 && self->skipped == 0) {
        self->may_be_first = true;
        return true;
    }
    if (self->skipped > 0 || size > MAX_ENCODED_SIZE) {
        return reject_frame(self, bytes, size, false, err);
    }
    if (self->decoded->len < size * TW_DEFMT_RZCOBS_GROWTH) {
        g_byte_array_set_size(self->decoded, (guint)size * TW_DEFMT_RZCOBS_GROWTH);
    }
    uint8_t *end = self->decoded->data + self->decoded->len;
    const uint8_t *start = tw_defmt_rzcobs_decode(bytes, size, end);
    if (start != NULL && tw_defmt_frame_read(&self->frame, start, (size_t)(end - start)) == TW_DEFMT_WHOLE &&
        is_padding(start + self->frame.size, end)) {
        return accept_frame(self, size + 1, err);
    }
    return reject_frame(self, bytes, size, start != NULL, err);
}

static void keep_partial(struct decoder *self, const uint8_t *bytes, size_t size)
{
    if (self->partial->len + size > MAX_ENCODED_SIZE) {
        self->skipped += self->partial->len + size;
        g_byte_array_set_size(self->partial, 0);
    } else {
        g_byte_array_append(self->partial, bytes, (guint)size);
    }
}

static void drop_partial(struct decoder *self)
{
    self->offset += self->skipped + self->partial->len;
    self->skipped = self->partial->len = 0;
}

static bool feed_rzcobs(struct decoder *self, const uint8_t *at, const uint8_t *end, struct tw_error *err)
{
    for (const uint8_t *zero; (zero = memchr(at, 0, (size_t)(end - at))) != NULL; at = zero + 1) {
        size_t size = (size_t)(zero - at);
        if (self->partial->len > 0) {
            keep_partial(self, at, size);
            at = self->partial->data;
            size = self->partial->len;
        }
        if (!read_delimited(self, at, size, err)) {
            return false;
        }
        self->offset += self->skipped + size + 1;
        self->skipped = self->partial->len = 0;
        self->is_synchronised = true;
    }
    keep_partial(self, at, (size_t)(end - at));
    return true;
}

static bool feed_raw(struct decoder *self, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    GByteArray *partial = g_byte_array_append(self->partial, bytes, (guint)size);
    guint used = 0;
    enum tw_defmt_verdict verdict;
    while ((verdict = tw_defmt_frame_read(&self->frame, partial->data + used, partial->len - used)) ==
           TW_DEFMT_WHOLE) {
        accept_frame(self, self->frame.size, err); /* the trial has no bad frames to fail by */
        used += (guint)self->frame.size;
        self->offset += self->frame.size;
    }
    g_byte_array_remove_range(partial, 0, used);
    if (verdict == TW_DEFMT_SHORT) {
        return true;
    }
    if (self->good >= TELLING_COUNT) {
        tw_defmt_order_flush(self->order);
    }
    return tw_fail(err, TW_ERR_CORRUPT,
                   "%s: byte %" PRIu64
                   ": no frame of the defmt table of %s; the ELF is of another build, or bytes "
                   "were lost or added, after which the raw encoding cannot go on, as rzcobs could",
                   self->source, self->offset, self->elf_path);
}

/* ---- The decoder ---- */

static void expire(struct tw_decoder *decoder)
{
    struct decoder *self = (struct decoder *)decoder;
    self->expired_ms = host_ms();
    tw_defmt_order_expire(self->order, self->expired_ms);
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct decoder *self = (struct decoder *)decoder;
    self->now_ms = host_ms();
    if (!(self->table->is_raw ? feed_raw(self, bytes, size, err)
                              : feed_rzcobs(self, bytes, bytes + size, err))) {
        return false;
    }
    if (self->is_live && self->now_ms - self->expired_ms >= EXPIRY_INTERVAL_MS) {
        self->expired_ms = self->now_ms;
        tw_defmt_order_expire(self->order, self->now_ms);
    }
    if (self->peer != NULL && self->offset >= RUN_DUE_SIZE) {
        tw_defmt_order_begin(self->order); /* or the link would be taken for noise */
    }
    return true;
}

static void disconnect(struct tw_decoder *decoder)
{
    struct decoder *self = (struct decoder *)decoder;
    tw_defmt_order_flush(self->order);
    if (self->good > 0) {
        tw_defmt_order_lose(self->order, self->offset, 0);
    }
    drop_partial(self);
    self->is_synchronised = false;
}

static bool wake(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    struct decoder *self = (struct decoder *)decoder;
    self->is_awake = false;
    self->woken_ms = host_ms();
    if (self->wake != NULL) {
        self->peer->send(self->peer, self->wake, MAX(strlen(self->wake), 1));
    }
    return true;
}

static bool tick(struct tw_decoder *decoder, struct tw_error *err)
{
    struct decoder *self = (struct decoder *)decoder;
    return self->is_awake || host_ms() - self->woken_ms < WAKE_INTERVAL_MS || wake(decoder, err);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct decoder *self = (struct decoder *)decoder;
    uint64_t unread = self->skipped + self->partial->len;
    if (self->good == 0 && self->bad > 0) {
        return fail_for_elf(self, self->bad, self->bad, err);
    }
    if (self->good == 0 && self->offset + unread > 1) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: no defmt frame of %s in its %" PRIu64 " bytes", self->source,
                       self->elf_path, self->offset + unread);
    }
    if (!self->is_tried && !end_trial(self, err)) {
        return false;
    }
    tw_defmt_order_flush(self->order);
    if (unread > 0) {
        tell(self, self->peer != NULL ? TW_LEVEL_INFO : TW_LEVEL_WARN,
             "the last %" PRIu64 " bytes are no whole frame", unread);
    }
    const char *pattern = NULL;
    for (guint i = 0; (pattern = tw_defmt_counters_next_unused(&self->counters, &i)) != NULL;) {
        tell(self, TW_LEVEL_WARN, "--" TW_DEFMT_COUNTER_SETTING " %s found no number in any message",
             pattern);
    }
    return true;
}

static void free_decoder(struct tw_decoder *decoder)
{
    struct decoder *self = (struct decoder *)decoder;
    if (self->table != NULL) {
        tw_defmt_order_free(self->order);
        tw_defmt_statements_clear(&self->statements);
        tw_defmt_table_free(self->table);
    }
    tw_defmt_counters_clear(&self->counters);
    g_byte_array_unref(self->partial);
    g_byte_array_unref(self->decoded);
    g_free(self->frame.nodes);
    g_free(self->source);
    g_free(self->elf_path);
    g_free(self->firmware);
    g_free(self->wake);
    g_free(self);
}

static bool check_setup(const struct tw_decoder_setup *setup, uint64_t *rate, struct tw_error *err)
{
    const char *rate_text = tw_setting_value(setup->options.settings, RATE_SETTING);
    if (setup->elf_path == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s: defmt needs the firmware's ELF, from --elf", setup->source);
    }
    if (setup->peer == NULL && tw_setting_value(setup->options.settings, WAKE_SETTING) != NULL) {
        return tw_fail(
            err, TW_ERR_USAGE,
            "%s: --" WAKE_SETTING " needs a link that can send, such as serial: or tcp:", setup->source);
    }
    return rate_text == NULL || g_ascii_string_to_unsigned(rate_text, 10, 1, MAX_RATE, rate, NULL) ||
           tw_fail(err, TW_ERR_USAGE, "--" RATE_SETTING " %s: give a whole number of ticks per second",
                   rate_text);
}

static struct tw_decoder *open_decoder(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    uint64_t rate = 0;
    if (!check_setup(setup, &rate, err)) {
        return NULL;
    }
    const char *wake_text = tw_setting_value(setup->options.settings, WAKE_SETTING);
    struct decoder *self = g_new(struct decoder, 1);
    *self = (struct decoder){
        .base = {feed, disconnect, finish, free_decoder, .idle = expire, .connect = wake, .tick = tick},
        .sink = setup->sink,
        .peer = setup->peer,
        .source = g_strdup(setup->source),
        .elf_path = g_strdup(setup->elf_path),
        .firmware = g_path_get_basename(setup->elf_path),
        .wake = wake_text != NULL ? g_strcompress(wake_text) : NULL,
        .is_live = setup->path == NULL,
        .frame.nodes = g_new(union tw_defmt_node, TW_DEFMT_MAX_NODES),
        .partial = g_byte_array_sized_new(256),
        .decoded = g_byte_array_new(),
    };
    if (!tw_defmt_counters_init(&self->counters, setup->options.settings, err) ||
        (self->frame.table = self->table = tw_defmt_table_read(setup->elf_path, err)) == NULL) {
        free_decoder(&self->base);
        return NULL;
    }
    tw_defmt_statements_init(&self->statements, self->table);
    self->order = tw_defmt_order_new(&(struct tw_defmt_order_setup){
        self->sink, self->source, self->firmware, &self->statements, &self->counters, rate});
    return &self->base;
}

/* The bytes have no mark of their own. */
static bool recognise(const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

static enum tw_claim claim(const struct tw_decoder_setup *setup)
{
    return setup->elf_path != NULL && tw_defmt_table_is_in(setup->elf_path) ? TW_CLAIM_LIKELY : TW_CLAIM_NONE;
}

static const struct tw_setting settings[] = {
    {TW_DEFMT_COUNTER_SETTING, "PATTERN", "defmt: plot each bracketed number of a regular expression"},
    {RATE_SETTING, "HZ", "defmt: the rate of timestamps that state no unit"},
    {WAKE_SETTING, "TEXT", "defmt: send this to a target that waits for the host"},
    {0},
};

const struct tw_format tw_defmt_format = {
    .name = "defmt", .recognise = recognise, .open = open_decoder, .claim = claim, .settings = settings};
