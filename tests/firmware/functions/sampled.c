/* Spends 60%, 30% and 10% of its time in three loops: in main, inlined in a thread on the process stack, and
 * in an interrupt. */
#include <tracewire/sampling.h>

#include "board.h"

#define ROUNDS 40
#define PERIOD_US 67
#define TURNS 1000

/* Compilers put the whole of a macro on the line that uses it. */
#ifdef __riscv
#define SPIN(turns) __asm__ volatile("mv t0, %0\n1: addi t0, t0, -1\nbnez t0, 1b" : : "r"(turns) : "t0")
#else
#define SPIN(turns) \
    __asm__ volatile(".syntax unified\nmov r3, %0\n1: subs r3, #1\nbne 1b" : : "r"(turns) : "r3", "cc")
#endif

__attribute__((noinline)) static void sixty(void)
{
    SPIN(40 * TURNS); /* forty of them */
    SPIN(20 * TURNS); /* twenty of them */
}

static inline __attribute__((always_inline)) void thirty(void)
{
    SPIN(30 * TURNS);
}

__attribute__((noinline)) static void thread(void)
{
    thirty();
}

__attribute__((noinline)) static void ten(void)
{
    SPIN(10 * TURNS);
}

#ifdef __riscv

struct board_frame *trap_handler(struct board_frame *frame)
{
    tw_sample();
    BOARD_COMPARE(0) = board_now() + 10 * PERIOD_US * BOARD_TICKS_PER_US;
    return frame;
}

static void start(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = board_write});
    BOARD_COMPARE(0) = board_now();
    board_enable_interrupts();
}

static void run_others(void)
{
    thread();
    ten();
}

#else

TW_SAMPLING_HANDLER(timer0_handler)
{
    BOARD_TIMER0->clear = 1;
}

void timer1_handler(void)
{
    ten();
}

static void start(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    BOARD_TIMER0->reload = 10 * PERIOD_US * BOARD_TICKS_PER_US;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0);
    board_enable_irq(BOARD_TIMER1_IRQ, 0x80);
}

static void run_others(void)
{
    static uint64_t stack[64];
    __asm__ volatile(".syntax unified\nmsr psp, %0\nmovs r0, #2\nmsr control, r0\nisb\nblx %1\n"
                     "movs r0, #0\nmsr control, r0\nisb"
                     :
                     : "l"(stack + 64), "l"(thread)
                     : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory");
    BOARD_REGISTER(0xe000e200) = 1u << BOARD_TIMER1_IRQ;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

#endif

int main(void)
{
    start();
    for (int round = 0; round < ROUNDS; round++) {
        sixty();
        run_others();
        tw_drain();
    }
    while (tw_flush()) {
    }
    return 0;
}
