/* The common case of recording, for a port that does not have it in assembly: the record fits in the current
 * block. Anything else goes to tw__lane_append(). */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "../src/lane.h"

#ifndef TW__ARCH_RECORDS

/* Take room for `count` words and store the header. Returns false if the general path has to. */
TW__INLINE bool reserve(uint32_t header, uint32_t count, volatile uint32_t **start, uint32_t *time)
{
    uint32_t size = (8 + 4 * count) << TW__HEAD_SHIFT;
#if defined(TW__ARCH_RESERVES)
    _Static_assert(offsetof(struct tw__state, clock) == 4, "the clock's address follows the head");
    uint32_t failed;
    TW__ARCH_RESERVE(&tw__lanes->head, size, TW__HEAD_SHIFT, *start, *time, failed);
    if (__builtin_expect(failed != 0, 0)) {
        return false;
    }
#else
    struct tw__state *state = tw__lane_now();
    uint32_t released = state->released;
    tw__fence();
    uint32_t head = state->head;
    tw__fence();
    if (__builtin_expect(!TW__STREAMS || head < size || (TW_CORES > 1 && state != tw__lane_now()), 0)) {
        return false;
    }
    *time = TW__CLOCK_READING();
    tw__fence();
    if (__builtin_expect(!tw__arch_swap(&state->head, head, head - size, &state->released, released), 0)) {
        return false;
    }
    tw__fence();
    *start = (volatile uint32_t *)tw__head_address(head - size);
#endif
    (*start)[count + 1] = header;
    if (count > 0) {
        tw__fence();
    }
    return true;
}

TW__INLINE void commit(volatile uint32_t *place, uint32_t time)
{
    tw__fence();
    *place = time | TW__COMMITTED;
}

/* Apart, so that the common case needs no stack. */
__attribute__((noinline)) static void append(uint32_t header, uint32_t a, uint32_t b)
{
    const uint32_t words[] = {a, b};
    tw__lane_append(header, words);
}

void tw__record0(uint32_t header)
{
    volatile uint32_t *start;
    uint32_t time;
    if (reserve(header, 0, &start, &time)) {
        commit(start, time);
    } else {
        tw__lane_append(header, NULL);
    }
}

void tw__record1(uint32_t header, uint32_t a)
{
    volatile uint32_t *start;
    uint32_t time;
    if (reserve(header, 1, &start, &time)) {
        start[0] = a;
        commit(start + 1, time);
    } else {
        append(header, a, a);
    }
}

void tw__record2(uint32_t header, uint32_t a, uint32_t b)
{
    volatile uint32_t *start;
    uint32_t time;
    if (reserve(header, 2, &start, &time)) {
        start[0] = a;
        start[1] = b;
        commit(start + 2, time);
    } else {
        append(header, a, b);
    }
}

void tw__record(uint32_t header, const uint32_t *words)
{
    volatile uint32_t *start;
    uint32_t time;
    uint32_t count = tw__words_of(header);
    if (reserve(header, count, &start, &time)) {
        do {
            *start++ = *words++;
        } while (--count > 0);
        commit(start, time);
    } else {
        tw__lane_append(header, words);
    }
}

#endif
#endif
