/* One stretch of recording: when to pass over the blocks, and what the service itself records. */
#include <time.h>

#include "internal.h"

#define PASS_MS 10
#define SAMPLED_PASS_MS 4
#define SURVEY_MS 100

static struct {
    bool is_box;
    bool has_begun; /* the service's own part */
    bool is_shut, is_in_pass, has_last_pass;
    bool told_of_definitions;
    uint32_t sample_hz;
    uint64_t ticks_per_second;
    uint64_t passed_at, surveyed_at, cpu_ns;
} recording;

static uint64_t process_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000u + (uint64_t)used.tv_nsec;
}

void tw__recording_begin(int fd, bool is_socket, uint32_t sample_hz)
{
    memset(&recording, 0, sizeof recording);
    recording.is_box = fd == TW__TO_BLACK_BOX;
    recording.sample_hz = sample_hz;
    recording.ticks_per_second = tw__clock_rate();
    const struct tw_lx_moment start = tw__clock_moment(recording.ticks_per_second);
    if (recording.is_box) {
        struct tw_lx_box *box = tw__pool_box();
        if (box->start.ticks_per_second == 0) {
            box->start = start;
        } else {
            tw__write(TW_LX_WORD(0, TW_LX_PAUSE), NULL, 0);
        }
        box->has_ended = 0;
    } else {
        tw__drain_reset();
        tw__outbox_open(fd, is_socket);
        if (!is_socket) {
            tw__outbox_put(TW_LX_HELLO, &tw__hello, sizeof tw__hello);
        }
        tw__drain_mark(TW_LX_START, start);
        tw__outbox_send();
    }
    recording.surveyed_at = start.clock.ns;
    recording.cpu_ns = process_cpu_ns();
    tw__filter_open(true);
}

void tw__recording_shut(void)
{
    tw__filter_open(false);
    recording.is_shut = true;
}

static void survey(struct tw_lx_clock now)
{
    static struct tw__site cpu_use = {.kind = TW_LX_COUNTER, .name = "CPU use (% of a core)"};
    uint64_t cpu_ns = process_cpu_ns();
    struct tw__value percent = tw__value_FLOAT(100.0f * (float)(cpu_ns - recording.cpu_ns) /
                                               (float)(now.ns - recording.surveyed_at));
    tw__record(&cpu_use, &percent, 1);
    recording.cpu_ns = cpu_ns;
    recording.surveyed_at = now.ns;

    tw__threads_scan();
    if (tw__definitions_are_full() && !recording.told_of_definitions) {
        recording.told_of_definitions = true;
        tw__notice(
            "the service has no room for more sites or stack frames (%u of each, %u MiB of text), so new "
            "ones are dropped; names that vary belong in TW_ZONE_NAMED or tw_zone_begin_named",
            TW_LX_MAX_ID, TW_LX_DEFINITIONS_SIZE >> 20);
    }
}

static void begin_pass(void)
{
    if (!recording.has_begun) {
        recording.has_begun = true;
        tw__threads_begin(recording.sample_hz, recording.ticks_per_second);
        if (!tw__clock_is_trusted()) {
            tw__notice(
                "the kernel does not trust this machine's TSC, so times may be wrong, above all between "
                "threads");
        }
    }
    struct tw_lx_moment now = tw__clock_moment(recording.ticks_per_second);
    if (recording.is_shut || now.clock.ns - recording.surveyed_at >= SURVEY_MS * TW__MS) {
        survey(now.clock);
    }
    tw__threads_read_samples(recording.is_shut);
    tw__lanes_reap();
    recording.passed_at = now.clock.ns;
    recording.has_last_pass = recording.is_shut;
    if (recording.is_box) {
        tw__frames_define();
    } else {
        tw__drain_begin(now, recording.is_shut);
        recording.is_in_pass = true;
    }
}

static int period_ms(void)
{
    return tw__threads_are_sampled() ? SAMPLED_PASS_MS : recording.is_box ? SURVEY_MS : PASS_MS;
}

int tw__recording_pause_ms(void)
{
    if (recording.is_in_pass || recording.has_last_pass) {
        return !recording.is_box && tw__outbox_is_blocked() ? SURVEY_MS : 0;
    }
    uint64_t since_ms = (tw__now_ns() - recording.passed_at) / TW__MS;
    return recording.is_shut || since_ms >= (uint64_t)period_ms() ? 0 : period_ms() - (int)since_ms;
}

enum tw__progress tw__recording_work(bool has_rung)
{
    if (!recording.is_in_pass && !recording.has_last_pass && (has_rung || tw__recording_pause_ms() == 0)) {
        begin_pass();
    }
    if (recording.is_box) {
        return recording.has_last_pass ? TW__FINISHED : TW__GOING;
    }
    if (recording.is_in_pass && tw__drain_go_on()) {
        recording.is_in_pass = false;
    }
    if (!tw__outbox_send()) {
        return TW__BROKEN;
    }
    return recording.has_last_pass && !recording.is_in_pass && !tw__outbox_is_blocked() ? TW__FINISHED
                                                                                        : TW__GOING;
}

void tw__recording_end(void)
{
    tw__filter_open(false);
    tw__filter_override(0, 0);
    tw__threads_end();
    if (recording.is_box) {
        tw__pool_box()->has_ended = 1;
    }
}
