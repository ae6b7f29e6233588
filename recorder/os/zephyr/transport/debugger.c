/* The transports through a debugger, which need nothing of Zephyr's. */
#include <tracewire/file.h>
#include <tracewire/itm.h>
#include <tracewire/rtt.h>

#include "../port.h"

#if defined(CONFIG_TRACEWIRE_RTT)

#ifdef CONFIG_USE_SEGGER_RTT
#include <SEGGER_RTT.h>
#endif

static bool wait(void)
{
    if (k_is_in_isr()) {
        return false;
    }
    if (!k_is_pre_kernel()) {
        k_sleep(K_TICKS(1));
    }
    return true;
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    static __nocache uint8_t up[CONFIG_TRACEWIRE_TRANSPORT_BUFFER_SIZE], down[CONFIG_TRACEWIRE_RTT_DOWN_SIZE];
    static struct tw_rtt rtt = {
        .up_buffer = up,
        .up_size = sizeof up,
        .up_index = CONFIG_TRACEWIRE_RTT_UP_INDEX,
        .down_buffer = down,
        .down_size = sizeof down,
        .down_index = CONFIG_TRACEWIRE_RTT_DOWN_INDEX,
        .mode = IS_ENABLED(CONFIG_TRACEWIRE_RTT_BLOCKS) ? TW_RTT_BLOCK : TW_RTT_SKIP,
        .wait = wait,
    };
    if (!COND_CODE_1(CONFIG_USE_SEGGER_RTT, (tw_rtt_init_beside(&rtt, &_SEGGER_RTT)), (tw_rtt_init(&rtt)))) {
        printk("Tracewire: its RTT channels do not exist, or are in use\n");
    }
    setup->write = tw_rtt_write;
    setup->context = &rtt;
    TW__SET_READ(setup, tw_rtt_read);
}

#elif defined(CONFIG_TRACEWIRE_ITM)

void tw__zephyr_transport(struct tw_setup *setup)
{
    static struct tw_itm itm = {CONFIG_TRACEWIRE_ITM_PORT};
    setup->write = tw_itm_write;
    setup->context = &itm;
}

#elif defined(CONFIG_TRACEWIRE_SEMIHOST)

void tw__zephyr_transport(struct tw_setup *setup)
{
    static struct tw_semihost semihost = {.path = CONFIG_TRACEWIRE_PATH};
    static struct tw_file file = TW_SEMIHOST_FILE(&semihost);
    setup->write = tw_file_write;
    setup->context = &file;
}

#else

void tw__zephyr_transport(struct tw_setup *setup)
{
    ARG_UNUSED(setup);
}

#endif
