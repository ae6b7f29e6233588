/* What a Zephyr application may add to CONFIG_TRACEWIRE=y. It needs none of it. */
#ifndef TRACEWIRE_ZEPHYR_H
#define TRACEWIRE_ZEPHYR_H

#include "kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Define this to change the setup that Kconfig has made: to supply the buffer, a transport or `on_problem`,
 * or to start a clock. It runs at PRE_KERNEL_2, so it must not wait for anything of the kernel's. */
void tw_zephyr_setup(struct tw_setup *setup);

/* With CONFIG_TRACEWIRE_IRQ_FILTER, define this. `irq` is a CMSIS number, so SysTick is -1. It is called at
 * both ends of every handler, and must give the same answer at both. */
bool tw_zephyr_traces_irq(int32_t irq);

/* Name a kernel object that has no variable of its own. `name` must stay valid until the next call for this
 * object, which may pass NULL. Not for user threads. */
#if TW_ENABLED
#define tw_zephyr_name(object, name) tw__object_name(TW__WORD(object), name)
#else
#define tw_zephyr_name(object, name) TW__NOTHING("", object, name)
#endif

#ifdef __cplusplus
}
#endif

#endif
