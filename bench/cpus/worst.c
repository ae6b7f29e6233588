/* Each kind of event in each state of the buffer: with room, at the end of a block, as the buffer fills,
 * while it is full, and first after that. A heartbeat is always due, and has the longest name to repeat.
 * worst.py follows every call that measure() makes. */
#include <inttypes.h>

#include "../../recorder/src/lane.h"
#include "board.h"

#define SITE __attribute__((noipa)) static void
#define UNUSED __attribute__((unused))
#define ARGUMENTS UNUSED uint32_t a, UNUSED uint32_t b

/* A box drops nothing. It is gone round once, and then two more blocks are overwritten. */
#define MOST_CALLS ((TW_BUFFER_SIZE + 2 * TW_BLOCK_SIZE) / 8)

typedef void site(uint32_t a, uint32_t b);

SITE empty(ARGUMENTS)
{
}

SITE known(ARGUMENTS)
{
#ifdef __arm__
    __asm__ volatile("sub sp, #32\n.rept 8\nnop\n.endr\nadd sp, #32");
#else
    __asm__ volatile("addi sp, sp, -32\n.rept 8\nnop\n.endr\naddi sp, sp, 32");
#endif
}

SITE begin(ARGUMENTS)
{
    TW_ZONE_BEGIN("zone");
}

SITE end(ARGUMENTS)
{
    TW_ZONE_END();
}

SITE logged(ARGUMENTS)
{
    TW_LOG_INFO("%" PRIu32 " and %" PRIu32, a, b);
}

SITE entered(ARGUMENTS)
{
    tw_irq_enter();
}

SITE left(ARGUMENTS)
{
    tw_irq_exit();
}

SITE switched(ARGUMENTS)
{
    tw_thread_switch(a);
}

SITE drain(ARGUMENTS)
{
    tw_drain();
}

SITE was_dropped(void)
{
}

static size_t discard(UNUSED void *unused, UNUSED const uint8_t *bytes, size_t size)
{
    return size;
}

__attribute__((noipa)) static bool measure(site *called)
{
#if TW__STREAMS
    tw__lanes->last_heartbeat = board_now() - BOARD_CLOCK_HZ;
#endif
    uint32_t lost = tw__lanes->context.lost;
    called(UINT32_MAX - 1, UINT32_MAX);
    if (tw__lanes->context.lost == lost) {
        return false;
    }
    was_dropped();
    return true;
}

int main(void)
{
    static site *const events[] = {begin, end, logged, entered, left, switched};
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = discard});
    for (uint32_t thread = 0; thread < TW_NAME_SLOTS; thread++) {
        tw_thread_name(thread, "a name that is longer than the sixty-three bytes that are kept of one");
    }
    measure(empty);
    measure(known);
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        for (uint32_t calls = 0; calls < MOST_CALLS && !measure(events[i]); calls++) {
        }
        measure(events[i]);

        /* No heartbeat is due in these, so it is the event that has to tell of the drops. */
        while (tw_drain()) {
        }
        measure(events[i]);
        for (uint32_t calls = 0; calls < TW_FRAME_SIZE; calls++) {
            events[i](UINT32_MAX - 1, UINT32_MAX);
        }
        measure(drain);
        measure(drain);
        while (tw_flush()) {
        }
    }
    return 0;
}
