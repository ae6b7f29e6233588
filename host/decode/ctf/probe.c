#include "decode/ctf/probe.h"

#include <limits.h>
#include <string.h>

#include "decode/ctf/marks.h"
#include "model/value.h"

enum {
    CONFIRMED = 32,
    CONFIRMED_BY_END = 12, /* ending exactly where the input does is evidence too */
    CONFIRMING_EVENTS = 3,
    FRAMING_SCORE = 20, /* a stream id and a size that fit */
    FAILURE_SCORE = -40,
    CUT_SCORE = -10,
    END_SCORE = 8,
    STEADY_SCORE = -3,
    CONSOLE_SIZE = 16,
    CHOICE_DEPTH = 3,
    WAIT = INT_MIN,
};

void tw__ctf_probe_init(struct tw_ctf_probe *probe, const struct tw_ctf_workspace *true_space)
{
    const struct tw_ctf_metadata *metadata = true_space->metadata;
    *probe = (struct tw_ctf_probe){
        .space = {metadata, true_space->input, g_new0(uint64_t, metadata->register_count),
                  g_malloc(tw__ctf_room(metadata)), true_space->steps},
        .true_registers = true_space->registers,
        .seen = g_new0(bool, metadata->kinds->len),
    };
}

void tw__ctf_probe_clear(struct tw_ctf_probe *probe)
{
    g_free(probe->space.registers);
    g_free(probe->space.out);
    g_free(probe->seen);
}

static void begin(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor)
{
    const struct tw_ctf_metadata *metadata = probe->space.metadata;
    probe->first_ticks = cursor->ticks;
    if (metadata->needs_packet_registers) {
        memcpy(probe->space.registers, probe->true_registers, metadata->register_count * sizeof(uint64_t));
    }
}

/* ---- The score of one event ---- */

static int length_of(uint64_t number)
{
    return number == 0 ? 0 : 64 - __builtin_clzll(number);
}

/* Events are close in time, at any scale; the timestamps of noise are spread evenly. */
static int score_time(uint64_t step, unsigned bits, bool trusted)
{
    if (bits == 0) {
        return 0;
    }
    uint64_t mask = tw__ctf_mask(bits);
    if ((step & mask) == 0) { /* so is any constant, read out of step */
        return trusted ? 16 : 4;
    }
    int length = MIN(length_of(step & mask), length_of((0 - step) & mask) + 4);
    return CLAMP((int)MIN(bits, 44) - length - 3, -24, bits > 32 ? 30 : 16);
}

static int score_kind(const struct tw_ctf_probe *probe, const struct tw_ctf_record *record, bool familiar)
{
    int bits = MIN(record->stream->roles.bits[TW_REG_EVENT_ID], 16);
    int unfamiliar = bits - length_of(record->stream->kind_count) - 3;
    return bits == 0 ? 0 : familiar ? MAX(unfamiliar, bits - length_of(probe->seen_count + 3)) : unfamiliar;
}

static int score_text(const struct tw_ctf_record *record)
{
    int score = 0;
    struct tw_value_reader in = tw_values(record->values, record->values_size);
    struct tw_value value;
    for (unsigned i = 0; i < 32 && tw_value_next(&in, &value); i++) {
        if (value.type != TW_VALUE_STRING) {
            continue;
        }
        if (tw__ctf_is_console((const uint8_t *)value.data, value.size)) {
            score += value.size < 3 ? 0 : value.size == 3 ? 9 : 16;
        } else if (value.size < 3 || !g_utf8_validate_len(value.data, value.size, NULL)) {
            score -= 10;
        }
    }
    return CLAMP(score, -10, 16);
}

static bool all_console(const struct tw_ctf_probe *probe, const struct tw_ctf_record *record, uint64_t start,
                        uint64_t end)
{
    return record->time_bits != 0 && !probe->space.metadata->framed &&
           tw__ctf_is_console(tw__ctf_bytes_at(probe->space.input, start), end - start);
}

static int score_event(const struct tw_ctf_probe *probe, const struct tw_ctf_record *record,
                       const struct tw_ctf_cursor *before, const struct tw_ctf_cursor *after, bool knows_time,
                       bool familiar)
{
    if (all_console(probe, record, tw__ctf_offset(before), tw__ctf_offset(after))) {
        return -8;
    }
    return score_kind(probe, record, familiar) + score_text(record) +
           (knows_time ? score_time(after->ticks - before->ticks, record->time_bits,
                                    probe->knows_time && (probe->seen[record->kind->slot] ||
                                                          after->ticks == probe->first_ticks))
                       : 0) +
           (record->packet_end != 0 ? FRAMING_SCORE : 0);
}

/* ---- Events that share an id ---- */

static bool at_rest(const struct tw_ctf_input *input)
{
    return input->ended || input->idle;
}

/* The best score of `depth` events from the cursor, given the choice for the first. */
static int best_score(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor, unsigned choice,
                      unsigned depth, unsigned *choices)
{
    const struct tw_ctf_input *input = probe->space.input;
    enum tw_ctf_mark mark = tw__ctf_mark_at(&probe->space, tw__ctf_offset(cursor));
    *choices = 1;
    if (mark != TW_MARK_NONE || tw__ctf_offset(cursor) >= input->end) {
        return mark > TW_MARK_UNDECIDED || at_rest(input) ? END_SCORE : WAIT;
    }
    struct tw_ctf_cursor after = *cursor;
    struct tw_ctf_record record;
    enum tw_ctf_result result = tw__ctf_read(&probe->space, &after, choice, &record);
    *choices = record.choices;
    if (result != TW_READ_EVENT) {
        return result == TW_READ_EMPTY   ? END_SCORE
               : result != TW_READ_SHORT ? FAILURE_SCORE
               : at_rest(input)          ? CUT_SCORE
                                         : WAIT;
    }
    int own = score_event(probe, &record, cursor, &after, true, probe->seen[record.kind->slot]);
    int rest = depth > 1 ? WAIT : 0;
    for (unsigned next = 0, count = 1; depth > 1 && next < count; next++) {
        int score = best_score(probe, &after, next, depth - 1, &count);
        if (score == WAIT) {
            return WAIT;
        }
        rest = MAX(rest, score);
    }
    return own + rest;
}

static int choose(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor, unsigned choices,
                  unsigned depth, bool *tie)
{
    int best = WAIT, chosen = 0;
    bool any_cut = false;
    for (unsigned choice = 0, ignored; choice < choices; choice++) {
        int score = best_score(probe, cursor, choice, depth, &ignored);
        if (score == WAIT) {
            return -1;
        }
        any_cut |= score == CUT_SCORE;
        if (score >= best) {
            *tie = score == best;
            chosen = *tie ? chosen : (int)choice;
            best = score;
        }
    }
    return any_cut && !probe->space.input->ended && best < END_SCORE ? -1 : chosen;
}

int tw__ctf_choose(struct tw_ctf_probe *probe, const struct tw_ctf_cursor *cursor, unsigned choices,
                   bool *tie)
{
    begin(probe, cursor);
    return choose(probe, cursor, choices, CHOICE_DEPTH, tie);
}

static enum tw_ctf_result read_likeliest(struct tw_ctf_probe *probe, struct tw_ctf_cursor *cursor,
                                         struct tw_ctf_record *record)
{
    struct tw_ctf_cursor before = *cursor;
    enum tw_ctf_result result = tw__ctf_read(&probe->space, cursor, 0, record);
    if (record->choices < 2) {
        return result;
    }
    bool tie;
    int choice = choose(probe, &before, record->choices, 2, &tie);
    *cursor = before;
    return choice < 0 ? TW_READ_SHORT : tw__ctf_read(&probe->space, cursor, (unsigned)choice, record);
}

/* ---- Chains ---- */

static void add_link(struct tw_ctf_probe *probe, struct tw_ctf_chain *chain,
                     const struct tw_ctf_record *record, const struct tw_ctf_cursor *before,
                     const struct tw_ctf_cursor *after)
{
    unsigned n = chain->count++;
    bool familiar = probe->seen[record->kind->slot];
    for (unsigned i = 0; i < n; i++) {
        familiar |= chain->links[i].kind == record->kind;
    }
    chain->links[n].end = tw__ctf_offset(after);
    chain->links[n].ticks = after->ticks;
    chain->links[n].kind = record->kind;
    chain->links[n].score = (n > 0 ? chain->links[n - 1].score : 0) +
                            score_event(probe, record, before, after, n > 0 || probe->knows_time, familiar);
    if (n == 2) {
        /* Noise would hardly give three familiar events in order, within an eighth of a wrap. */
        uint64_t usual = tw__ctf_usual_step(record->time_bits);
        bool is_routine = probe->knows_time && after->ticks - probe->first_ticks < 128 * usual && familiar &&
                          probe->seen[chain->links[0].kind->slot] && probe->seen[chain->links[1].kind->slot];
        chain->steady = (is_routine || after->ticks - chain->links[0].ticks < usual) &&
                        chain->links[n].score > 0 && chain->links[0].score > STEADY_SCORE;
    }
    uint64_t size = chain->links[n].end - chain->start;
    chain->console |=
        n > 0 && size >= CONSOLE_SIZE && all_console(probe, record, chain->start, chain->links[n].end);
}

/* TW_CHAIN_FULL if the chain may go on. */
static enum tw_ctf_ending extend(struct tw_ctf_probe *probe, struct tw_ctf_cursor *cursor,
                                 struct tw_ctf_chain *chain)
{
    const struct tw_ctf_input *input = probe->space.input;
    const struct tw_ctf_cursor before = *cursor;
    uint64_t start = tw__ctf_offset(cursor);
    enum tw_ctf_mark mark = tw__ctf_mark_at(&probe->space, start);
    if (mark > TW_MARK_UNDECIDED) {
        return TW_CHAIN_AT_MARK;
    }
    if (start >= input->end || mark == TW_MARK_UNDECIDED) {
        chain->is_open = !input->ended;
        return at_rest(input) ? TW_CHAIN_EXACT : TW_CHAIN_WAITS;
    }
    struct tw_ctf_record record;
    enum tw_ctf_result result = read_likeliest(probe, cursor, &record);
    if (result == TW_READ_SHORT) {
        chain->is_open = !input->ended;
        return at_rest(input) ? TW_CHAIN_CUT : TW_CHAIN_WAITS;
    }
    if (result >= TW_READ_UNKNOWN_ID && record.packet_end != 0 && chain->count > 0) {
        tw__ctf_leave_packet(cursor);
        return TW_CHAIN_FULL;
    }
    if (result != TW_READ_EVENT) {
        bool may_be_empty = chain->count > 0 || !probe->space.metadata->framed;
        return result == TW_READ_EMPTY && may_be_empty ? TW_CHAIN_FULL : TW_CHAIN_BROKEN;
    }
    bool padded = record.stream->roles.bits[TW_REG_CONTENT_SIZE] != 0;
    uint64_t tag = padded ? UINT64_MAX : tw__ctf_find_tag(input, start, tw__ctf_offset(cursor));
    if (tag != UINT64_MAX && tag + TW_CTF_TAG_SIZE > input->end) {
        if (!at_rest(input)) {
            return TW_CHAIN_WAITS;
        }
    } else if (tag != UINT64_MAX && !tw__ctf_quotes_tag(&record)) {
        return TW_CHAIN_CUT;
    }
    add_link(probe, chain, &record, &before, cursor);
    return TW_CHAIN_FULL;
}

static bool is_familiar(const struct tw_ctf_probe *probe, const struct tw_ctf_chain *chain)
{
    for (unsigned i = 0; i < chain->count; i++) {
        unsigned times = probe->seen[chain->links[i].kind->slot];
        for (unsigned k = 0; times < 2 && k < chain->count; k++) {
            times += chain->links[k].kind == chain->links[i].kind;
        }
        if (times < 2) {
            return false;
        }
    }
    return true;
}

void tw__ctf_follow(struct tw_ctf_probe *probe, struct tw_ctf_cursor cursor, bool until_steady,
                    struct tw_ctf_chain *chain)
{
    begin(probe, &cursor);
    chain->start = tw__ctf_offset(&cursor);
    chain->count = 0;
    chain->is_open = chain->steady = chain->console = false;
    chain->ending = TW_CHAIN_FULL;
    for (unsigned records = 0; records < 4 * TW_CTF_CHAIN_LENGTH && chain->ending == TW_CHAIN_FULL &&
                               chain->count < TW_CTF_CHAIN_LENGTH && !(until_steady && chain->steady);
         records++) {
        chain->ending = extend(probe, &cursor, chain);
    }
    chain->familiar = is_familiar(probe, chain);
}

int tw__ctf_score_at(const struct tw_ctf_chain *chain, uint64_t offset)
{
    int score = 0;
    for (unsigned i = 0; i < chain->count && chain->links[i].end <= offset; i++) {
        score = chain->links[i].score;
    }
    return score;
}

int tw__ctf_peak_at(const struct tw_ctf_chain *chain, uint64_t offset)
{
    int peak = FAILURE_SCORE;
    for (unsigned i = 0; i < chain->count && chain->links[i].end <= offset; i++) {
        peak = MAX(peak, chain->links[i].score);
    }
    return peak;
}

bool tw__ctf_confirmed(const struct tw_ctf_chain *chain)
{
    if (chain->ending == TW_CHAIN_WAITS || chain->console) {
        return false;
    }
    bool meets_end = chain->ending == TW_CHAIN_EXACT || chain->ending == TW_CHAIN_AT_MARK;
    return (chain->count >= CONFIRMING_EVENTS && tw__ctf_peak_at(chain, UINT64_MAX) >= CONFIRMED) ||
           (meets_end && tw__ctf_score_at(chain, UINT64_MAX) >= CONFIRMED_BY_END);
}

bool tw__ctf_packet_reads(struct tw_ctf_probe *probe, struct tw_ctf_cursor cursor)
{
    struct tw_ctf_record record;
    do {
        if (read_likeliest(probe, &cursor, &record) > TW_READ_EMPTY) {
            return false;
        }
    } while (cursor.stream != NULL);
    return record.stream->roles.bits[TW_REG_END] < 64 || cursor.ticks <= probe->space.registers[TW_REG_END];
}
