#include "decode/service/stream.h"

#include <inttypes.h>
#include <math.h>

#include "decode/kernel/kernel.h"
#include "decode/service/unpack.h"

/* The counter may stray this far from the kernel's clock between two marks. */
#define CLOCK_SLACK_NS 50e6
#define CLOCK_SLACK_RATIO 0.02

static bool has_begun(const struct tw_service_stream *stream)
{
    return stream->run != NULL && stream->run->kernel != NULL;
}

static void tell(struct tw_service_stream *stream, uint64_t offset, const char *text)
{
    struct tw_sink *sink = stream->setup->sink;
    sink->notice(sink, &(struct tw_notice){stream->run->batch.run, TW_LEVEL_WARN, offset, text});
}

static void end_run(struct tw_service_stream *stream)
{
    if (has_begun(stream)) {
        stream->has_had_run = true;
        stream->previous_end_ns = tw_service_run_end_ns(stream->run);
    }
    g_clear_pointer(&stream->run, tw_service_run_free);
}

void tw_service_stream_greet(struct tw_service_stream *stream, const struct tw_lx_hello *hello)
{
    if (hello->instance != stream->hello.instance || hello->pid != stream->hello.pid ||
        strcmp(hello->boot_id, stream->hello.boot_id) != 0) {
        end_run(stream);
    }
    stream->hello = *hello;
}

/* Which lane the packets were of is not known. So each is cut where it stands, lest a begin from before the
 * hole meet an end from after it. */
static void open_hole(struct tw_service_stream *stream, uint64_t offset)
{
    struct tw_service_run *run = stream->run;
    if (!stream->has_hole) {
        stream->has_hole = true;
        stream->hole = (struct tw_gap){.cause = TW_GAP_LINK, .offset = offset};
    }
    for (uint16_t lane = 1; lane < TW_LX_MAX_LANES; lane++) {
        const struct tw_service_queue *queue = &run->lanes[lane];
        if (queue->count > 0 && queue->records[queue->count - 1].word != 0) {
            uint64_t time = queue->records[queue->count - 1].time;
            tw_service_run_gap(run, lane,
                               (struct tw_gap){.cause = TW_GAP_LINK, .start = time, .offset = offset});
        }
    }
}

static void close_hole(struct tw_service_stream *stream, uint64_t end)
{
    if (stream->has_hole) {
        stream->has_hole = false;
        stream->hole.start = stream->run->tally.last_tick;
        stream->hole.end = end;
        tw_service_run_gap(stream->run, 0, stream->hole);
    }
}

static void count_events(struct tw_service_stream *stream, uint64_t sent)
{
    stream->hole.lost += stream->has_hole && sent > stream->events ? sent - stream->events : 0;
    stream->events = sent;
}

static void close_recording(struct tw_service_stream *stream)
{
    tw_service_run_release(stream->run, UINT64_MAX);
    tw_kernel_break(stream->run->kernel);
}

static void doubt_clock(struct tw_service_stream *stream, const struct tw_lx_clock *now, uint64_t offset)
{
    const struct tw_lx_moment *last = &stream->mark.moment;
    double ns = (double)now->ns - (double)last->clock.ns;
    double counted_ns = ((double)now->tick - (double)last->clock.tick) * 1e9 / (double)last->ticks_per_second;
    if (fabs(counted_ns - ns) > CLOCK_SLACK_NS + fabs(ns) * CLOCK_SLACK_RATIO) {
        tw_service_run_gap(
            stream->run, 0,
            (struct tw_gap){.cause = TW_GAP_CLOCK, .start = last->clock.tick, .end = now->tick});
        if (!stream->told_of_clock) {
            tell(stream, offset,
                 "the CPU's counter has jumped against the kernel's clock, as when a machine sleeps or is "
                 "moved; "
                 "if it went back, times are wrong until you attach again");
        }
        stream->told_of_clock = true;
    }
}

static bool take_mark(struct tw_service_stream *stream, enum tw_lx_type type, const struct tw_lx_mark *mark,
                      uint64_t offset)
{
    struct tw_service_run *run = stream->run;
    uint64_t tick = mark->moment.clock.tick;
    if (mark->moment.ticks_per_second == 0) {
        return false;
    }
    if (!has_begun(stream)) {
        tw_service_run_begin(run, &mark->moment, tick,
                             stream->has_had_run ? stream->previous_end_ns : INT64_MIN);
    } else if (stream->has_mark) {
        doubt_clock(stream, &mark->moment.clock, offset);
    } else if (type == TW_LX_START) {
        tw_service_run_gap(
            run, 0, (struct tw_gap){.cause = TW_GAP_STOPPED, .start = run->tally.last_tick, .end = tick});
    }
    count_events(stream, mark->events);
    close_hole(stream, tick);
    stream->has_mark = true;
    stream->mark = *mark;
    tw_service_run_release(run, tick);
    if (type == TW_LX_END) {
        close_recording(stream);
        stream->is_open = false;
    }
    return true;
}

static bool take_packet(struct tw_service_stream *stream, const struct tw_lx_header *header,
                        const uint8_t *payload, uint64_t offset)
{
    union {
        struct tw_lx_events events;
        struct tw_lx_dropped dropped;
        struct tw_lx_mark mark;
    } head;
    size_t size = header->size;
    memset(&head, 0, sizeof head);
    memcpy(&head, payload, MIN(size, sizeof head));
    switch (header->type) {
    case TW_LX_DEFINITIONS:
        return tw_service_define(stream->run->catalog, payload, size);
    case TW_LX_EVENTS:
        if (size < sizeof head.events ||
            !tw_service_unpack(stream->run, &head.events, payload + sizeof head.events,
                               size - sizeof head.events)) {
            return false;
        }
        count_events(stream, head.events.before);
        stream->events += head.events.count;
        return true;
    case TW_LX_DROPPED:
        if (size < sizeof head.dropped || head.dropped.lane >= TW_LX_MAX_LANES) {
            return false;
        }
        tw_service_run_gap(stream->run, (uint16_t)head.dropped.lane,
                           (struct tw_gap){.cause = TW_GAP_DROPPED,
                                           .start = head.dropped.start,
                                           .end = head.dropped.end,
                                           .lost = head.dropped.count});
        return true;
    case TW_LX_START:
    case TW_LX_MARK:
    case TW_LX_END:
        return size >= sizeof head.mark && take_mark(stream, header->type, &head.mark, offset);
    default:
        return true;
    }
}

/* The same process is one run, however often a host attaches, unless its counter has started again. */
static void open_recording(struct tw_service_stream *stream, const struct tw_lx_header *header,
                           const uint8_t *payload, uint64_t offset)
{
    struct tw_lx_clock clock = {UINT64_MAX, 0};
    if (header->type == TW_LX_START && header->size >= sizeof clock) {
        memcpy(&clock, payload, sizeof clock);
    }
    if (has_begun(stream) && clock.tick < stream->run->tally.last_tick) {
        end_run(stream);
    }
    if (stream->run == NULL) {
        stream->run = tw_service_run_new(stream->setup, stream->elf, &stream->hello);
        stream->run_offset = stream->has_had_run ? offset : 0;
    }
    stream->is_open = true;
    stream->has_mark = stream->has_hole = false;
    stream->sequence = 0;
    stream->events = 0;
}

bool tw_service_stream_take(struct tw_service_stream *stream, const struct tw_lx_header *header,
                            const uint8_t *payload, uint64_t offset, uint64_t damage_offset,
                            struct tw_error *err)
{
    if (header->type == TW_LX_START) {
        tw_service_stream_cut(stream, offset);
    }
    if (!stream->is_open) {
        open_recording(stream, header, payload, offset);
    } else if ((int32_t)(header->sequence - stream->sequence) <= 0) {
        return true; /* it has come before */
    }
    stream->run->offset = offset;
    stream->run->tally.bytes = offset + sizeof *header + header->size - stream->run_offset;
    if (header->sequence != stream->sequence + 1 + (stream->sequence == UINT32_MAX)) {
        open_hole(stream, damage_offset);
    }
    stream->sequence = header->sequence;
    if (!take_packet(stream, header, payload, offset)) {
        open_hole(stream, offset);
    }
    return stream->run->merge.waiting <= TW_SERVICE_MAX_WAITING ||
           tw_fail(err, TW_ERR_CORRUPT,
                   "%s: byte %" PRIu64 ": more events wait for a mark than a service can hold",
                   stream->setup->source, offset);
}

/* Each lane is whole as far as it goes, but since the last mark some may lack their part. */
void tw_service_stream_cut(struct tw_service_stream *stream, uint64_t offset)
{
    if (stream->is_open && has_begun(stream)) {
        struct tw_service_run *run = stream->run;
        uint64_t sure_until = run->tally.last_tick;
        close_hole(stream, sure_until);
        close_recording(stream);
        const struct tw_gap gap = {.run = run->batch.run,
                                   .cause = TW_GAP_LINK,
                                   .start = sure_until,
                                   .end = run->tally.last_tick,
                                   .offset = offset,
                                   .lane = TW_SERVICE_THREAD_LANE};
        stream->setup->sink->gap(stream->setup->sink, &gap);
        tell(stream, offset,
             "the recording breaks off, so its last events are missing: the service was killed or gave up "
             "waiting at exit, the link dropped, the file is cut short, or reading was stopped");
    } else if (stream->is_open) {
        end_run(stream);
    }
    stream->is_open = false;
}

void tw_service_stream_clear(struct tw_service_stream *stream)
{
    end_run(stream);
}
