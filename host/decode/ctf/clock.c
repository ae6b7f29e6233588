#include "decode/ctf/clock.h"

#define NS_PER_SECOND UINT64_C(1000000000)
#define COUNTER_RANGE (UINT64_C(1) << 32)
#define ABSURD_STEP (UINT64_C(1) << 50) /* 13 days of nanoseconds */

/* Zephyr's kind of timestamp, which no clock and no packet vouches for. Any other narrow one just wraps. */
static bool is_loose(const struct tw_ctf_record *record)
{
    const struct tw_ctf_roles *roles = &record->stream->roles;
    return record->time_bits >= 24 && record->time_bits < 64 && roles->clock == NULL &&
           roles->bits[TW_REG_BEGIN] == 0;
}

/* ---- Delayed layers ---- */

void tw__ctf_clock_note(struct tw_ctf_clock *clock, enum tw_ctf_part part, uint64_t time)
{
    if (part == TW_PART_INFERENCE_ENTER && clock->open_inferences++ == 0) {
        clock->opened_at = time;
        clock->has_layers = false;
    } else if (part == TW_PART_LAYER) {
        clock->has_layers = true;
    } else if (part == TW_PART_INFERENCE_EXIT) {
        uint64_t start = clock->open_inferences > 0 ? clock->opened_at : time - MIN(time, COUNTER_RANGE / 2);
        clock->open_inferences -= clock->open_inferences > 0;
        clock->ended.known = true;
        clock->ended.had_layers = clock->has_layers;
        clock->ended.start = clock->ended.next = start;
        clock->ended.end = time;
    }
}

void tw__ctf_clock_interrupt(struct tw_ctf_clock *clock)
{
    clock->damaged_at = clock->last;
    clock->open_inferences = 0;
    clock->ended.known = false;
}

static bool within_ended(struct tw_ctf_clock *clock, const struct tw_ctf_record *record, uint64_t ticks,
                         uint64_t *time)
{
    if (is_loose(record)) { /* in their order, as the inference may have lasted longer than a wrap */
        *time = tw__ctf_extend(clock->ended.next, ticks, record->time_bits);
        if (*time > clock->ended.end) {
            *time = tw__ctf_extend(clock->ended.start, ticks, record->time_bits);
        }
    } else {
        *time = ticks + clock->shift;
        *time -= *time > clock->ended.end ? clock->last_shift : 0;
    }
    return *time >= clock->ended.start && *time <= clock->ended.end;
}

bool tw__ctf_clock_delayed(struct tw_ctf_clock *clock, const struct tw_ctf_record *record, uint64_t ticks,
                           uint64_t *time)
{
    if (tw__ctf_clock_awaits_layers(clock) && ticks != clock->last &&
        within_ended(clock, record, ticks, time)) {
        clock->ended.next = *time;
        clock->delays = true;
        return true;
    }
    /* The inference's own events may have been lost. */
    uint64_t mask = tw__ctf_mask(record->time_bits);
    uint64_t back = (clock->last - ticks) & mask;
    *time = clock->last + clock->shift - back;
    return clock->delays && !clock->ended.known && back > 0 && back <= MIN(mask, COUNTER_RANGE) / 2 &&
           back <= clock->last;
}

/* ---- Other odd times ---- */

/* A layer after an inference that had none goes back by itself: it says nothing against earlier events. */
static bool may_be_delayed(const struct tw_ctf_clock *clock, const struct tw_ctf_chain *chain, unsigned link)
{
    bool has_ended = clock->ended.known && clock->open_inferences == 0;
    for (unsigned i = 0; i < link; i++) {
        has_ended |= chain->links[i].kind->part == TW_PART_INFERENCE_EXIT;
    }
    return chain->links[link].kind->part == TW_PART_LAYER && has_ended &&
           (clock->delays || !clock->has_layers);
}

/* How many events come before the time leaps back to where it was; 0 if it does not. */
static unsigned excursion_of(const struct tw_ctf_clock *clock, const struct tw_ctf_chain *chain,
                             unsigned bits)
{
    uint64_t mask = tw__ctf_mask(bits);
    uint64_t away = (chain->links[0].ticks - clock->last) & mask;
    away = MIN(away, (0 - away) & mask);
    for (unsigned i = 1; i < chain->count; i++) {
        uint64_t past = (chain->links[i].ticks - clock->last) & mask;
        uint64_t leap = (chain->links[i].ticks - chain->links[i - 1].ticks) & mask;
        if (past < MIN(away / 2, tw__ctf_usual_step(bits))) {
            return leap >= away / 2 && !may_be_delayed(clock, chain, i) ? i : 0;
        }
    }
    return 0;
}

static enum tw_ctf_placing place_loose(const struct tw_ctf_clock *clock, const struct tw_ctf_record *record,
                                       const struct tw_ctf_chain *chain, uint64_t *time)
{
    uint64_t range = UINT64_C(1) << record->time_bits, usual = tw__ctf_usual_step(record->time_bits);
    uint64_t back = range - (chain->links[0].ticks - clock->last);

    /* Reading may resume at a false event, which would put a whole wrap between the true ones. */
    if (clock->damaged_at != 0 && clock->damaged_at == clock->last && chain->count > 1 &&
        chain->links[1].ticks - clock->last - range < range / 4 && back >= usual) {
        return TW_PLACED_NOWHERE;
    }

    /* Long silences can add up to a whole wrap by chance, so an excursion counts only amid busy events. */
    unsigned away = excursion_of(clock, chain, record->time_bits);
    if (away + 1 >= chain->count || chain->links[away + 1].ticks - chain->links[away].ticks >= usual ||
        clock->last - clock->before_last >= usual) {
        away = 0;
    }
    if (back <= clock->last && back < (away > 0 ? range / 4 : usual)) {
        *time = clock->last - back;
        return TW_PLACED_LATE;
    }
    return away == 1 ? TW_PLACED_NOWHERE : TW_PLACED;
}

/* The period of a 32-bit counter that overflowed between `last` and `ticks`; 0 if no single one fits. */
static uint64_t find_period(const struct tw_ctf_clock *clock, uint64_t ticks, uint64_t frequency)
{
    uint64_t period = clock->period != 0 ? clock->period : COUNTER_RANGE;
    if (clock->last < period && period - clock->last + ticks <= MAX(2 * clock->longest, period / 16)) {
        return period;
    }
    /* Nanoseconds that were scaled from a counter of a whole number of megahertz. */
    const uint64_t at_one_megahertz = COUNTER_RANGE * 1000;
    uint64_t megahertz = at_one_megahertz / clock->last;
    if (frequency != NS_PER_SECOND || megahertz < 2) {
        return 0;
    }
    period = at_one_megahertz / megahertz;
    uint64_t silence = period - clock->last + ticks;
    uint64_t other_silence = at_one_megahertz / (megahertz - 1) - clock->last + ticks;
    uint64_t believable = MAX(2 * clock->longest, NS_PER_SECOND / 1000);
    return silence <= believable && other_silence > believable ? period : 0;
}

static enum tw_ctf_placing place_earlier(struct tw_ctf_clock *clock, const struct tw_ctf_record *record,
                                         const struct tw_ctf_chain *chain, uint64_t *time)
{
    uint64_t ticks = chain->links[0].ticks, frequency = record->stream->frequency;
    uint64_t back = clock->last - ticks;
    bool fell = ticks < clock->last / 2 && back > frequency / 20;
    unsigned away = excursion_of(clock, chain, 64);
    if (away == 1 && fell) {
        return TW_PLACED_NOWHERE;
    }
    if (away > 0 || (!fell && (back < frequency / 250 || record->kind->part == TW_PART_LAYER))) {
        *time = ticks + clock->shift;
        return TW_PLACED_LATE;
    }
    uint64_t period = find_period(clock, ticks, frequency);
    clock->period = period != 0 ? period : clock->period;
    clock->last_shift = period != 0 ? period : back;
    clock->shift += clock->last_shift;
    clock->last = ticks;
    *time = tw__ctf_clock_advance(clock, ticks);
    return period != 0 ? TW_PLACED_OVERFLOW : TW_PLACED_STEP;
}

enum tw_ctf_placing tw__ctf_clock_place(struct tw_ctf_clock *clock, const struct tw_ctf_record *record,
                                        const struct tw_ctf_chain *chain, uint64_t *time)
{
    uint64_t ticks = chain->links[0].ticks;
    enum tw_ctf_placing placing = TW_PLACED;
    if (!clock->running) {
        clock->running = record->time_bits != 0 || !record->stream->has_time || record->packet_end != 0;
        clock->last = ticks;
    } else if (is_loose(record) && ticks - clock->last >= tw__ctf_usual_step(record->time_bits)) {
        placing = place_loose(clock, record, chain, time);
    } else if (ticks < clock->last) {
        return place_earlier(clock, record, chain, time);
    } else if (record->time_bits == 64 && ticks > clock->last &&
               (excursion_of(clock, chain, 64) == 1 ||
                (ticks - clock->last >= ABSURD_STEP && chain->count == 1 &&
                 record->stream->roles.clock == NULL))) {
        placing = TW_PLACED_NOWHERE;
    }
    if (placing == TW_PLACED) {
        clock->longest = MAX(clock->longest, ticks - clock->last);
        *time = tw__ctf_clock_advance(clock, ticks);
    }
    return placing;
}
