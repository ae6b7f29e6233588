/* Finds the frames in the stream, and turns them into runs, gaps and totals. */
#include "decode/native/native.h"

#include <inttypes.h>
#include <string.h>

#include "decode/native/continuity.h"
#include "decode/native/run.h"

/* Console text on the same line would otherwise be told of between every two frames. */
#define MAX_SKIP_NOTICES 5

/* No clock that is any use for tracing stands still for this many events. */
#define STOPPED_CLOCK_EVENTS 200

struct native {
    struct tw_decoder decoder;
    struct tw_sink *sink;
    char *source, *elf_path;
    struct tw_sites *sites; /* NULL without an ELF */

    /* What has come since the last zero. Its size counts on past the buffer. */
    uint8_t pending[TW_NATIVE_MAX_FRAME];
    uint64_t pending_size;
    uint64_t offset;                  /* of the next input byte */
    uint64_t skipped, skipped_offset; /* bytes that were no frame, since the last that was */
    unsigned skip_notices;

    struct tw_native_run *run; /* NULL before the first frame */
    tw_id run_id;
    uint64_t run_offset;
    uint64_t events_at_last_tick; /* the tally when time last moved */
    bool told_of_clock;
    struct tw_tally tally;
    struct tw_native_continuity continuity;
    uint8_t last_crc[TW_WIRE_CRC_SIZE];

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
        native->tally.bytes = offset - native->run_offset;
        native->sink->tally(native->sink, native->run_id, &native->tally);
    }
}

/* The target may have been flashed with a new build of the same file, so read it again before refusing. */
static bool match_elf(struct native *native, uint64_t offset, struct tw_error *err)
{
    uint32_t firmware = native->frame.field[TW_FIELD_FIRMWARE];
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

static bool start_run(struct native *native, uint64_t offset, struct tw_error *err)
{
    const struct tw_native_frame *frame = &native->frame;
    bool first = native->run == NULL;
    report_tally(native, offset);
    g_clear_pointer(&native->run, tw_native_run_free);
    if (frame->field[TW_FIELD_CLOCK_HZ] == 0) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: the target has no working clock: either clock_hz is 0, or this chip's DWT cycle "
                       "counter does not count (QEMU's does not); then set TW_CLOCK_ADDRESS to a timer",
                       native->source);
    }
    if (!match_elf(native, offset, err)) {
        return false;
    }

    g_autofree char *elf_name = native->sites != NULL ? g_path_get_basename(native->elf_path) : NULL;
    g_autofree char *firmware =
        g_strdup_printf("%s (%07x)", elf_name != NULL ? elf_name : "no ELF", frame->field[TW_FIELD_FIRMWARE]);
    struct tw_run run = {native->source, tw_native_format.name, firmware, frame->field[TW_FIELD_CLOCK_HZ],
                         frame->start};
    native->run_id = native->sink->run(native->sink, &run);
    native->run = tw_native_run_new(native->sink, native->run_id, native->sites);
    native->run_offset = first ? 0 : offset;
    native->events_at_last_tick = 0;
    native->tally = (struct tw_tally){.last_tick = frame->start};

    if (!first) {
        tell(native, TW_LEVEL_INFO, offset, "the target restarted; a new run begins");
    } else if (native->sites == NULL) {
        tell(native, TW_LEVEL_WARN, offset,
             "without --elf, sites have only numbers, and arguments and counters are raw words");
    }
    return true;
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

static void doubt_clock(struct native *native, const struct tw_native_step *step, uint64_t offset)
{
    const char *doubt = NULL;
    if (step->has_gap && step->gap.cause == TW_GAP_CLOCK) {
        doubt =
            "the target lost count of its clock's wraps: either tw_tick() was not called for a whole one, "
            "or the clock does not run through all of TW_CLOCK_BITS in the direction configured, and then "
            "durations are wrong";
    } else if (native->tally.events - native->events_at_last_tick >= STOPPED_CLOCK_EVENTS) {
        doubt = "the target's clock stands still, so durations are 0; start it before tw_init()";
    }
    if (doubt != NULL && !native->told_of_clock) {
        native->told_of_clock = true;
        tell(native, TW_LEVEL_WARN, offset, "%s", doubt);
    }
}

static bool take_frame(struct native *native, uint64_t offset, struct tw_error *err)
{
    const struct tw_native_frame *frame = &native->frame;
    uint32_t lane = frame->field[TW_FIELD_FLAGS] >> TW_FLAG_LANE_SHIFT;
    if (lane != 0) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: byte %" PRIu64 ": a frame of lane %u, but this build reads one lane; update the "
                       "host tools",
                       native->source, offset, lane);
    }

    struct tw_native_step step = tw_native_follow(&native->continuity, &native->frame);
    if (step.new_run && !start_run(native, offset, err)) {
        return false;
    }
    if (step.has_gap) {
        step.gap.run = native->run_id;
        step.gap.offset = offset;
        if (step.gap.cause == TW_GAP_LINK && native->skipped > 0) {
            step.gap.offset = native->skipped_offset;
            native->skipped = 0;
        }
        tw_native_run_gap(native->run, &step.gap);
    }
    tell_of_skipped(native);
    if (!tw_native_run_frame(native->run, frame, offset)) {
        return tw_fail(err, TW_ERR_MISMATCH,
                       "%s: byte %" PRIu64 ": a record fits no site of %s; give the ELF that was flashed",
                       native->source, offset, native->elf_path != NULL ? native->elf_path : "any ELF");
    }

    native->tally.events += frame->event_count;
    if (native->tally.last_tick != frame->end) {
        native->tally.last_tick = frame->end;
        native->events_at_last_tick = native->tally.events;
    }
    native->tally.lost += step.gap.lost;
    doubt_clock(native, &step, offset);
    return true;
}

/* A relay that sends a frame twice must not look like a reset. Frame 0 again is one. */
static bool is_repeat(struct native *native, const uint8_t *crc)
{
    uint32_t sequence = native->frame.field[TW_FIELD_SEQUENCE];
    bool repeat = sequence != 0 && sequence + 1 == native->continuity.expected[TW_FIELD_SEQUENCE] &&
                  memcmp(crc, native->last_crc, TW_WIRE_CRC_SIZE) == 0;
    memcpy(native->last_crc, crc, TW_WIRE_CRC_SIZE);
    return repeat;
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
        if (version > TW_WIRE_VERSION) {
            return tw_fail(err, TW_ERR_UNSUPPORTED,
                           "%s: byte %" PRIu64 ": wire version %u, but this build reads up to %u; update the "
                           "host tools",
                           native->source, offset, version, TW_WIRE_VERSION);
        }
        if (readable && !is_repeat(native, native->pending + size - TW_WIRE_CRC_SIZE)) {
            return take_frame(native, offset, err);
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
    (void)decoder;
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct native *native = (struct native *)decoder;
    if (!end_pending(native, err)) {
        return false;
    }
    if (native->run == NULL && native->offset > 0) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: none of its %" PRIu64 " bytes form a Tracewire frame; check the baud rate, and "
                       "that nothing on the way changes bytes such as line ends",
                       native->source, native->offset);
    }
    tell_of_skipped(native);
    report_tally(native, native->offset);
    return true;
}

static void free_native(struct tw_decoder *decoder)
{
    struct native *native = (struct native *)decoder;
    g_clear_pointer(&native->run, tw_native_run_free);
    g_clear_pointer(&native->sites, tw_sites_free);
    g_free(native->source);
    g_free(native->elf_path);
    g_free(native);
}

static struct tw_decoder *open_native(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    struct tw_sites *sites = NULL;
    if (setup->elf_path != NULL && (sites = tw_sites_load(setup->elf_path, err)) == NULL) {
        return NULL;
    }
    struct native *native = g_new0(struct native, 1);
    native->decoder =
        (struct tw_decoder){.feed = feed, .disconnect = disconnect, .finish = finish, .free = free_native};
    native->sink = setup->sink;
    native->source = g_strdup(setup->source);
    native->elf_path = g_strdup(setup->elf_path);
    native->sites = sites;
    return &native->decoder;
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen((const char *)bytes + at, size - at);
        if (tw_native_frame_intact(bytes + at, length)) {
            return true;
        }
    }
    return false;
}

const struct tw_format tw_native_format = {.name = "tracewire", .recognise = recognise, .open = open_native};
