/* Events whose time needs a second look, and what the user is told of them. */
#include <inttypes.h>

#include "decode/ctf/state.h"

#define MAX_LATE_NOTICES 10
#define BOOT_EVENTS 16 /* may come between a start tag and the reboot event of the same boot */
#define NOISE_SCORE (-40)

/* In doubles, as Babeltrace does, so that both give the same nanosecond. */
static uint64_t scale(const struct tw_ctf_stream_class *stream, uint64_t ticks)
{
    return stream->frequency == 1000000000
               ? ticks
               : (uint64_t)MIN(1e9 * (double)ticks / (double)stream->frequency, (double)INT64_MAX);
}

uint64_t tw__ctf_nanoseconds(struct tw_ctf_stream *self, const struct tw_ctf_stream_class *stream,
                             uint64_t ticks)
{
    uint64_t ns = scale(stream, ticks);
    if (stream->origin_ns < 0 && ns < 0 - (uint64_t)stream->origin_ns && !self->origin_dropped) {
        self->origin_dropped = true;
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_WARN, tw__ctf_offset(&self->cursor),
                              "the clock's offset makes times negative, so it is left out");
    }
    return self->origin_dropped ? ns : ns + (uint64_t)stream->origin_ns;
}

void tw__ctf_restart(struct tw_ctf_stream *self, uint64_t offset)
{
    tw__ctf_outbox_start(&self->outbox, offset);
    self->clock = (struct tw_ctf_clock){0};
    self->cursor.ticks = 0;
    self->events_at_start = self->events;
    self->tagged = self->booted = false;
    self->writer = NULL;
    g_hash_table_remove_all(self->writers);
}

static void tell(struct tw_ctf_stream *self, enum tw_ctf_placing placing, const struct tw_ctf_record *record,
                 uint64_t back)
{
    struct tw_ctf_outbox *outbox = &self->outbox;
    uint64_t offset = tw__ctf_offset(&self->cursor);
    if (placing == TW_PLACED_LATE && self->late_notices++ < MAX_LATE_NOTICES) {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_INFO, offset,
                              "%s is %" PRIu64 " ns older than the event before it, and keeps its time%s",
                              record->kind->cls.name, scale(record->stream, back),
                              self->late_notices == MAX_LATE_NOTICES ? "; later cases are not listed" : "");
    } else if (placing == TW_PLACED_OVERFLOW) {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_INFO, offset,
                              "the clock steps back, as a 32-bit counter does that overflows every %" PRIu64
                              " ns; that is added to later times",
                              scale(record->stream, self->clock.period));
    } else if (placing == TW_PLACED_STEP) {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_WARN, offset,
                              "the clock steps back by %" PRIu64
                              " ns; later times go on from here, but how much time passed is not known",
                              scale(record->stream, self->clock.last_shift));
        tw__ctf_outbox_open_gap(outbox, TW_GAP_CLOCK, offset, 0);
    } else if (placing == TW_PLACED_NOWHERE) {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_WARN, offset,
                              "the time of a %s event contradicts those around it, so it is left out",
                              record->kind->cls.name);
        tw__ctf_outbox_open_gap(outbox, TW_GAP_LINK, offset, 1);
    }
}

static bool shows_restart(const struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                          uint64_t ticks)
{
    uint64_t mask = tw__ctf_mask(record->time_bits);
    uint64_t since_start = self->events - self->events_at_start;
    return record->kind->part == TW_PART_REBOOT
               ? since_start > (self->tagged ? BOOT_EVENTS : 0)
               : self->booted && since_start > 0 && (ticks & mask) < (self->clock.last & mask);
}

static enum tw_ctf_verdict examine(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                                   uint64_t ticks, struct tw_ctf_chain *chain)
{
    struct tw_ctf_probe *probe = &self->probe;
    bool unframed = !self->metadata->framed && record->stream->has_time;
    if (!self->clock.running && !unframed) {
        *chain = (struct tw_ctf_chain){.count = 1, .links[0].ticks = ticks};
        return TW_YES;
    }
    /* What went back, or far ahead, may return after several events that are steady among themselves. */
    uint64_t mask = tw__ctf_mask(record->time_bits);
    bool plainly_ahead = self->clock.running && ticks - self->clock.last < MIN(mask, UINT32_MAX) / 4 * 3;
    probe->knows_time = self->clock.running;
    tw__ctf_follow(probe, self->cursor, plainly_ahead, chain);
    if (chain->ending == TW_CHAIN_WAITS) {
        return TW_UNDECIDED;
    }
    if (chain->count == 0) { /* the chain stopped at a start tag that has been found to be data */
        *chain = (struct tw_ctf_chain){.count = 1, .links[0].ticks = ticks};
        return TW_YES;
    }
    chain->links[0].ticks = ticks;
    uint64_t barren = self->barren;
    enum tw_ctf_verdict verdict = unframed ? tw__ctf_is_sound(probe, &self->cursor, chain, self->floor,
                                                              self->floor == self->joined_at, &self->barren)
                                           : TW_YES;
    if (verdict == TW_YES && barren == 0 && self->barren != 0 &&
        tw__ctf_score_at(chain, UINT64_MAX) < NOISE_SCORE) {
        tw__ctf_outbox_notice(
            &self->outbox, TW_LEVEL_WARN, chain->start,
            "the events from here on look like noise; is the metadata that of this firmware?");
    }
    return verdict;
}

bool tw__ctf_take_odd(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                      struct tw_ctf_cursor *after)
{
    struct tw_ctf_clock *clock = &self->clock;
    enum tw_ctf_part part = record->kind->part;
    uint64_t offset = tw__ctf_offset(&self->cursor), time = 0;
    if (shows_restart(self, record, after->ticks)) {
        tw__ctf_restart(self, offset);
        return true; /* the record is read again, from a clock at 0 */
    }
    if ((part == TW_PART_LAYER && tw__ctf_clock_delayed(clock, record, after->ticks, &time)) ||
        (part == TW_PART_REBOOT && clock->running)) {
        after->ticks = clock->before_last = clock->last;
        tw__ctf_accept(self, record, after, time);
        return true;
    }

    enum tw_ctf_placing placing = TW_PLACED;
    bool is_new = !self->probe.seen[record->kind->slot] && !self->metadata->framed;
    if (!is_new && tw__ctf_clock_usual(clock, record, after->ticks)) {
        time = tw__ctf_clock_advance(clock, after->ticks);
    } else {
        enum tw_ctf_mark mark = tw__ctf_mark_at(&self->space, offset);
        struct tw_ctf_chain chain;
        if (mark > TW_MARK_UNDECIDED) {
            tw__ctf_take_mark(self, mark, offset);
            return true;
        }
        enum tw_ctf_verdict verdict = examine(self, record, after->ticks, &chain);
        if (verdict == TW_NO) {
            tw__ctf_lose_step(self, "the bytes are out of step with the events");
        }
        if (verdict != TW_YES) {
            return verdict == TW_NO;
        }
        placing = tw__ctf_clock_place(clock, record, &chain, &time);
        tell(self, placing, record, clock->last + clock->shift - time);
    }

    self->booted = false;
    if (placing == TW_PLACED_LATE || placing == TW_PLACED_NOWHERE) {
        after->ticks = clock->before_last = clock->last;
    } else {
        tw__ctf_clock_note(clock, part, time);
    }
    if (placing == TW_PLACED_NOWHERE) {
        tw__ctf_move(self, after);
    } else {
        tw__ctf_accept(self, record, after, time);
    }
    return true;
}
