/* Knows nothing of function tracing: calls in two threads and an interrupt, over a transport of its own, and
 * then more than the buffer holds. FILTER may include or exclude a function, and JUMPS adds longjmp. */
#include <tracewire/functions.h>

#include "board.h"

#define NOINLINE __attribute__((noinline))

void from_cplusplus(void);

NOINLINE static void leaf(void)
{
    for (volatile int i = 0; i < 20; i++) {
    }
}

static inline __attribute__((always_inline)) void inlined(void)
{
    leaf();
}

NOINLINE static void middle(void)
{
    leaf();
    inlined();
}

NOINLINE static void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1) {
        recurse(depth - 1);
    }
}

NOINLINE static void acknowledge(void)
{
    __asm__ volatile("");
}

#ifndef __riscv
void timer1_handler(void)
{
    TW_IRQ();
    acknowledge();
}

/* As a kernel's would be. Nothing can instrument it and leave it working. */
__attribute__((naked)) void pendsv_handler(void)
{
    __asm__("bx lr");
}
#endif

NOINLINE static void worker_job(void)
{
    acknowledge();
}

/* The interrupt and the other thread come while this one is at its depth limit. */
NOINLINE static void preempted(void)
{
#ifndef __riscv
    BOARD_REGISTER(0xe000e200) = 1u << BOARD_TIMER1_IRQ;
    BOARD_REGISTER(0xe000ed04) = 1u << 28;
    __asm__ volatile("dsb\nisb" ::: "memory");
#endif
    tw_thread_switch(7);
    worker_job();
    tw_thread_switch(0);
}

/* A zone that does not nest with the functions. */
NOINLINE static void begin_zone(void)
{
    TW_ZONE_BEGIN("crossing");
}

NOINLINE static void top(void)
{
    begin_zone();
    middle();
    TW_ZONE_END();
    preempted();
    recurse(5);
    from_cplusplus();
}

NOINLINE static void flooded(void)
{
    __asm__ volatile("");
}

NOINLINE static void across_the_gap(void)
{
    for (int i = 0; i < 1000; i++) {
        flooded();
    }
    while (tw_flush()) {
    }
}

#ifdef JUMPS
#include <setjmp.h>

static jmp_buf landing;

NOINLINE static void thrower(void)
{
    longjmp(landing, 1);
}

NOINLINE static void abandoned(void)
{
    thrower();
}

/* Its frame reaches below those that were jumped out of. */
NOINLINE static void large(void)
{
    volatile char room[200];
    room[0] = 0;
    (void)room[0];
}

NOINLINE static void catcher(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (setjmp(landing) == 0) {
            abandoned();
        }
        if (i % 2 == 1) {
            large();
        }
    }
    if (setjmp(landing) == 0) {
        abandoned();
    }
}
#endif

NOINLINE static size_t send_byte(const uint8_t *byte)
{
#ifdef __riscv
    return board_write(NULL, byte, 1);
#else
    return tw_uart_write(&board_uart, byte, 1);
#endif
}

static size_t transport(void *context, const uint8_t *bytes, size_t size)
{
    (void)context, (void)size;
    return send_byte(bytes);
}

#ifdef TW_CLOCK_FUNCTION
uint32_t TW_CLOCK_FUNCTION(void);
uint32_t TW_CLOCK_FUNCTION(void)
{
    return board_now();
}
#endif

int main(void)
{
#ifdef FILTER
    FILTER;
#endif
#ifndef __riscv
    board_enable_irq(BOARD_TIMER1_IRQ, 0);
#endif
    top(); /* before the recording */
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = transport});
    if (TW_EXCLUDE_FUNCTION(leaf)) {
        return 1;
    }
    top();
    tw_thread_name(7, "worker");
    while (tw_flush()) {
    }
#ifdef JUMPS
    catcher();
    while (tw_flush()) {
    }
#endif
    across_the_gap();
    top();
    while (tw_flush()) {
    }
    return 0;
}
