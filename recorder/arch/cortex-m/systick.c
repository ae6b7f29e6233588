/* A 32-bit clock from SysTick, with whatever period the application gives it.
 *
 * The time is the periods that have ended plus the place in this one, so the task is to know of each wrap
 * as soon as the counter shows it:
 *
 *   - The first reading inside SysTick's handler counts the wrap.
 *   - Before the handler is entered, its pending bit tells. A thread needs no more.
 *   - Entering clears that bit, and a higher handler can come before the wrap is counted. Only COUNTFLAG
 *     still tells then. Reading clears it, so the handler that finds it leaves a note; and one that comes
 *     between that load and the note finds the flag among the registers that its own entry saved.
 *   - A wrap that raised no interrupt, and a restart of the timer, show as time going back. A period is
 *     added, or as much more as a shortened period needs. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__CORTEX_M && TW_CLOCK_SYSTICK
#include "../select.h"

struct systick {
    volatile uint32_t control, reload, value;
};
#define SYSTICK ((struct systick *)0xe000e010u)
#define ENABLE 1u
#define INTERRUPTS 2u
#define CORE_CLOCK 4u
#define COUNTFLAG (1u << 16)
#define LONGEST_RELOAD 0xffffffu

#define ICSR (*(volatile uint32_t *)0xe000ed04u)
#define SYSTICK_PENDING (1u << 26)

/* The words from a stack pointer down to the R0 that an exception saves there. */
#define SMALLEST_FRAME 8
#define LARGEST_FRAME 43 /* with all the floating-point registers, and padding */

static struct {
    volatile uint32_t counted; /* ticks in the periods that SysTick's handler has counted */
    volatile uint32_t note;    /* counted + 1 if the next period has begun */
    volatile uint32_t reader;  /* the stack pointer of a handler that is taking COUNTFLAG, or 0 */
    volatile uint32_t added;   /* ticks in the periods that were added */
    volatile uint32_t last;    /* the latest reading */
} clock;

_Static_assert(offsetof(__typeof__(clock), note) == 4 && offsetof(__typeof__(clock), reader) == 8,
               "take_flag");

bool tw__arch_start_clock(void)
{
    if ((SYSTICK->control & ENABLE) == 0) {
        SYSTICK->reload = LONGEST_RELOAD;
        SYSTICK->value = 0;
        SYSTICK->control = ENABLE | CORE_CLOCK;
    }
    return (SYSTICK->control & ENABLE) != 0; /* SysTick is optional, and reads as zeros if absent */
}

TW__INLINE bool tells_of_wrap(uint32_t control)
{
    return (~control & (COUNTFLAG | INTERRUPTS)) == 0;
}

/* Where its registers are depends on the floating-point state, so R0 and R2 mark the place. An older frame
 * with the same marks tells of the same wrap. Both handlers run on the main stack. */
static bool reader_has_flag(uint32_t reader, uint32_t note)
{
    const volatile uint32_t *stack = (const volatile uint32_t *)reader, *own;
    __asm__ __volatile__("mov %0, sp" : "=r"(own));
    for (const volatile uint32_t *r = stack - SMALLEST_FRAME; r >= stack - LARGEST_FRAME && r >= own; r--) {
        if (r[0] == reader && r[2] == note && tells_of_wrap(r[1])) {
            return true;
        }
    }
    return false;
}

/* If the period that began at `counted` has ended, see that the note says so. Only for handlers. */
TW__INLINE void take_flag(uint32_t counted, uint32_t outer)
{
    uint32_t missing = COUNTFLAG | INTERRUPTS;
    register uint32_t stack __asm__("r0");
    register uint32_t control __asm__("r1");
    register uint32_t note __asm__("r2") = counted + 1;
    __asm__ __volatile__(".syntax unified\n"
                         "movs %1, #0\n"
                         "mov %0, sp\n"
                         "str %0, [%[clock], #8]\n"
                         "ldr %1, [%[timer]]\n"
                         "bics %2, %1\n"
                         "bne 1f\n"
                         "str %[note], [%[clock], #4]\n"
                         "1: mov %2, %[outer]\n"
                         "str %2, [%[clock], #8]"
                         : "=&l"(stack), "=&l"(control), "+&l"(missing)
                         : [note] "l"(note), [outer] "h"(outer), [clock] "l"(&clock), [timer] "l"(SYSTICK)
                         : "cc", "memory");
}

__attribute__((noinline)) static uint32_t read_in_every_case(void)
{
    uint32_t exception = tw__arch_exception();
    for (;;) {
        uint32_t last = clock.last;
        uint32_t added = clock.added;
        uint32_t counted = clock.counted;
        uint32_t period = SYSTICK->reload + 1;
        uint32_t value = SYSTICK->value;

        if (exception != 0) {
            uint32_t outer = clock.reader;
            if (outer != 0 && reader_has_flag(outer, counted + 1)) {
                clock.note = counted + 1;
            }
            take_flag(counted, outer);
        }
        if (clock.note == counted + 1 || (exception == 0 && (ICSR & SYSTICK_PENDING) != 0)) {
            value = SYSTICK->value; /* the first reading may be from before the wrap */
            counted += period;
            if (exception == TW__SYSTICK_EXCEPTION) {
                clock.counted = counted;
            }
        }

        /* Reaching 0 is the wrap, which may or may not have been counted within that tick. */
        uint32_t now = counted + added + period - value;
        if (value == 0 && (int32_t)(now - period - last) >= 0) {
            now -= period;
        }

        /* Every reading stores itself, so `last` is unchanged only if no other came in between. */
        if ((int32_t)(now - last) < 0) {
            uint32_t step = last - now > period ? last - now : period;
            tw__arch_swap(&clock.added, added, added + step, &clock.last, last);
        } else if (tw__arch_replace(&clock.last, last, now)) {
            return now;
        }
    }
}

/* The same for the common case: no wrap, and no other reader. */
uint32_t tw__systick_now(void)
{
    uint32_t last = clock.last;
    uint32_t counted = clock.counted;
    uint32_t now = counted + clock.added + SYSTICK->reload + 1;
    uint32_t value = SYSTICK->value;
    if (value == 0) {
        return read_in_every_case();
    }
    now -= value;

    if (tw__arch_exception() == 0) {
        if ((ICSR & SYSTICK_PENDING) != 0) {
            return read_in_every_case();
        }
    } else if (clock.reader == 0) {
        take_flag(counted, 0);
    } else {
        return read_in_every_case();
    }
    if (clock.note == counted + 1 || (int32_t)(now - last) < 0 ||
        !tw__arch_swap(&clock.last, last, now, &clock.last, last)) {
        return read_in_every_case();
    }
    return now;
}

#endif
