/* The black box. With TW_MODE set to TW_BLACK_BOX, events stay in the buffer, and the newest overwrite the
 * oldest. The host reads it from a dump, through a debugger, or as tw_black_box_send() sends it. Nothing is
 * drained: tw_drain() and tw_flush() only call tw_tick(). docs/black-box.md has the whole story. */
#ifndef TRACEWIRE_BLACK_BOX_H
#define TRACEWIRE_BLACK_BOX_H

#include "tracewire.h"

/* 0 records from tw_init() until the box is full, and then freezes it. */
#ifndef TW_BOX_OVERWRITES
#define TW_BOX_OVERWRITES 1
#endif

/* The most bytes that the box's header keeps of a name: 3 to 115. */
#ifndef TW_BOX_NAME_LENGTH
#define TW_BOX_NAME_LENGTH 15
#endif

#if TW_BOX_NAME_LENGTH < 3 || TW_BOX_NAME_LENGTH > 115
#error "Tracewire: TW_BOX_NAME_LENGTH must be from 3 to 115"
#endif

/* A trigger logs a message, lets `events` more events in, and freezes the box until the next reset. It
 * freezes sooner rather than overwrite that message, so TW_UNTIL_FULL keeps all that it can from here on. A
 * later trigger can only bring the end nearer. They may be used from any context, and no filter holds them
 * back. In a stream they only log. */
#define TW_UNTIL_FULL UINT32_MAX

/* TW_TRIGGER("overcurrent", 20). The name is a printf format without arguments. */
#define TW_TRIGGER(name, events) TW__TRIGGER(name, events)

/* From a fault handler, with the interrupted code's program counter and return address. */
#define TW_TRIGGER_FAULT(pc, lr, events) TW__TRIGGER_FAULT(pc, lr, events)

/* TW_ZONE(name), and a trigger at its end if it has lasted more than `ticks` of the clock. */
#define TW_ZONE_WITH_BUDGET(name, ticks, events) TW__ZONE_WITH_BUDGET(name, ticks, events)

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX

/* Whether there is a box to send: before tw_init(), which erases it, one that has survived a reset; after
 * it, this one once it has frozen. */
bool tw_black_box_is_waiting(const struct tw_setup *setup);

/* Offer the next bytes of that box to the setup's `write`, and return whether more are left:
 * `while (tw_black_box_send(&setup)) {}`. It never waits, and after returning false it starts again. Only
 * one context may be sending at a time. */
bool tw_black_box_send(const struct tw_setup *setup);

#else

#define tw_black_box_is_waiting(...) __extension__({ (void)sizeof(__VA_ARGS__), (bool)false; })
#define tw_black_box_send(...) tw_black_box_is_waiting(__VA_ARGS__)

#endif

#ifdef __cplusplus
}
#endif

#include "internal/trigger.h"

#endif
