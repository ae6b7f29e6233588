/* What happens when a record does not read: say why, skip to where events resume, and mark the gap. */
#include <inttypes.h>
#include <string.h>

#include "decode/ctf/state.h"

#define BANNER "*** Booting"
#define BANNER_SIZE (sizeof BANNER - 1)
#define DOUBTED_EVENTS 2
#define CONFIRMING_STEP 3
#define SHIFTED_SIZE 256 /* the least that a size of whole bytes can be, if it is read a byte early */
#define LEAST_CONSOLE 6  /* fewer printable bytes may be chance */

void tw__ctf_lose_step(struct tw_ctf_stream *self, const char *format, ...)
{
    struct tw_ctf_damage *damage = &self->damage;
    uint64_t offset = tw__ctf_offset(&self->cursor);
    *damage = (struct tw_ctf_damage){
        .active = true, .is_console = true, .start = offset, .scan = MIN(self->floor, offset)};
    va_list args;
    va_start(args, format);
    g_vsnprintf(damage->cause, sizeof damage->cause, format, args);
    va_end(args);
    if (self->first_cause[0] == '\0') {
        g_snprintf(self->first_cause, sizeof self->first_cause, "byte %" PRIu64 ": %s", offset,
                   damage->cause);
    }
}

static void name_failure(struct tw_ctf_stream *self, enum tw_ctf_result result,
                         const struct tw_ctf_record *record)
{
    const char *name = record->kind != NULL ? record->kind->cls.name : "an event header";
    switch (result) {
    case TW_READ_BAD_MAGIC:
        tw__ctf_lose_step(self, "no packet begins here");
        break;
    case TW_READ_BAD_STREAM:
        tw__ctf_lose_step(self, "stream id 0x%" PRIx64 " is not in the metadata", record->id);
        break;
    case TW_READ_BAD_SIZE:
        tw__ctf_lose_step(self, "a packet's size is impossible, or over the limit of %d MiB",
                          TW_CTF_MAX_PACKET >> 20);
        break;
    case TW_READ_UNKNOWN_ID:
        tw__ctf_lose_step(self, "event id 0x%" PRIx64 " is not in the metadata", record->id);
        break;
    case TW_READ_ENCODED:
        tw__ctf_lose_step(self, "a packet is compressed or encrypted, which is not supported");
        break;
    case TW_READ_OVERRUN:
        tw__ctf_lose_step(self, "%s does not fit its packet as the metadata describes it", name);
        break;
    case TW_READ_BAD_TAG:
        tw__ctf_lose_step(self, "a variant in %s has no option for its tag", name);
        break;
    case TW_READ_TOO_BIG:
        tw__ctf_lose_step(self, "%s is larger than the limit of %d MiB", name, TW_CTF_MAX_VALUES >> 20);
        break;
    case TW_READ_TOO_LONG:
        tw__ctf_lose_step(self, "reading %s would pass the limit of %d steps for each byte of the stream",
                          name, TW_CTF_STEPS_PER_BYTE);
        break;
    default:
        tw__ctf_lose_step(self, "%s is longer than the bytes that are left", name);
        self->damage.is_cut = true;
    }
}

void tw__ctf_take_failure(struct tw_ctf_stream *self, enum tw_ctf_result result,
                          const struct tw_ctf_record *record, struct tw_ctf_cursor *after)
{
    struct tw_ctf_damage *damage = &self->damage;
    bool has_magic = self->metadata->roles.bits[TW_REG_MAGIC] != 0;
    bool timely = record->time_bits != 0 && tw__ctf_clock_usual(&self->clock, record, after->ticks);
    name_failure(self, result, record);
    damage->spares_last = timely || has_magic || record->packet_end != 0;
    damage->has_ticks = result == TW_READ_UNKNOWN_ID && record->time_bits != 0;
    damage->ticks = after->ticks;
    damage->least_end = result == TW_READ_UNKNOWN_ID ? record->end : 0;
    if (has_magic && self->metadata->framed) {
        damage->scan = damage->start;
    }

    /* A packet's size says where to go on, if something vouches for its header. */
    bool is_modest = self->cursor.stream != NULL || after->size / 8 < SHIFTED_SIZE;
    if (result >= TW_READ_UNKNOWN_ID && after->size != UINT64_MAX && ((timely && is_modest) || has_magic)) {
        damage->active = false;
        tw__ctf_leave_packet(after);
        tw__ctf_outbox_notice(&self->outbox, TW_LEVEL_WARN, damage->start,
                              "%s; skipped %" PRIu64 " bytes, to the end of the packet", damage->cause,
                              after->origin - damage->start);
        bool only_unknown = result == TW_READ_UNKNOWN_ID && !has_magic &&
                            (!self->outbox.has_gap || self->outbox.only_unknown);
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_LINK, damage->start, 1);
        self->outbox.only_unknown = only_unknown;
        after->ticks = timely ? after->ticks : self->cursor.ticks;
        tw__ctf_move(self, after);
    }
}

/* The damage may have begun inside the event before it, which read only by taking bytes of the next. */
static bool last_is_whole(const struct tw_ctf_stream *self, uint64_t end, const struct tw_ctf_chain *next)
{
    const struct tw_ctf_damage *damage = &self->damage;
    if (end <= damage->start || end < damage->least_end) {
        return false;
    }
    /* Unwrapping puts any times in order, at the price of a whole wrap. */
    bool in_order = damage->has_ticks && next != NULL && next->count > 0 &&
                    next->links[0].ticks - self->clock.before_last <= UINT32_MAX &&
                    damage->ticks >= self->clock.last && damage->ticks <= next->links[0].ticks;
    return damage->spares_last || in_order || (damage->is_cut && next == NULL) ||
           (damage->is_console && end - damage->start >= LEAST_CONSOLE);
}

/* Report the damage, which reaches to `end`. `next` is what follows it, unless that is a mark or the end of
 * the input. Returns whether bytes were lost, as opposed to skipped. */
static bool settle(struct tw_ctf_stream *self, uint64_t end, const struct tw_ctf_chain *next)
{
    struct tw_ctf_damage *damage = &self->damage;
    struct tw_ctf_outbox *outbox = &self->outbox;
    uint64_t start = damage->start, size = end > start ? end - start : 0;
    damage->active = false;
    self->booted |= damage->has_banner;
    if (damage->between_dumps) {
        return false;
    }
    if (self->events == self->events_at_start && !(damage->is_cut && next == NULL) && !damage->has_ticks) {
        damage->cause[0] = '\0';
    }
    bool is_text = damage->is_console && (size >= LEAST_CONSOLE || self->events == self->events_at_start);
    if (is_text || damage->cause[0] == '\0') {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_INFO, start, "skipped %" PRIu64 " bytes %s", size,
                              is_text ? "of text, such as a boot banner" : "before the first whole event");
        if (!is_text || self->events > self->events_at_start) {
            tw__ctf_outbox_open_gap(outbox, is_text ? TW_GAP_LINK : TW_GAP_JOINED, start, 0);
        }
        return false;
    }

    bool lost = !last_is_whole(self, end, next) && self->events > self->events_at_start;
    bool retracted = lost && tw__ctf_outbox_retract(outbox);
    if (retracted) {
        self->cursor.ticks = self->clock.last = self->clock.before_last;
    }
    if (damage->is_cut && next == NULL) {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_WARN, start,
                              "the last event is cut short after %" PRIu64 " bytes", size);
    } else {
        tw__ctf_outbox_notice(outbox, TW_LEVEL_WARN, start, "%s; skipped %" PRIu64 " bytes%s%s",
                              damage->cause, size, next != NULL ? "" : ", and found no event after them",
                              lost ? "; bytes may be missing, so the events next to them are left out" : "");
    }
    tw__ctf_outbox_open_gap(outbox, self->events > self->events_at_start ? TW_GAP_LINK : TW_GAP_JOINED, start,
                            0);
    tw__ctf_clock_interrupt(&self->clock);
    return lost;
}

static void resume_at(struct tw_ctf_stream *self, uint64_t offset)
{
    struct tw_ctf_cursor cursor = tw__ctf_cursor_at(&self->cursor, offset);
    tw__ctf_move(self, &cursor);
    self->floor = offset + 1;
    self->next_tag = tw__ctf_find_tag(&self->input, offset, UINT64_MAX);
}

void tw__ctf_take_mark(struct tw_ctf_stream *self, enum tw_ctf_mark mark, uint64_t offset)
{
    if (self->damage.active && offset != self->damage.start) {
        /* A whole banner between the last event and the tag is what a restart looks like, and no loss. */
        bool is_boot = mark == TW_MARK_TAG && self->damage.is_console && self->damage.banner_is_apart &&
                       !self->outbox.has_gap;
        settle(self, offset, NULL);
        self->outbox.has_gap &= !is_boot;
    }
    self->damage.active = false;
    self->has_read = true;
    if (mark == TW_MARK_TAG) {
        tw__ctf_restart(self, offset);
        self->tagged = true;
        self->cursor = (struct tw_ctf_cursor){0};
        resume_at(self, offset + TW_CTF_TAG_SIZE);
        return;
    }
    resume_at(self, offset + TW_CTF_DUMP_MARK_SIZE);
    if (mark == TW_MARK_DUMP_END) {
        tw__ctf_outbox_release(&self->outbox);
        self->damage = (struct tw_ctf_damage){.active = true, .between_dumps = true};
        self->damage.start = self->damage.scan = tw__ctf_offset(&self->cursor);
    } else if (self->events > self->events_at_start) { /* nothing was recorded between two dumps */
        tw__ctf_outbox_open_gap(&self->outbox, TW_GAP_DROPPED, offset, 0);
    }
}

static void skip_to(struct tw_ctf_stream *self, uint64_t offset)
{
    struct tw_ctf_damage *damage = &self->damage;
    for (; damage->scan < offset; damage->scan++) {
        const uint8_t *byte = tw__ctf_bytes_at(&self->input, damage->scan);
        damage->is_console &= damage->scan < damage->start || tw__ctf_is_console(byte, 1);
        damage->banner_size = *byte == (uint8_t)BANNER[damage->banner_size] ? damage->banner_size + 1
                              : *byte == '*' ? (damage->banner_size == 3 ? 3 : 1)
                                             : 0;
        if (damage->banner_size == BANNER_SIZE) {
            damage->has_banner = true;
            damage->banner_is_apart = damage->scan + 1 >= damage->start + BANNER_SIZE;
            damage->banner_size = 0;
        }
    }
}

/* With no time to go by, noise that falls into step with the events passes for their beginning. It shows as
 * events that add nothing to the score, or whose time the next does not confirm. */
static uint64_t first_trusted(const struct tw_ctf_chain *chain)
{
    uint64_t start = chain->start;
    for (unsigned i = 0; i < 2 * DOUBTED_EVENTS && i + 2 < chain->count && chain->links[0].score <= 0; i++) {
        uint64_t step = chain->links[i + 1].ticks - chain->links[i].ticks;
        if (step > UINT32_MAX / 2) { /* back in time: either may be the false one */
            start = chain->links[i + 1].end;
        } else if (i < DOUBTED_EVENTS && step > 0 &&
                   chain->links[i + 1].score - chain->links[i].score < CONFIRMING_STEP) {
            start = MAX(start, chain->links[i].end);
        }
    }
    return start;
}

bool tw__ctf_recover(struct tw_ctf_stream *self)
{
    struct tw_ctf_damage *damage = &self->damage;
    self->probe.knows_time = self->clock.running;
    for (; damage->scan < self->input.end; skip_to(self, damage->scan + 1)) {
        enum tw_ctf_mark mark = tw__ctf_mark_at(&self->space, damage->scan);
        if (mark == TW_MARK_UNDECIDED) {
            return false;
        }
        if (mark != TW_MARK_NONE && damage->scan >= self->quoted_until) {
            tw__ctf_take_mark(self, mark, damage->scan);
            return true;
        }
        if (damage->between_dumps || damage->scan == damage->start) {
            continue;
        }
        struct tw_ctf_chain found;
        enum tw_ctf_verdict verdict = tw__ctf_resumes(&self->probe, &self->cursor, damage->scan, &found);
        if (verdict == TW_UNDECIDED) {
            return false;
        }
        /* One event, made of the last and the cut one, ends where the input does only by chance. */
        bool is_chance = verdict == TW_YES && found.start < damage->start && found.count == 1;
        if (verdict == TW_YES && found.start != damage->start && !is_chance) {
            skip_to(self, found.start);
            bool joins =
                self->events == self->events_at_start && !damage->is_console && !self->metadata->framed;
            /* Unless it is framed, the first event may begin with bytes of the one before. */
            bool drops_first =
                settle(self, found.start, &found) && !self->metadata->framed && found.count > 0;
            resume_at(self, joins ? first_trusted(&found) : drops_first ? found.links[0].end : found.start);
            return true;
        }
    }
    if (self->input.ended) {
        settle(self, self->input.end, NULL);
        resume_at(self, self->input.end);
    }
    return false;
}
