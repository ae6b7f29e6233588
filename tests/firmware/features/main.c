/* Uses every part of the recorder's interface once. tests/e2e/test_recorder.py holds what must come out. */
#include <inttypes.h>

#include "features.h"

enum colour {
    RED,
    GREEN = 5
};
struct opaque;
struct flags {
    unsigned mode : 3;
    signed trim : 4;
};

/* For the build with -fstack-protector-all. */
uint32_t __stack_chk_guard = 0x12345678;

void __stack_chk_fail(void);
void __stack_chk_fail(void)
{
    board_exit(1);
}

static int calls;

static int next_call(void)
{
    return ++calls;
}

static void numbers(void)
{
    TW_LOG_TRACE("no arguments, 100%% text\n");
    TW_LOG_DEBUG("%d %u %x", -2147483647 - 1, 4294967295u, -1);
    TW_LOG_INFO("%" PRId32 " %" PRIx32 " %lx", INT32_C(-7), UINT32_C(0xdeadbeef), -2l);
    TW_LOG_WARN("%lld %llu", -9223372036854775807ll - 1, 18446744073709551615ull);
    TW_LOG_ERROR("%.3f %e %g", 3.14159f, -2.5e-300, 0.1f);
    TW_LOG_INFO("%hhd %hu %c %5d|%-5d|%05d %+d %#x %o %zu", (signed char)-3, (unsigned short)65535, 'z', 42,
                42, 42, 42, 255u, 8u, sizeof(uint32_t));
    TW_LOG_INFO("%*d %.*f", 4, 7, 1, 2.25);

    struct flags flags = {5, -3};
    bool yes = true;
    TW_LOG_INFO("%d %d %d %d", flags.mode, flags.trim, GREEN, yes);
    TW_LOG_INFO("%d %d %d", next_call(), next_call(), next_call());
    TW_LOG_INFO("%lld %lld %lld %lld %lld %lld %f %f %f %f %f %d", 1ll, 2ll, 3ll, 4ll, 5ll, -6ll, 7.0, 8.0,
                9.0, 10.0, 11.0, -12);
}

static void strings(void)
{
    static const char *volatile none;
    char changing[] = "before";
    TW_LOG_INFO("[%s] [%8s] [%-4s] [%.2s] [%s] [%s]", changing, "right", "l", "cut", "", none);
    changing[0] = 'B';
    TW_LOG_INFO("%s", "0123456789012345678901234567890123456789012345678901234567890ab");
    TW_LOG_INFO("%s", "0123456789012345678901234567890123456789012345678901234567890abc");
    TW_LOG_INFO("%p %p", (void *)0x20001234, (const void *)(struct opaque *)0);
    TW_LOG_INFO("\"quoted\" \\ \x41\102 \u00b5s; @ {a|b} $1 # /* */ "
                "joined");
}

static int leave_early(int how)
{
    TW_ZONE("scoped", how);
    if (how == 0) {
        return 0;
    }
    TW_ZONE("second in one block");
    board_work_us(100);
    return 1;
}

static void zones(void)
{
    leave_early(0);
    leave_early(1);
    TW_ZONE_BEGIN("explicit", calls + 1, "a,b", 1.5f);
    board_work_us(200);
    TW_ZONE_END_WITH(-calls);
    TW_ZONE_BEGIN("plain");
    TW_ZONE_END();
    shared_inline();
}

static void counters(void)
{
    TW_COUNTER("level", -5);
    TW_COUNTER("level", 2.5f);
    TW_COUNTER("wide", 1ull << 40);
    TW_COUNTER("precise", 0.1);
    for (int i = 0; i < 3; i++) {
        TW_FRAME_MARK("frames");
        board_work_us(50);
    }
}

static void pend(int irq)
{
    BOARD_REGISTER(0xe000e200u) = 1u << irq;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

void timer0_handler(void)
{
    TW_IRQ();
    TW_LOG_INFO("outer begins");
    pend(BOARD_TIMER1_IRQ);
    TW_LOG_INFO("outer ends");
}

void timer1_handler(void)
{
    tw_irq_enter();
    TW_LOG_INFO("inner");
    tw_irq_exit();
}

static void contexts(void)
{
    TW_IRQ_NAME(BOARD_TIMER0_IRQ, "outer");
    TW_IRQ_NAME(-1, "never runs");
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    board_enable_irq(BOARD_TIMER1_IRQ, 0x40);
    pend(BOARD_TIMER0_IRQ);

    tw_thread_name(0x20000100, "worker");
    TW_ZONE("across a switch");
    tw_thread_switch(0x20000100);
    TW_LOG_INFO("in the worker");
    tw_thread_switch(0);
}

int main(void)
{
    TW_LOG_INFO("before tw_init(), so dropped");
    tw_tick();
    if (tw_drain() || !tw_init(&(struct tw_setup){
                          .clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart})) {
        return 1;
    }
    numbers();
    strings();
    zones();
    counters();
    contexts();
    from_cplusplus();
    from_library();
    while (tw_flush()) {
    }
    return 0;
}
