#include "../include/tracewire/watch.h"

#if TW_ENABLED && TW__ON_TARGET && TW_WATCH_SLOTS > 0
#include "lane.h"
#if TW__STREAMS && TW_CONTROL
#include "remote.h"
#elif !TW__STREAMS
#include "black_box/box.h"
#endif

#define REPEATS_PER_SECOND 2

/* A slot's label is its record's site, the variable's size, and a count that makes each use differ. A size of
 * 0 is a free slot, and one of TAKEN is being filled. */
#define SITE_MASK 0xffffu
#define SIZE_SHIFT 16
#define TAKEN 0xfu
#define ONE_USE (1u << 20)

static struct slot {
    volatile uint32_t label, address;
    uint32_t recorded_label, recorded[2]; /* only the poll uses these */
} slots[TW_WATCH_SLOTS];

static struct {
    volatile uint32_t start, size;
} regions[TW_WATCH_REGIONS];
static volatile uint32_t region_count;

TW__INLINE uint32_t size_of(uint32_t label)
{
    return label >> SIZE_SHIFT & 0xf;
}

static enum tw_wire_watch_reply add(uint32_t site, uint32_t address, uint32_t size)
{
    if ((size != 1 && size != 2 && size != 4 && size != 8) || (address & (size - 1) & 3) != 0) {
        return TW_WATCH_MISALIGNED;
    }
    uint32_t wanted = size << SIZE_SHIFT | site;
    for (const struct slot *slot = slots; slot < slots + TW_WATCH_SLOTS; slot++) {
        if (slot->label % ONE_USE == wanted && slot->address == address) {
            return TW_WATCH_ACCEPTED;
        }
    }
    for (struct slot *slot = slots; slot < slots + TW_WATCH_SLOTS; slot++) {
        uint32_t label = slot->label;
        if (size_of(label) == 0 && tw__arch_replace(&slot->label, label, label | TAKEN << SIZE_SHIFT)) {
            tw__fence();
            slot->address = address;
            tw__fence();
            slot->label = (label + ONE_USE) | wanted;
            return TW_WATCH_ACCEPTED;
        }
    }
    return TW_WATCH_NO_SLOT;
}

bool tw__watch(uint32_t number, const volatile void *variable, uint32_t size)
{
    enum tw_wire_watch_reply reply = add(number + TW_WATCH_FIRST_SITE, (uintptr_t)variable, size);
    if (reply != TW_WATCH_ACCEPTED) {
        tw__record1(TW__HEADER(TW_TAG_WATCH_REPLY, 1, reply), number);
    }
    return reply == TW_WATCH_ACCEPTED;
}

bool tw_watch_allow(const volatile void *start, size_t size)
{
    uint32_t index;
    do {
        index = region_count;
        if (index == TW_WATCH_REGIONS) {
            return false;
        }
    } while (!tw__arch_replace(&region_count, index, index + 1));
    regions[index].start = (uintptr_t)start;
    tw__fence();
    regions[index].size = size;
    return true;
}

#if TW__STREAMS && TW_CONTROL

static bool is_allowed(uint32_t address, uint32_t size)
{
    for (uint32_t i = 0; i < TW_WATCH_REGIONS; i++) {
        uint32_t room = regions[i].size;
        tw__fence();
        uint32_t start = regions[i].start;
        if (size <= room && address >= start && address - start <= room - size) {
            return true;
        }
    }
    return false;
}

void tw__watch_command(const uint32_t *words, uint32_t count)
{
    if (count >= 2 && words[1] != 0) {
        uint32_t address = words[0], size = words[1];
        enum tw_wire_watch_reply reply =
            is_allowed(address, size) ? add(size, address, size) : TW_WATCH_NOT_ALLOWED;
        tw__record2(TW__HEADER(TW_TAG_WATCH_REPLY, 2, reply), address, size);
        return;
    }
    for (struct slot *slot = slots; slot < slots + TW_WATCH_SLOTS; slot++) {
        uint32_t label = slot->label;
        if ((label & SITE_MASK) != 0 && (label & SITE_MASK) < TW_WATCH_FIRST_SITE) {
            slot->label = label - label % ONE_USE;
        }
    }
}

#endif

/* One access of the variable's own width. Two words are read again if a writer came between them. */
static void read_variable(uint32_t address, uint32_t size, uint32_t value[2])
{
    const volatile uint32_t *words = (const volatile uint32_t *)address;
    value[1] = 0;
    if (size == 1) {
        value[0] = *(const volatile uint8_t *)address;
    } else if (size == 2) {
        value[0] = *(const volatile uint16_t *)address;
    } else if (size == 4) {
        value[0] = words[0];
    } else {
        do {
            value[1] = words[1];
            value[0] = words[0];
        } while (value[1] != words[1]);
    }
}

static void poll(struct slot *slot, bool repeats)
{
    uint32_t label = slot->label;
    tw__fence();
    uint32_t words[3];
    words[0] = slot->address;
    tw__fence();
    uint32_t size = size_of(label), site = label & SITE_MASK;
    if (site == 0 || slot->label != label) {
        return;
    }
    read_variable(words[0], size, words + 1);
    if (repeats || label != slot->recorded_label || words[1] != slot->recorded[0] ||
        words[2] != slot->recorded[1]) {
        slot->recorded_label = label;
        slot->recorded[0] = words[1];
        slot->recorded[1] = words[2];
        uint32_t skipped = site >= TW_WATCH_FIRST_SITE;
        tw__record(TW__HEADER(TW_TAG_WATCH, (size == 8 ? 3u : 2u) - skipped, site), words + skipped);
    }
}

#if TW__STREAMS

static bool is_time_to_repeat(void)
{
    static uint32_t repeated_at, repeated_quarter;
    uint32_t now = tw__upwards(TW__CLOCK_READING()), quarter = tw__lanes[0].context.quarters;
    bool repeats = ((now - repeated_at) & TW__TIME_MASK) > tw__lanes[0].clock_hz / REPEATS_PER_SECOND ||
                   quarter - repeated_quarter >= 4;
    if (repeats) {
        repeated_at = now;
        repeated_quarter = quarter;
    }
    return repeats;
}

#else

/* Twice in a lap of the ring, so that the box always has a value, and an idle target overwrites nothing. */
static bool is_time_to_repeat(void)
{
    static uint32_t repeated_at[TW__LANE_COUNT];
    const struct tw__state *state = tw__lane_now();
    uint32_t number = tw__number_of(state), moves = state->released;
    uint32_t blocks = (tw__rings[number].last - tw__rings[number].first) / TW_BLOCK_SIZE + 1;
    bool repeats = moves - repeated_at[number] > blocks / 2;
    if (repeats) {
        repeated_at[number] = moves;
    }
    return repeats;
}

#endif

void tw_watch_poll(void)
{
    static volatile uint32_t is_polling;
    if (tw__lanes[TW__LANE_COUNT - 1].head == 0 || !tw__arch_replace(&is_polling, 0, 1)) {
        return;
    }
    tw__fence();
    bool repeats = is_time_to_repeat();
    for (struct slot *slot = slots; slot < slots + TW_WATCH_SLOTS; slot++) {
        poll(slot, repeats);
    }
    tw__fence();
    is_polling = 0;
}

#endif
