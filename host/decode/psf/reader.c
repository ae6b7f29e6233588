#include "decode/psf/reader.h"

#include <inttypes.h>

#include "decode/psf/jump.h"

#define HEAD_SIZE 8
#define CORE_SHIFT 12
#define MAX_FILLER_CHECKED 1024
#define ESCAPE 0x1b

/* So many likely events in a row show where events begin. Between them, a few may have been dropped. */
#define CHAIN_LENGTH 4
#define MAX_STEP_IN_CHAIN 1024

enum verdict {
    NO,
    YES,
    UNDECIDED, /* more bytes will tell */
};

struct span {
    const uint8_t *at, *end;
    enum tw_psf_supply supply;
};

struct head {
    unsigned code, word_count, core;
    uint16_t counter;
    uint32_t stamp;
    size_t size; /* of the event */
};

static inline size_t left_in(const struct span *in, const uint8_t *at)
{
    return (size_t)(in->end - at);
}

static inline uint16_t counter_mask(const struct tw_psf_reader *reader)
{
    return reader->header.core_count > 1 ? (1u << CORE_SHIFT) - 1 : UINT16_MAX;
}

static inline struct head head_at(const struct tw_psf_reader *reader, const uint8_t *at)
{
    const struct tw_psf_header *header = &reader->header;
    unsigned id = tw_psf_u16(header, at);
    uint16_t counter = tw_psf_u16(header, at + 2);
    return (struct head){
        .code = id % TW_PSF_CODE_COUNT,
        .word_count = id / TW_PSF_CODE_COUNT,
        .core = header->core_count > 1 ? counter >> CORE_SHIFT : 0,
        .counter = counter & counter_mask(reader),
        .stamp = tw_psf_u32(header, at + 4),
        .size = HEAD_SIZE + (size_t)(id / TW_PSF_CODE_COUNT) * header->word_size,
    };
}

static inline uint16_t step_of(const struct tw_psf_reader *reader, uint16_t from, uint16_t to)
{
    return (uint16_t)(to - from) & counter_mask(reader);
}

/* Whether it has its core's next counter, once `before` has been taken. */
static inline bool is_next(const struct tw_psf_reader *reader, const struct head *before,
                           const struct head *head)
{
    const struct tw_psf_counter *core = &reader->cores[head->core];
    if (before != NULL && before->core == head->core) {
        return step_of(reader, before->counter, head->counter) == 1;
    }
    return core->is_known && step_of(reader, core->last, head->counter) == 1;
}

/* ---- Time ---- */

static inline uint64_t ticks_between(const struct tw_psf_reader *reader, uint64_t from, uint64_t to)
{
    return to >= from ? to - from : to + reader->wrap - from;
}

static inline uint64_t phase_of(const struct tw_psf_reader *reader, uint32_t stamp)
{
    return tw_psf_phase(&reader->header, reader->wrap, stamp);
}

static inline int64_t signed_ticks(const struct tw_psf_reader *reader, uint64_t from, uint64_t to)
{
    uint64_t ticks = ticks_between(reader, from, to);
    return reader->wrap - ticks <= reader->most_back ? (int64_t)(ticks - reader->wrap) : (int64_t)ticks;
}

uint64_t tw_psf_reader_until(const struct tw_psf_reader *reader, uint32_t stamp)
{
    return (uint64_t)MAX(signed_ticks(reader, reader->phase, phase_of(reader, stamp)), 0);
}

/* A timestamp that would add a whole wrap is taken for damaged if its neighbours are less than `near` apart.
 */
static inline bool is_astray(const struct tw_psf_reader *reader, const struct head *head,
                             const struct head *next, uint64_t near)
{
    uint64_t own = phase_of(reader, head->stamp);
    uint64_t later = phase_of(reader, next->stamp);
    int64_t around = signed_ticks(reader, reader->phase, later);
    return reader->has_time &&
           signed_ticks(reader, reader->phase, own) + signed_ticks(reader, own, later) > around &&
           around < (int64_t)near;
}

/* ---- Where events begin and end ---- */

static enum verdict at_the_end(const struct span *in, const uint8_t *at)
{
    return in->supply == TW_PSF_ENDED || (in->supply == TW_PSF_PAUSED && at == in->end) ? YES : UNDECIDED;
}

/* Whether events begin at `at`, whatever the first one's counter. At least `least` must be there;
 * if that is several, the first two must have lost none between them. */
static enum verdict begins_chain(const struct tw_psf_reader *reader, const struct span *in, const uint8_t *at,
                                 unsigned least)
{
    struct tw_psf_counter cores[TW_PSF_MAX_CORES];
    uint32_t seen = 0;
    for (unsigned count = 0; count < CHAIN_LENGTH; count++) {
        if (left_in(in, at) < HEAD_SIZE) {
            enum verdict verdict = at_the_end(in, at);
            return verdict == YES && count < least ? (in->supply == TW_PSF_ENDED ? NO : UNDECIDED) : verdict;
        }
        if (tw_psf_is_magic(at)) {
            return count >= least ? YES : NO;
        }
        struct head head = head_at(reader, at);
        if (head.core >= reader->header.core_count) {
            return NO;
        }
        bool follows = (seen >> head.core & 1) != 0;
        uint16_t step = follows ? step_of(reader, cores[head.core].last, head.counter) : 0;
        if ((follows && (step == 0 || step > (least > 1 && count == 1 ? 1 : MAX_STEP_IN_CHAIN))) ||
            (step != 1 && !tw_psf_run_expects(reader->run, head.code, head.word_count))) {
            /* A first event whose code is not known is vouched for by its successor's counter. */
            if (count > 0 || left_in(in, at) < head.size + HEAD_SIZE) {
                return count == 0 && in->supply != TW_PSF_ENDED ? UNDECIDED : NO;
            }
            struct head next = head_at(reader, at + head.size);
            if (least > 1 || next.core != head.core || step_of(reader, head.counter, next.counter) != 1) {
                return NO;
            }
        }
        seen |= 1u << head.core;
        cores[head.core].last = head.counter;
        if (left_in(in, at) < head.size) {
            return in->supply != TW_PSF_ENDED ? UNDECIDED : count + 1 >= least ? YES : NO;
        }
        at += head.size;
    }
    return YES;
}

static bool is_filler_byte(uint8_t byte)
{
    return !g_ascii_iscntrl(byte) || g_ascii_isspace(byte) || byte == 0 || byte == ESCAPE;
}

/* Whether only padding, or text as a target prints when it restarts, comes before the next header or the end.
 */
static enum verdict is_filler(const struct span *in, const uint8_t *at)
{
    for (size_t count = 0; count < MAX_FILLER_CHECKED; count++, at++) {
        if (left_in(in, at) < TW_PSF_MAGIC_SIZE) {
            return in->supply == TW_PSF_ENDED ? YES : UNDECIDED;
        }
        if (tw_psf_is_magic(at)) {
            break;
        }
        if (!is_filler_byte(*at)) {
            return NO;
        }
    }
    return YES;
}

/* Whether the event at `in->at`, which is all there, ends where it says. */
static inline enum verdict ends_well(const struct tw_psf_reader *reader, const struct span *in,
                                     const struct head *head)
{
    const uint8_t *after = in->at + head->size;
    if (left_in(in, after) < HEAD_SIZE) {
        return at_the_end(in, after);
    }
    struct head next = head_at(reader, after);
    if (is_next(reader, head, &next) && !tw_psf_is_magic(after)) {
        return reader->wrap > UINT32_MAX && is_astray(reader, head, &next, reader->wrap / 1024) ? NO : YES;
    }
    enum verdict verdict = is_filler(in, after);
    if (verdict != NO) {
        return verdict;
    }
    return is_astray(reader, head, &next, reader->wrap / 2) ? NO : begins_chain(reader, in, after, 0);
}

/* ---- Events ---- */

/* A tick timer steps back when the scheduler sets it up, which takes no time. It also does when it has
 * wrapped and the kernel has not yet counted the tick; until it does, a period is missing. */
static inline uint64_t time_of(struct tw_psf_reader *reader, uint32_t stamp)
{
    const struct tw_psf_header *header = &reader->header;
    uint64_t phase = phase_of(reader, stamp);
    int64_t step = reader->has_time ? signed_ticks(reader, reader->phase, phase) : 0;
    bool is_tick_timer = reader->most_back == header->period && header->period != 0;
    reader->has_ticked |= stamp >> 24 != 0;
    reader->time += step < 0 && is_tick_timer && !reader->has_ticked ? 0 : step;
    reader->phase = phase;
    reader->has_time = true;
    reader->latest = MAX(reader->latest, reader->time);
    return (uint64_t)MAX(reader->time + (is_tick_timer && reader->time < reader->latest ? header->period : 0),
                         0);
}

/* Go on in a new run, with what the last header said. */
static void restart(struct tw_psf_reader *reader, bool is_start)
{
    tw_psf_order_drain(&reader->order);
    tw_psf_run_cut(reader->run, reader->offset);
    tw_psf_run_notice(reader->run, TW_LEVEL_WARN, reader->offset,
                      "the target seems to have restarted, but its header is lost; how many events are "
                      "missing is not known, and the next run has this one's timer and names");
    tw_psf_run_end(reader->run, reader->offset);
    struct tw_psf_run *next = tw_psf_run_new_like(reader->run);
    tw_psf_run_free(reader->run);
    reader->run = reader->order.run = next;
    for (unsigned core = 0; core < reader->header.core_count; core++) {
        reader->cores[core] = (struct tw_psf_counter){.follows_damage = !is_start};
    }
    reader->has_time = reader->has_ticked = reader->is_overwritten = reader->missed_header = false;
    reader->time = reader->latest = 0;
    reader->borrows_header = true;
}

/* Before an event that does not simply follow the last. */
static void judge_jump(struct tw_psf_reader *reader, const struct head *head)
{
    const struct tw_psf_counter *core = &reader->cores[head->core];
    const struct tw_psf_jump jump = {
        .from_counter = core->last,
        .to_counter = head->counter,
        .counter_wrap = counter_mask(reader) + 1u,
        .from_phase = core->phase,
        .to_phase = phase_of(reader, head->stamp),
        .spans_break = core->follows_damage,
        .ends_in_start = head->code == TW_PSF_START_CODE,
    };
    enum tw_psf_jump_kind kind = reader->missed_header ? TW_PSF_RESTART
                                 : core->is_known      ? tw_psf_judge_jump(&reader->header, &jump)
                                                       : TW_PSF_LOSS;

    /* A dump's cores are read one after the other, so a run cannot end in one of them. */
    if (kind == TW_PSF_RESTART && !(reader->order.holds_all && reader->header.core_count > 1)) {
        restart(reader, jump.ends_in_start);
    } else if (kind != TW_PSF_LOSS) {
        reader->missed_header = false;
        tw_psf_run_notice(reader->run, TW_LEVEL_WARN, reader->offset,
                          "the event counter is taken to have wrapped in a loss; if the target restarted "
                          "instead, the gap's length and its number of events are wrong");
    }
}

static inline void deliver(struct tw_psf_reader *reader, const uint8_t *at, const struct head *head)
{
    if (!is_next(reader, NULL, head) || reader->missed_header) {
        judge_jump(reader, head);
    }
    struct tw_psf_counter *core = &reader->cores[head->core];
    uint64_t time = time_of(reader, head->stamp);
    core->time = MAX(core->time, time);
    core->phase = reader->phase;

    struct tw_psf_event event = {
        .time = core->time,
        .offset = reader->offset,
        .words = at + HEAD_SIZE,
        .code = (uint16_t)head->code,
        .counter = head->counter,
        .core = (uint8_t)head->core,
        .word_count = (uint8_t)head->word_count,
    };
    if (!is_next(reader, NULL, head) || core->follows_damage) {
        event.lost = core->is_known ? step_of(reader, core->last + 1, head->counter) : 0;
        event.follows_gap =
            event.lost > 0 || (!core->is_known && (reader->is_overwritten || core->follows_damage));
        event.cause = core->follows_damage ? TW_GAP_LINK
                      : core->is_known     ? TW_GAP_DROPPED
                                           : TW_GAP_OVERWRITTEN;
    }
    reader->is_interrupted = false;
    core->is_known = true;
    core->follows_damage = false;
    core->last = head->counter;
    if (reader->header.core_count > 1) {
        tw_psf_order_add(&reader->order, &event);
    } else {
        tw_psf_run_event(reader->run, &event);
    }
}

static void advance(struct tw_psf_reader *reader, struct span *in, size_t size)
{
    in->at += size;
    reader->offset += size;
}

static void start_skipping(struct tw_psf_reader *reader, bool is_damaged)
{
    if (!reader->is_skipping) {
        reader->is_skipping = true;
        reader->is_damaged = is_damaged;
        reader->skipped_from = reader->offset;
    }
}

static void stop_skipping(struct tw_psf_reader *reader, bool events_follow)
{
    uint64_t size = reader->offset - reader->skipped_from;
    if (!reader->is_skipping || size == 0) {
        reader->is_skipping = false;
        return;
    }
    reader->is_skipping = false;
    bool is_damaged = reader->run != NULL && (reader->is_damaged || events_follow);
    g_autofree char *text =
        g_strdup_printf(is_damaged ? "skipped %" PRIu64 " bytes that are damaged, or are no events"
                                   : "skipped %" PRIu64 " bytes that are no part of the trace",
                        size);
    if (reader->run == NULL) {
        struct tw_sink *sink = reader->input->sink;
        sink->notice(sink, &(struct tw_notice){0, TW_LEVEL_INFO, reader->skipped_from, text});
        return;
    }
    tw_psf_run_notice(reader->run, is_damaged ? TW_LEVEL_WARN : TW_LEVEL_INFO, reader->skipped_from, "%s",
                      text);
    for (unsigned core = 0; events_follow && core < reader->header.core_count; core++) {
        reader->cores[core].follows_damage = true;
    }
    if (is_damaged && !events_follow) {
        tw_psf_order_drain(&reader->order);
        tw_psf_run_cut(reader->run, reader->skipped_from);
    }
}

/* Returns at a header, at what is no event, or when more bytes are needed: then with false. */
static bool read_events(struct tw_psf_reader *reader, struct span *in)
{
    while (left_in(in, in->at) >= HEAD_SIZE) {
        if (tw_psf_is_magic(in->at)) {
            return true;
        }
        struct head head = head_at(reader, in->at);
        enum verdict verdict = is_next(reader, NULL, &head) ? YES : begins_chain(reader, in, in->at, 1);
        if (verdict == YES && left_in(in, in->at) < head.size) {
            return false;
        }
        verdict = verdict == YES ? ends_well(reader, in, &head) : verdict;
        enum verdict filler = verdict == NO ? is_filler(in, in->at) : NO;
        if (verdict == UNDECIDED || filler == UNDECIDED) {
            return false;
        }
        if (verdict == NO) {
            start_skipping(reader, filler == NO);
            advance(reader, in, 1);
            return true;
        }
        deliver(reader, in->at, &head);
        advance(reader, in, head.size);
    }
    return false;
}

/* Skip to a header or to events. False if more bytes are needed. */
static bool skip(struct tw_psf_reader *reader, struct span *in)
{
    if (reader->run == NULL) {
        size_t left = left_in(in, in->at);
        size_t found = tw_psf_find_magic(in->at, left);
        advance(reader, in, found < left ? found : left - MIN(left, TW_PSF_MAGIC_SIZE - 1));
        return found < left;
    }
    for (; left_in(in, in->at) >= HEAD_SIZE; advance(reader, in, 1)) {
        if (tw_psf_is_magic(in->at)) {
            return true;
        }
        struct head head = head_at(reader, in->at);
        enum verdict verdict = tw_psf_run_expects(reader->run, head.code, head.word_count)
                                   ? begins_chain(reader, in, in->at, CHAIN_LENGTH - 1)
                                   : NO;
        if (verdict == YES) {
            stop_skipping(reader, true);
        }
        if (verdict != NO) {
            return verdict == YES;
        }
        reader->is_damaged |= reader->is_interrupted && !is_filler_byte(*in->at);
    }
    return false;
}

/* ---- Runs ---- */

void tw_psf_reader_interrupt(struct tw_psf_reader *reader)
{
    reader->is_interrupted = true;
    for (unsigned core = 0; core < reader->header.core_count; core++) {
        reader->cores[core].follows_damage = true;
    }
    start_skipping(reader, false);
}

void tw_psf_reader_end(struct tw_psf_reader *reader)
{
    stop_skipping(reader, false);
    if (reader->run != NULL) {
        tw_psf_order_drain(&reader->order);
        tw_psf_run_end(reader->run, reader->offset);
    }
    tw_psf_reader_clear(reader);
}

void tw_psf_reader_clear(struct tw_psf_reader *reader)
{
    tw_psf_order_clear(&reader->order);
    g_clear_pointer(&reader->run, tw_psf_run_free);
}

void tw_psf_reader_begin(struct tw_psf_reader *reader, const struct tw_psf_header *header,
                         const uint8_t *preamble, bool is_dump)
{
    tw_psf_reader_end(reader);
    *reader = (struct tw_psf_reader){
        .input = reader->input,
        .header = *header,
        .run = tw_psf_run_new(reader->input, header, preamble, is_dump),
        .order.holds_all = reader->order.holds_all,
        .offset = reader->offset,
        .wrap = tw_psf_wrap(header),
    };
    reader->order.run = reader->run;
    reader->order.header = &reader->header;

    /* The tick timer may wrap just before the kernel counts the tick. */
    if (header->timer == TW_PSF_OS_UP || header->timer == TW_PSF_OS_DOWN) {
        reader->most_back = header->period;
    }
    if (header->core_count > 1 && !is_dump && !header->has_stream_per_core) {
        reader->most_back = reader->wrap / 4;
    }
    if (header->has_stream_per_core && !reader->order.holds_all) {
        tw_psf_run_notice(reader->run, TW_LEVEL_WARN, reader->offset,
                          "each of the target's %u cores has a stream of its own, and this is only one of "
                          "them; thread states may be wrong where another core took part",
                          header->core_count);
    }
}

bool tw_psf_refuse(const struct tw_psf_reader *reader, const struct tw_psf_header *header,
                   struct tw_error *err)
{
    if (header->kernel == TW_PSF_THREADX) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: byte %" PRIu64
                       ": a Percepio trace of ThreadX; this build reads those of FreeRTOS, "
                       "Zephyr and bare metal",
                       reader->input->source, reader->offset);
    }
    return tw_fail(err, TW_ERR_UNSUPPORTED,
                   "%s: byte %" PRIu64 ": Percepio format version %u; this build reads %u to %u, which "
                   "TraceRecorder 4.6 to 4.11 write",
                   reader->input->source, reader->offset, header->version, TW_PSF_FIRST_VERSION,
                   TW_PSF_LAST_VERSION);
}

static enum tw_psf_parse read_preamble(struct tw_psf_reader *reader, struct span *in, struct tw_error *err)
{
    struct tw_psf_header header;
    enum tw_psf_parse result = tw_psf_parse_preamble(in->at, left_in(in, in->at), &header);
    if (result == TW_PSF_SHORT && in->supply == TW_PSF_ENDED) {
        result = TW_PSF_INVALID;
    }
    if (result == TW_PSF_PARSED) {
        tw_psf_reader_begin(reader, &header, in->at, false);
        advance(reader, in, header.size);
    } else if (result == TW_PSF_FOREIGN && reader->input->run_count == 0) {
        tw_psf_refuse(reader, &header, err);
    } else if (result != TW_PSF_SHORT) {
        if (reader->run != NULL && result == TW_PSF_FOREIGN) {
            tw_psf_run_notice(reader->run, TW_LEVEL_WARN, reader->offset,
                              "a header is of a version or a kernel that is not read, so the events after it "
                              "are left out");
            tw_psf_order_drain(&reader->order);
            tw_psf_run_cut(reader->run, reader->offset);
            tw_psf_reader_end(reader);
        } else if (reader->run != NULL && (!reader->is_skipping || reader->is_interrupted)) {
            tw_psf_run_notice(reader->run, TW_LEVEL_WARN, reader->offset, "a header is damaged or cut short");
            reader->missed_header = true;
        }
        reader->saw_bad_header = true;
        start_skipping(reader, true);
        advance(reader, in, 1);
        return TW_PSF_INVALID;
    }
    return result;
}

bool tw_psf_read(struct tw_psf_reader *reader, const uint8_t *bytes, size_t size, enum tw_psf_supply supply,
                 size_t *used, struct tw_error *err)
{
    struct span in = {bytes, bytes + size, supply};
    enum tw_psf_parse result = TW_PSF_PARSED;
    if (reader->run == NULL) {
        start_skipping(reader, false);
    }
    while (result != TW_PSF_SHORT && result != TW_PSF_FOREIGN &&
           (reader->is_skipping ? skip(reader, &in) : read_events(reader, &in))) {
        if (left_in(&in, in.at) >= TW_PSF_MAGIC_SIZE && tw_psf_is_magic(in.at)) {
            result = read_preamble(reader, &in, err);
        }
    }
    if (supply == TW_PSF_ENDED && result != TW_PSF_FOREIGN) {
        if (!reader->is_skipping && in.at < in.end) {
            tw_psf_run_notice(reader->run, TW_LEVEL_INFO, reader->offset,
                              "the last %zu bytes are no whole event", left_in(&in, in.at));
        }
        advance(reader, &in, left_in(&in, in.at));
        stop_skipping(reader, false);
    }
    *used = (size_t)(in.at - bytes);
    return result != TW_PSF_FOREIGN;
}
