#include "decode/ctf/search.h"

#include <string.h>

#include "decode/ctf/marks.h"

enum {
    MARGIN = 20,      /* by which another reading must beat the plain one */
    PLAIN_SCORE = 60, /* of a chain that is beyond doubt */
    SOUND_SCORE = 8,  /* of events that stand, whatever happens after them */
    NOISE_SCORE = -24,
    NEAR_EVENTS = 4, /* a misread soon falls into step again by chance, so rivals start within this many */
    LASTING_CHAINS = 8,
    NEAR_SIZE = 512,
    WIDE_SIZE = 4096,
    MAGIC_SIZE = 4,
};

static uint64_t end_of(const struct tw_ctf_chain *chain)
{
    return chain->count > 0 ? chain->links[chain->count - 1].end : chain->start;
}

static uint64_t near_end_of(const struct tw_ctf_chain *chain)
{
    return MIN(chain->links[MIN(chain->count, NEAR_EVENTS) - 1].end, chain->start + NEAR_SIZE);
}

/* How much better `a` explains the bytes that both cover. A chain that broke explains none after that. */
static int lead_of(const struct tw_ctf_chain *a, const struct tw_ctf_chain *b)
{
    uint64_t horizon = MIN(a->ending == TW_CHAIN_FULL ? end_of(a) : UINT64_MAX,
                           b->ending == TW_CHAIN_FULL ? end_of(b) : UINT64_MAX);
    return tw__ctf_score_at(a, horizon) - tw__ctf_score_at(b, horizon);
}

static enum tw_ctf_verdict try_at(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                  uint64_t offset, struct tw_ctf_chain *chain)
{
    tw__ctf_follow(probe, tw__ctf_cursor_at(last, offset), false, chain);
    return chain->ending == TW_CHAIN_WAITS ? TW_UNDECIDED : tw__ctf_confirmed(chain) ? TW_YES : TW_NO;
}

static enum tw_ctf_verdict packet_begins(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                         uint64_t offset)
{
    struct tw_ctf_cursor cursor = tw__ctf_cursor_at(last, offset);
    struct tw_ctf_record record;
    enum tw_ctf_result result = tw__ctf_read(&probe->space, &cursor, 0, &record);
    if (record.stream != NULL) {
        return TW_YES;
    }
    return result == TW_READ_SHORT && !probe->space.input->ended ? TW_UNDECIDED : TW_NO;
}

enum tw_ctf_verdict tw__ctf_resumes(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                    uint64_t offset, struct tw_ctf_chain *found)
{
    const struct tw_ctf_metadata *metadata = probe->space.metadata;
    if (metadata->roles.bits[TW_REG_MAGIC] != 0 && tw__ctf_cursor_at(last, offset).stream == NULL) {
        *found = (struct tw_ctf_chain){.start = offset};
        return packet_begins(probe, last, offset);
    }
    enum tw_ctf_verdict verdict = try_at(probe, last, offset, found);
    if (verdict == TW_NO && found->is_open) {
        return TW_UNDECIDED; /* the link is only quiet */
    }
    if (verdict != TW_YES || metadata->framed) {
        return verdict;
    }
    for (uint64_t other = offset + 1; other < near_end_of(found) && other < offset + WIDE_SIZE; other++) {
        struct tw_ctf_chain chain;
        if (tw__ctf_mark_at(&probe->space, other) > TW_MARK_UNDECIDED) {
            return other > found->start ? TW_NO : TW_YES;
        }
        verdict = try_at(probe, last, other, &chain);
        if (verdict == TW_UNDECIDED) {
            return verdict;
        }
        if (verdict == TW_YES && lead_of(&chain, found) > 0) {
            *found = chain;
        }
    }
    return TW_YES;
}

static bool meet(const struct tw_ctf_chain *a, const struct tw_ctf_chain *b)
{
    for (unsigned i = 0; i < a->count; i++) {
        for (unsigned k = 0; k < b->count; k++) {
            if (a->links[i].end == b->links[k].end) {
                return true;
            }
        }
    }
    return false;
}

/* Whether the first record at `offset` is worth following, as a rival to events of familiar kinds. */
static bool is_promising(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last, uint64_t offset)
{
    struct tw_ctf_cursor cursor = tw__ctf_cursor_at(last, offset);
    struct tw_ctf_record record;
    enum tw_ctf_result result = tw__ctf_read(&probe->space, &cursor, 0, &record);
    return result == TW_READ_SHORT || record.choices > 1 ||
           (result == TW_READ_EVENT && probe->seen[record.kind->slot]);
}

/* An event that lost its id takes another from its payload, and may end just where a later event does. Then a
 * whole event, with a time that fits, lies within it. */
static bool swallows(const struct tw_ctf_chain *chain, const struct tw_ctf_chain *rival)
{
    bool ends_alike = false;
    for (unsigned i = 0; i < rival->count; i++) {
        ends_alike |= rival->links[i].end == chain->links[0].end;
    }
    uint64_t ticks = rival->links[0].ticks;
    return ends_alike && chain->count > 1 && rival->start > chain->start && (uint32_t)ticks > UINT16_MAX &&
           ticks >= chain->links[0].ticks && ticks <= chain->links[1].ticks &&
           ticks - chain->links[0].ticks < tw__ctf_usual_step(32);
}

enum tw_ctf_verdict tw__ctf_holds_events(struct tw_ctf_probe *probe, uint64_t start,
                                         const struct tw_ctf_cursor *after)
{
    for (uint64_t offset = start + 1; offset < start + TW_CTF_LONG_EVENT; offset++) {
        struct tw_ctf_chain chain;
        enum tw_ctf_verdict verdict = try_at(probe, after, offset, &chain);
        if (verdict == TW_UNDECIDED) {
            return verdict;
        }
        /* A buffer of one value reads as events too, but their time stands still. */
        if (verdict == TW_YES && chain.count > NEAR_EVENTS && probe->seen[chain.links[0].kind->slot] &&
            chain.links[NEAR_EVENTS].ticks > chain.links[0].ticks &&
            chain.links[NEAR_EVENTS].ticks - after->ticks < UINT32_MAX / 4) {
            return TW_YES;
        }
    }
    return TW_NO;
}

/* Events that look like noise can still be real, if they read on for longer than noise would. */
static enum tw_ctf_verdict goes_on(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                   const struct tw_ctf_chain *chain)
{
    struct tw_ctf_chain next = *chain;
    for (unsigned i = 0; i < LASTING_CHAINS && next.ending == TW_CHAIN_FULL; i++) {
        tw__ctf_follow(probe, tw__ctf_cursor_at(last, end_of(&next)), false, &next);
    }
    return next.ending == TW_CHAIN_WAITS || next.is_open ? TW_UNDECIDED
           : next.ending == TW_CHAIN_BROKEN              ? TW_NO
                                                         : TW_YES;
}

/* Input that begins within an event may read as one event, and then be in step. That one has nothing in
 * common with the others: not its kind, and not its time. */
static bool is_stray(const struct tw_ctf_chain *chain)
{
    for (unsigned i = 1; i < chain->count; i++) {
        if (chain->links[i].kind == chain->links[0].kind) {
            return false;
        }
    }
    return chain->links[0].score < 0 && tw__ctf_score_at(chain, UINT64_MAX) >= PLAIN_SCORE &&
           chain->links[1].ticks - chain->links[0].ticks >= 2 * tw__ctf_usual_step(32);
}

/* Where 0 is an event's id, a buffer of zeros reads as any number of events, all of them familiar. */
static bool ends_in_zeros(const struct tw_ctf_input *input, const struct tw_ctf_chain *chain)
{
    uint64_t at = chain->count > 1 ? chain->links[chain->count - 2].end : chain->start;
    while (at < end_of(chain) && *tw__ctf_bytes_at(input, at) == 0) {
        at++;
    }
    return at == end_of(chain);
}

/* A whole chain whose time rises by small steps is no chance. A rival can still score more, by reading one
 * of its buffers as many events. */
static bool keeps_rising(const struct tw_ctf_chain *chain)
{
    bool rises = chain->ending == TW_CHAIN_FULL;
    for (unsigned i = 1; rises && i < chain->count; i++) {
        rises = chain->links[i].ticks - chain->links[i - 1].ticks - 1 < tw__ctf_usual_step(32);
    }
    return rises;
}

enum tw_ctf_verdict tw__ctf_is_sound(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *last,
                                     const struct tw_ctf_chain *chain, uint64_t floor, bool may_be_joined,
                                     uint64_t *barren)
{
    const struct tw_ctf_input *input = probe->space.input;
    int total = tw__ctf_score_at(chain, UINT64_MAX);
    bool breaks = chain->ending == TW_CHAIN_BROKEN || chain->ending == TW_CHAIN_CUT;
    if (chain->console) {
        return TW_NO;
    }
    int first = chain->links[0].score;
    bool seen = probe->seen[chain->links[0].kind->slot];
    if (probe->knows_time && ((seen && (chain->steady || (first >= SOUND_SCORE && chain->count > 1))) ||
                              (breaks && first >= 0 && tw__ctf_confirmed(chain)))) {
        return TW_YES;
    }
    bool regular = chain->familiar && !breaks && total > 0 && first > -SOUND_SCORE && probe->knows_time;
    int margin = seen || first >= 0 ? MARGIN : MARGIN / 2;
    if (may_be_joined && is_stray(chain)) {
        return TW_NO;
    }
    bool wide =
        tw__ctf_peak_at(chain, near_end_of(chain)) < 0 && total < NOISE_SCORE && chain->start >= *barren;
    uint64_t limit = wide ? chain->start + WIDE_SIZE : near_end_of(chain) + 1;
    if (probe->knows_time && chain->links[0].ticks - last->ticks < tw__ctf_usual_step(32)) {
        limit =
            chain->links[0].end; /* its time is sound, so only a wrong id can have made it swallow others */
    }
    for (uint64_t offset = floor; offset < limit; offset++) {
        if (offset >= input->end) {
            if (!input->ended && (!input->idle || total < 0)) {
                return TW_UNDECIDED;
            }
            break;
        }
        if (wide && tw__ctf_mark_at(&probe->space, offset) > TW_MARK_UNDECIDED) {
            return TW_NO;
        }
        if (offset == chain->start || (regular && !is_promising(probe, last, offset))) {
            continue;
        }
        struct tw_ctf_chain rival;
        enum tw_ctf_verdict verdict = try_at(probe, last, offset, &rival);
        if (verdict == TW_UNDECIDED) {
            return verdict;
        }
        if (verdict == TW_NO || (first >= 0 && rival.links[0].score < 0) ||
            (!breaks && ends_in_zeros(input, &rival))) {
            continue;
        }
        if (!seen && swallows(chain, &rival)) {
            return TW_NO;
        }
        if (tw__ctf_peak_at(chain, offset) >= SOUND_SCORE && (breaks || meet(&rival, chain))) {
            return TW_YES;
        }
        /* Events of one size, read out of step, can look regular too; but they never meet the true ones. */
        if (lead_of(&rival, chain) > margin && (!regular || meet(&rival, chain)) && !keeps_rising(chain)) {
            return TW_NO;
        }
    }
    if (total < NOISE_SCORE && chain->start >= *barren && chain->ending == TW_CHAIN_FULL &&
        first < SOUND_SCORE) {
        enum tw_ctf_verdict verdict = goes_on(probe, last, chain);
        if (verdict != TW_YES) {
            return verdict;
        }
    }
    *barren = wide ? limit : *barren;
    bool is_unproven = chain->ending == TW_CHAIN_BROKEN && !probe->knows_time;
    bool unlikely = tw__ctf_peak_at(chain, UINT64_MAX) < (is_unproven ? SOUND_SCORE : 0);
    if (chain->is_open && (chain->ending == TW_CHAIN_CUT || !probe->knows_time) && unlikely) {
        return TW_UNDECIDED;
    }
    return unlikely && (breaks || (chain->ending == TW_CHAIN_AT_MARK && !probe->knows_time)) ? TW_NO : TW_YES;
}

enum tw_ctf_verdict tw__ctf_tag_cuts(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor,
                                     uint64_t tag)
{
    const struct tw_ctf_input *input = probe->space.input;
    struct tw_ctf_cursor after = *cursor;
    struct tw_ctf_record record;
    enum tw_ctf_result result = tw__ctf_read(&probe->space, &after, 0, &record);
    if (result > TW_READ_SHORT) {
        return TW_YES;
    }
    bool quoted = result == TW_READ_EVENT && tw__ctf_quotes_tag(&record);

    struct tw_ctf_chain restarted, continued;
    bool knows_time = probe->knows_time;
    probe->knows_time = false;
    tw__ctf_follow(probe, (struct tw_ctf_cursor){.origin = tag + TW_CTF_TAG_SIZE}, false, &restarted);
    probe->knows_time = knows_time;
    bool restart_fits = tw__ctf_confirmed(&restarted);
    if (result == TW_READ_SHORT) {
        return input->ended || (input->idle && restart_fits) ? TW_YES : TW_UNDECIDED;
    }
    tw__ctf_follow(probe, after, false, &continued);
    if (restarted.ending == TW_CHAIN_WAITS || continued.ending == TW_CHAIN_WAITS) {
        return TW_UNDECIDED;
    }
    bool rest_fits = continued.count > 0 ? continued.links[0].score >= SOUND_SCORE
                                         : continued.ending == TW_CHAIN_EXACT && quoted;
    rest_fits &= !restart_fits || lead_of(&restarted, &continued) <= MARGIN;
    return (restart_fits == rest_fits ? !quoted : restart_fits) ? TW_YES : TW_NO;
}

enum tw_ctf_verdict tw__ctf_packet_is_whole(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor,
                                            uint64_t end)
{
    const struct tw_ctf_input *input = probe->space.input;
    const uint8_t *packet = tw__ctf_bytes_at(input, cursor->origin);
    if (input->end >= end + MAGIC_SIZE && memcmp(packet, tw__ctf_bytes_at(input, end), MAGIC_SIZE) == 0) {
        return TW_YES;
    }
    if (input->end < end + TW_CTF_TAG_SIZE && !input->ended && !(input->idle && input->end >= end)) {
        return TW_UNDECIDED;
    }
    uint64_t tag = tw__ctf_find_tag(input, cursor->origin, end + 1);
    uint64_t size = MIN(MIN(input->end, end + MAGIC_SIZE - 1), tag) - cursor->origin;
    if (input->end != end && size > 1 && memmem(packet + 1, size - 1, packet, MAGIC_SIZE) != NULL) {
        return TW_NO;
    }
    return input->end <= end || tag != UINT64_MAX || tw__ctf_packet_reads(probe, *cursor) ? TW_YES : TW_NO;
}
