/* Finds the frames in the stream, and turns them into runs, gaps and totals. */
#include "decode/native/native.h"

#include <inttypes.h>
#include <string.h>

#include "decode/native/continuity.h"
#include "decode/native/merge.h"
#include "decode/native/part_settings.h"
#include "decode/native/remote.h"
#include "decode/native/wishes.h"
#include "decode/timeline.h"
#include "symbols/code.h"

/* Console text on the same line would otherwise be told of between every two frames. */
#define MAX_SKIP_NOTICES 5

/* No clock that is any use for tracing stands still for this many events. */
#define STOPPED_CLOCK_EVENTS 200

#define MAX_LANES 16
#define MOST_LAG_MS 250 /* a quiet lane's heartbeats come sooner */
#define TIMING_TICKS (200 / TW_DECODER_TICK_MS)

struct lane {
    struct tw_native_continuity continuity;
    uint8_t last_crc[TW_WIRE_CRC_SIZE];
};

struct native {
    struct tw_decoder decoder;
    struct tw_sink *sink;
    const char *format;
    char *source, *elf_path;
    const char *const *settings;
    const struct tw_model_options *models;
    struct tw_native_remote *remote;
    bool is_leaving;
    struct tw_decoder_setup timing; /* its sink and options */
    struct tw_run clock;            /* the run's rate and first tick */
    unsigned ticks;
    struct tw_sites *sites;   /* NULL without an ELF */
    struct tw_error no_sites; /* why an ELF gave none, for when a live link proves to have this format */

    /* What has come since the last zero. Its size counts on past the buffer. */
    uint8_t pending[TW_NATIVE_MAX_FRAME];
    uint64_t pending_size;
    uint64_t offset;                  /* of the next input byte */
    uint64_t skipped, skipped_offset; /* bytes that were no frame, since the last that was */
    unsigned skip_notices;

    struct tw_native_merge *merge; /* NULL before the first frame */
    struct tw_native_run *run;     /* NULL until the merge has passed something on */
    uint32_t first_header[TW_FIELD_COUNT];
    tw_id run_id;
    uint64_t run_offset, stretch_offset;
    uint64_t events_at_last_tick; /* the tally when time last moved */
    bool told_of_clock;
    struct tw_tally tally;
    struct lane lanes[MAX_LANES];

    struct tw_native_frame frame;
};

__attribute__((format(printf, 4, 5))) static void tell(struct native *native, enum tw_level level,
                                                       uint64_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    native->sink->notice(native->sink, &(struct tw_notice){native->run_id, level, offset, text});
}

static void report_tally(struct native *native, uint64_t offset)
{
    if (native->run != NULL) {
        uint64_t most_lag = (uint64_t)native->first_header[TW_FIELD_CLOCK_HZ] * MOST_LAG_MS / 1000;
        native->tally.ragged_ticks = tw_native_merge_lag(native->merge, native->tally.last_tick, most_lag);
        native->tally.bytes = offset - native->run_offset;
        native->sink->tally(native->sink, native->run_id, &native->tally);
    }
}

/* The target may have been flashed with a new build of the same file, so read it again before refusing. */
static bool match_elf(struct native *native, uint32_t firmware, uint64_t offset, struct tw_error *err)
{
    if (native->no_sites.status != TW_OK) {
        return tw_fail(err, native->no_sites.status, "%s", native->no_sites.text);
    }
    if (native->sites == NULL || tw_sites_firmware_id(native->sites) == firmware) {
        return true;
    }
    struct tw_sites *again = tw_sites_load(native->elf_path, &(struct tw_error){0});
    if (again != NULL) {
        tw_sites_free(native->sites);
        native->sites = again;
    }
    return tw_sites_firmware_id(native->sites) == firmware ||
           tw_fail(err, TW_ERR_MISMATCH,
                   "%s: byte %" PRIu64
                   ": the target runs firmware %07x, but %s is firmware %07x; give the ELF "
                   "that was flashed, or flash this one",
                   native->source, offset, firmware, native->elf_path, tw_sites_firmware_id(native->sites));
}

static struct tw_native_run *begin_run(void *context, const struct tw_native_stretch *first)
{
    struct native *native = context;
    bool is_first = native->run_id == 0;
    g_autofree char *elf_name = native->sites != NULL ? g_path_get_basename(native->elf_path) : NULL;
    g_autofree char *firmware =
        g_strdup_printf("%s (%07x)", elf_name != NULL ? elf_name : "no ELF", first->field[TW_FIELD_FIRMWARE]);
    struct tw_run run = {native->source, native->format, firmware, first->field[TW_FIELD_CLOCK_HZ],
                         first->start};
    native->run_id = native->sink->run(native->sink, &run);
    native->clock = (struct tw_run){.ticks_per_second = run.ticks_per_second, .first_tick = run.first_tick};
    const struct tw_native_scene scene = {
        .run_id = native->run_id,
        .sink = native->sink,
        .sites = native->sites,
        .elf_path = native->elf_path,
        .settings = native->settings,
        .models = native->models,
        .remote = native->remote,
        .ticks_per_second = run.ticks_per_second,
        .core_count = tw_native_flag(first->field, TW_FLAG_LAST_CORE_SHIFT) + 1,
    };
    native->run = tw_native_run_new(&scene, tw_native_flag(first->field, TW_FLAG_LAST_LANE_SHIFT) + 1);
    native->events_at_last_tick = 0;
    native->tally = (struct tw_tally){.last_tick = first->start};

    if (!is_first) {
        tell(native, TW_LEVEL_INFO, native->run_offset, "the target restarted; a new run begins");
    } else if (native->sites == NULL) {
        tell(native, TW_LEVEL_WARN, first->offset,
             "without --elf, sites have only numbers, and arguments and counters are raw words");
    }
    return native->run;
}

static void tell_of_skipped(struct native *native)
{
    if (native->skipped > 0 && native->skip_notices++ < MAX_SKIP_NOTICES) {
        tell(native, TW_LEVEL_INFO, native->skipped_offset,
             "skipped %" PRIu64 " bytes that are no whole frame%s", native->skipped,
             native->skip_notices == MAX_SKIP_NOTICES ? "; more will not be reported" : "");
    }
    native->skipped = 0;
}

static void doubt_clock(struct native *native, const struct tw_native_stretch *stretch)
{
    const char *doubt = NULL;
    if (stretch->gap.cause == TW_GAP_CLOCK) {
        doubt =
            "the target lost count of its clock's wraps: either tw_tick() was not called for a whole one, "
            "or the clock does not run through all of TW_CLOCK_BITS in the direction configured, and then "
            "durations are wrong";
    } else if (native->tally.events - native->events_at_last_tick >= STOPPED_CLOCK_EVENTS) {
        doubt = "the target's clock stands still, so durations are 0; start it before tw_init()";
    }
    if (doubt != NULL && !native->told_of_clock) {
        native->told_of_clock = true;
        tell(native, TW_LEVEL_WARN, stretch->offset, "%s", doubt);
    }
}

static void count_stretch(void *context, const struct tw_native_stretch *stretch)
{
    struct native *native = context;
    native->stretch_offset = stretch->offset;
    native->tally.events += stretch->event_count;
    native->tally.lost += stretch->gap.lost;
    if (MIN(native->tally.last_tick, stretch->start) < stretch->end) { /* a lane may be behind the others */
        native->tally.last_tick = MAX(native->tally.last_tick, stretch->end);
        native->events_at_last_tick = native->tally.events;
    }
    doubt_clock(native, stretch);
}

static bool check_merge(struct native *native, bool ok, struct tw_error *err)
{
    return ok || tw_fail(err, TW_ERR_MISMATCH,
                         "%s: byte %" PRIu64 ": a record fits no site of %s; give the ELF that was flashed",
                         native->source, native->stretch_offset,
                         native->elf_path != NULL ? native->elf_path : "any ELF");
}

static bool flush_lanes(struct native *native, bool is_whole, struct tw_error *err)
{
    return native->merge == NULL || check_merge(native, tw_native_merge_flush(native->merge, is_whole), err);
}

static bool end_run(struct native *native, uint64_t offset, struct tw_error *err)
{
    bool ok = flush_lanes(native, false, err);
    if (native->run != NULL) {
        tw_native_run_stop(native->run);
        tw_timeline_keep_up(&native->timing, native->run_id, true);
    }
    report_tally(native, offset);
    if (native->merge != NULL) {
        native->run_offset = offset;
        tw_native_remote_restart(native->remote);
    }
    g_clear_pointer(&native->merge, tw_native_merge_free);
    g_clear_pointer(&native->run, tw_native_run_free);
    return ok;
}

static const char *stopped_clock_of(const struct tw_sites *sites)
{
    uint64_t address, size;
    return sites == NULL ? "its default one, the DWT cycle counter, SysTick or mcycle, does not count"
           : tw_code_is_riscv(tw_sites_code(sites)) ? "mcycle does not count (see mcountinhibit)"
           : tw_code_symbol(tw_sites_code(sites), "tw__systick_now", &address, &size)
               ? "this chip has no SysTick"
               : "this chip's DWT cycle counter does not count (QEMU's does not)";
}

/* The frame is the first of a run, in whichever lane. */
static bool start_run(struct native *native, uint32_t lane_count, uint64_t offset, struct tw_error *err)
{
    if (!end_run(native, offset, err)) {
        return false;
    }
    if (native->frame.field[TW_FIELD_CLOCK_HZ] == 0) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: the target has no working clock: either clock_hz is 0, or %s; then set "
                       "TW_CLOCK_ADDRESS to a timer",
                       native->source, stopped_clock_of(native->sites));
    }
    memcpy(native->first_header, native->frame.field, sizeof native->first_header);
    native->merge =
        tw_native_merge_new(lane_count, &(struct tw_native_merge_output){native, begin_run, count_stretch});
    return match_elf(native, native->frame.field[TW_FIELD_FIRMWARE], offset, err);
}

/* A relay that sends a frame twice must not look like a reset. Frame 0 again is one. */
static bool is_repeat(struct lane *lane, const struct tw_native_frame *frame, const uint8_t *crc)
{
    uint32_t sequence = frame->field[TW_FIELD_SEQUENCE];
    return sequence != 0 && sequence + 1 == lane->continuity.expected[TW_FIELD_SEQUENCE] &&
           memcmp(crc, lane->last_crc, TW_WIRE_CRC_SIZE) == 0;
}

static bool is_of_another_build(const struct native *native, const uint32_t *field)
{
    const uint32_t shape = 3u << TW_FLAG_LAST_LANE_SHIFT | 3u << TW_FLAG_LAST_CORE_SHIFT;
    const uint32_t *first = native->first_header;
    return native->merge == NULL || field[TW_FIELD_FIRMWARE] != first[TW_FIELD_FIRMWARE] ||
           field[TW_FIELD_CLOCK_HZ] != first[TW_FIELD_CLOCK_HZ] ||
           ((field[TW_FIELD_FLAGS] ^ first[TW_FIELD_FLAGS]) & shape) != 0;
}

static bool take_frame(struct native *native, const uint8_t *crc, uint64_t offset, struct tw_error *err)
{
    struct tw_native_frame *frame = &native->frame;
    uint32_t per_core = tw_native_flag(frame->field, TW_FLAG_LAST_LANE_SHIFT) + 1;
    uint32_t number = tw_native_flag(frame->field, TW_FLAG_CORE_SHIFT) * per_core +
                      tw_native_flag(frame->field, TW_FLAG_LANE_SHIFT);
    bool is_new = is_of_another_build(native, frame->field);
    struct lane lane = is_new ? (struct lane){0} : native->lanes[number];
    if (is_repeat(&lane, frame, crc)) {
        return true;
    }
    bool was_heard = lane.continuity.expected[TW_FIELD_VERSION] != 0;
    struct tw_native_step step = tw_native_follow(&lane.continuity, frame);
    if (is_new || (step.new_run && was_heard)) {
        memset(native->lanes, 0, sizeof native->lanes);
        if (!start_run(native, per_core * (tw_native_flag(frame->field, TW_FLAG_LAST_CORE_SHIFT) + 1), offset,
                       err)) {
            return false;
        }
    }
    memcpy(lane.last_crc, crc, TW_WIRE_CRC_SIZE);
    native->lanes[number] = lane;

    struct tw_native_stretch stretch = {
        .lane = number,
        .start = frame->start,
        .end = frame->end,
        .offset = offset,
        .records = frame->records,
        .record_count = frame->record_count,
        .event_count = frame->event_count,
        .has_gap = step.has_gap,
        .gap = step.gap,
    };
    memcpy(stretch.field, frame->field, sizeof stretch.field);
    stretch.gap.offset = offset;
    if (step.has_gap && step.gap.cause == TW_GAP_LINK && native->skipped > 0) {
        stretch.gap.offset = native->skipped_offset;
        native->skipped = 0;
    }
    bool ok = check_merge(native, tw_native_merge_add(native->merge, &stretch), err);
    tell_of_skipped(native);
    return ok;
}

/* How many frames the target has sent beyond the last that was seen of each lane. */
static int32_t frames_unseen(const struct native *native, const uint32_t *status)
{
    uint32_t unseen = status[TW_STATUS_FRAMES];
    for (size_t i = 0; i < MAX_LANES; i++) {
        unseen -= native->lanes[i].continuity.expected[TW_FIELD_SEQUENCE];
    }
    return (int32_t)unseen;
}

static bool is_timed(const struct native *native)
{
    return native->run != NULL && native->lanes[0].continuity.expected[TW_FIELD_VERSION] != 0 &&
           tw_timeline_has_company(&native->timing);
}

static bool hear_status(struct native *native, const uint32_t *status, uint64_t offset, struct tw_error *err)
{
    int64_t sent_ns = 0;
    bool ok = tw_native_remote_status(native->remote, status, offset, &sent_ns, err);
    if (sent_ns != 0 && is_timed(native)) {
        uint64_t tick = tw_native_status_time(&native->lanes[0].continuity, status);
        tw_timeline_adopt(&native->timing, native->run_id, &native->clock, tick);
        tw_timeline_round_trip(&native->timing, native->run_id, tick, sent_ns, true);
    }
    return ok;
}

/* A target that restarts into a stop sends no frame that could tell of it. */
static bool take_status(struct native *native, uint64_t offset, struct tw_error *err)
{
    const uint32_t *status = native->frame.field;
    uint32_t firmware = status[TW_STATUS_FIRMWARE] & ~TW_STATUS_MARK;
    int32_t unseen = frames_unseen(native, status);
    bool has_restarted = firmware != native->first_header[TW_FIELD_FIRMWARE] || unseen < 0;
    if (native->merge != NULL && has_restarted && !end_run(native, offset, err)) {
        return false;
    }
    bool is_drained = (status[TW_STATUS_STATE] & TW_STATE_DRAINED) != 0;
    return match_elf(native, firmware, offset, err) && hear_status(native, status, offset, err) &&
           (!is_drained || flush_lanes(native, unseen == 0, err));
}

/* The pending bytes end here, at a zero or where the input breaks off. */
static bool end_pending(struct native *native, struct tw_error *err)
{
    uint64_t size = native->pending_size;
    uint64_t offset = native->offset - size;
    native->pending_size = 0;

    if (tw_native_frame_intact(native->pending, size)) {
        bool readable = tw_native_frame_read(&native->frame, native->pending, size);
        uint32_t version = native->frame.field[TW_FIELD_VERSION];
        if (version > TW_WIRE_VERSION && version < TW_COMMAND_STATUS) { /* a line may echo our commands */
            return tw_fail(err, TW_ERR_UNSUPPORTED,
                           "%s: byte %" PRIu64 ": wire version %u, but this build reads up to %u; update the "
                           "host tools",
                           native->source, offset, version, TW_WIRE_VERSION);
        }
        if (readable) {
            return native->frame.is_status
                       ? take_status(native, offset, err)
                       : take_frame(native, native->pending + size - TW_WIRE_CRC_SIZE, offset, err);
        }
    }
    if (native->skipped == 0) {
        native->skipped_offset = offset;
    }
    native->skipped += size;
    return true;
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct native *native = (struct native *)decoder;
    bool ok = true;
    while (ok && size > 0) {
        size_t length = strnlen((const char *)bytes, size);
        if (native->pending_size + length <= sizeof native->pending) {
            memcpy(native->pending + native->pending_size, bytes, length);
        }
        native->pending_size += length;
        native->offset += length;
        if (length < size) {
            ok = end_pending(native, err);
            native->offset++;
            length++;
        }
        bytes += length;
        size -= length;
    }
    report_tally(native, native->offset);
    return ok;
}

/* Every frame opens with a zero and is checked, so a dropped link needs no more than its missing frames. */
static void disconnect(struct tw_decoder *decoder)
{
    tw_native_remote_disconnect(((struct native *)decoder)->remote);
}

static bool tick(struct tw_decoder *decoder, struct tw_error *err)
{
    (void)err;
    struct native *native = (struct native *)decoder;
    if (native->run != NULL) {
        tw_native_run_tick(native->run, false);
    }
    tw_native_remote_tick(native->remote);
    if (is_timed(native) && ++native->ticks % TIMING_TICKS == 1) {
        tw_native_remote_ask_time(native->remote);
        tw_timeline_keep_up(&native->timing, native->run_id, false);
    }
    return true;
}

static bool leave(struct tw_decoder *decoder)
{
    struct native *native = (struct native *)decoder;
    if (native->run != NULL && !native->is_leaving) {
        tw_native_run_tick(native->run, true);
    }
    native->is_leaving = true;
    return tw_native_remote_leave(native->remote);
}

static bool set(struct tw_decoder *decoder, const char *name, const char *value, struct tw_error *err)
{
    return tw_native_remote_set(((struct native *)decoder)->remote, name, value, err);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct native *native = (struct native *)decoder;
    if (!end_pending(native, err) || !end_run(native, native->offset, err)) {
        return false;
    }
    if (native->no_sites.status != TW_OK) {
        return match_elf(native, 0, native->offset, err);
    }
    if (native->run_id == 0 && !tw_native_remote_is_heard(native->remote) && native->offset > 0) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: none of its %" PRIu64 " bytes form a Tracewire frame; check the baud rate, and "
                       "that nothing on the way changes bytes such as line ends",
                       native->source, native->offset);
    }
    tell_of_skipped(native);
    return true;
}

static void free_native(struct tw_decoder *decoder)
{
    struct native *native = (struct native *)decoder;
    g_clear_pointer(&native->merge, tw_native_merge_free);
    g_clear_pointer(&native->run, tw_native_run_free);
    g_clear_pointer(&native->remote, tw_native_remote_free);
    g_clear_pointer(&native->sites, tw_sites_free);
    g_free(native->source);
    g_free(native->elf_path);
    g_free(native);
}

struct tw_decoder *tw_native_open_as(const char *format, const struct tw_decoder_setup *setup,
                                     struct tw_error *err)
{
    struct tw_sites *sites = NULL;
    struct tw_error no_sites = {0};
    if (setup->elf_path != NULL && (sites = tw_sites_load(setup->elf_path, &no_sites)) == NULL &&
        (setup->peer == NULL || no_sites.status != TW_ERR_MISMATCH)) {
        tw_fail(err, no_sites.status, "%s", no_sites.text);
        return NULL;
    }
    struct native *native = g_new0(struct native, 1);
    native->decoder = (struct tw_decoder){.feed = feed,
                                          .disconnect = disconnect,
                                          .finish = finish,
                                          .free = free_native,
                                          .tick = tick,
                                          .leave = leave,
                                          .set = set};
    native->format = format;
    native->settings = setup->options.settings;
    native->models = setup->options.models;
    native->sink = setup->sink;
    native->timing = (struct tw_decoder_setup){.sink = setup->sink, .options = setup->options};
    native->source = g_strdup(setup->source);
    native->elf_path = g_strdup(setup->elf_path);
    native->sites = sites;
    native->no_sites = no_sites;
    native->remote = tw_native_remote_new(setup, &native->sites, &native->run_id, err);
    if (native->remote == NULL) {
        free_native(&native->decoder);
        return NULL;
    }
    return &native->decoder;
}

static struct tw_decoder *open_native(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    return tw_native_open_as(tw_native_format.name, setup, err);
}

static const struct tw_setting settings[] = {TW_NATIVE_WISH_SETTINGS, TW_NATIVE_PART_SETTINGS, {NULL}};

const struct tw_format tw_native_format = {
    .name = "tracewire", .recognise = tw_native_has_frame, .open = open_native, .settings = settings};
