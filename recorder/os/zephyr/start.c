/* Starting the recorder and its control thread with no call from the application, and their last act. */
#include <tracewire/black_box.h>
#include <tracewire/control.h>
#include <zephyr/cache.h>
#include <zephyr/init.h>

#include "port.h"

/* A transport that fails for this long in a fault handler is given up. */
#define LAST_ATTEMPTS 100000

#define BOX_OFFERS_PER_TURN 64

#define WAITS_EARLY \
    (IS_ENABLED(CONFIG_TRACEWIRE_START_WAIT_FOR_HOST) && IS_ENABLED(CONFIG_TRACEWIRE_NEEDS_NO_KERNEL))

struct k_thread tw__zephyr_thread;

static struct tw_setup setup;

/* A black box has survived a reset, and recording would erase it. */
static bool holds_old_box;

__weak void tw_zephyr_setup(struct tw_setup *unchanged)
{
    ARG_UNUSED(unchanged);
}

#ifdef CONFIG_TRACEWIRE_DYNAMIC
void *tw__zephyr_allocate(size_t size)
{
    return k_malloc(size);
}
#endif

static bool is_recording(void)
{
#if TW_CONTROL
    return tw_is_recording();
#else
    return !holds_old_box;
#endif
}

static void start_recorder(void)
{
    if (!tw_init(&setup)) {
        printk("Tracewire cannot record: its clock does not count, or it has no buffer or transport\n");
    }
}

/* This is the first moment at which the kernel's clock runs, and is before any thread is made. */
static int start_early(void)
{
    TW_KERNEL_LOW_IS_URGENT();
    setup.clock_hz = tw__zephyr_clock_hz();
#if TW_CONTROL
    setup.start = WAITS_EARLY                                   ? TW_START_WAIT_FOR_HOST
                  : IS_ENABLED(CONFIG_TRACEWIRE_START_AT_BOOT)  ? TW_START_AT_BOOT
                  : IS_ENABLED(CONFIG_TRACEWIRE_START_MANUALLY) ? TW_START_MANUALLY
                                                                : TW_START_FROM_HOST;
#endif
    tw__zephyr_transport(&setup);
    tw_zephyr_setup(&setup);
    for (uint32_t core = 1; core < TW_CORES; core++) {
        tw__lane_of_core(core, 0)->context.thread = TW_UNKNOWN_THREAD; /* it is still off */
    }
    holds_old_box = setup.write != NULL && tw_black_box_is_waiting(&setup);
    if (holds_old_box) {
        return 0;
    }

    tw__lanes[0].context.lost = 0; /* what drivers did before now was not for the trace */
    start_recorder();
    tw_thread_name(0, "boot");
    TW__DONE(THREAD, DELETE, NULL); /* it never runs again once it has left the CPU */
    if (IS_ENABLED(CONFIG_TRACEWIRE_OBJECTS)) {
        tw__zephyr_declare_objects();
    }
    if (IS_ENABLED(CONFIG_TRACEWIRE_HEAPS)) {
        tw__zephyr_declare_heaps();
    }
    return 0;
}

SYS_INIT(start_early, PRE_KERNEL_2, UTIL_INC(CONFIG_SYSTEM_CLOCK_INIT_PRIORITY));

/* Go on sending a box that is waiting, unless it has gone. Returns whether some of it is left. */
static bool send_box(void)
{
    static bool was_sent;
    if (was_sent || setup.write == NULL || !tw_black_box_is_waiting(&setup)) {
        return false;
    }
    for (int offers = 0; offers < BOX_OFFERS_PER_TURN && !was_sent; offers++) {
        was_sent = !tw_black_box_send(&setup);
    }
    if (was_sent && holds_old_box) {
        was_sent = holds_old_box = false;
        start_recorder();
        return false;
    }
    return !was_sent;
}

static void control(void *a, void *b, void *c)
{
    ARG_UNUSED(a);
    ARG_UNUSED(b);
    ARG_UNUSED(c);
    for (bool was_recording = false;;) {
        bool is_busy = send_box();
        is_busy |= tw_drain_turn();
        bool records = is_recording();
        if (records) {
            (was_recording ? tw__roster_turn : tw__roster_restate_all)();
        }
        was_recording = records;
        k_sleep(is_busy ? K_TICKS(1) : K_MSEC(CONFIG_TRACEWIRE_THREAD_DELAY_MS));
    }
}

static int start_thread(void)
{
    static K_KERNEL_STACK_DEFINE(stack, CONFIG_TRACEWIRE_THREAD_STACK_SIZE);
    int priority = MIN(CONFIG_TRACEWIRE_THREAD_PRIORITY, K_LOWEST_APPLICATION_THREAD_PRIO);
    k_thread_create(&tw__zephyr_thread, stack, K_KERNEL_STACK_SIZEOF(stack), control, NULL, NULL, NULL,
                    priority, 0, K_FOREVER);
    k_thread_name_set(&tw__zephyr_thread, TW__TASK_NAME);
    k_thread_start(&tw__zephyr_thread);
    if (setup.clock_hz != 0) {
        tw__zephyr_mind_clock(setup.clock_hz);
    }

    /* The drivers and the network are up, and neither main() nor a static thread has begun. */
    while (IS_ENABLED(CONFIG_TRACEWIRE_START_WAIT_FOR_HOST) && !WAITS_EARLY && !is_recording()) {
        k_sleep(K_MSEC(CONFIG_TRACEWIRE_THREAD_DELAY_MS));
    }
    return 0;
}

SYS_INIT(start_thread, APPLICATION, 99);

#ifdef CONFIG_TRACEWIRE_FATAL_ERRORS

#ifdef ZEPHYR_INCLUDE_ARCH_EXCEPTION_H_
typedef struct arch_esf saved_registers;
#else
typedef z_arch_esf_t saved_registers;
#endif

void __real_z_fatal_error(unsigned int reason, const saved_registers *saved);

void __wrap_z_fatal_error(unsigned int reason, const saved_registers *saved)
{
    TW_LOG_ERROR("Zephyr's fatal error %u", reason);
#ifdef CONFIG_RISCV
    TW_TRIGGER_FAULT(saved != NULL ? saved->mepc : 0, saved != NULL ? saved->ra : 0, 0);
#else
    TW_TRIGGER_FAULT(saved != NULL ? saved->basic.pc : 0, saved != NULL ? saved->basic.lr : 0, 0);
#endif
    int attempts = IS_ENABLED(CONFIG_TRACEWIRE_NEEDS_NO_KERNEL) && !holds_old_box ? LAST_ATTEMPTS : 0;
    while (attempts-- > 0 && (tw_flush() || send_box())) {
    }
    if (IS_ENABLED(CONFIG_TRACEWIRE_BLACK_BOX)) {
        sys_cache_data_flush_all(); /* a reset would lose the newest of the box */
    }
    __real_z_fatal_error(reason, saved);
}

#endif
