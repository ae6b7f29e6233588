/* For a port to an RTOS: what its hooks record, and what its control task calls. kernel_events.h has the
 * codes. Like all recording, the events may come from any context, the scheduler's own included. */
#ifndef TRACEWIRE_KERNEL_H
#define TRACEWIRE_KERNEL_H

#include "kernel_events.h"
#include "tracewire.h"

#if TW_ENABLED

#define TW__WORD(value) ((uint32_t)(uintptr_t)(value))

/* An event with no word, with a handle, and with a handle and a value. */
#define TW_KERNEL_EVENT0(code) tw__record0(TW__HEADER(TW_TAG_KERNEL, 0, 0) + (code))
#define TW_KERNEL_EVENT1(code, handle) tw__record1(TW__HEADER(TW_TAG_KERNEL, 1, 0) + (code), TW__WORD(handle))
#define TW_KERNEL_EVENT2(code, handle, value) \
    tw__record2(TW__HEADER(TW_TAG_KERNEL, 2, 0) + (code), TW__WORD(handle), TW__WORD(value))

/* Put this in any function of a port whose most urgent threads have the lowest numbers. It makes no code. */
#define TW_KERNEL_LOW_IS_URGENT() TW__NOTE(TW_SITE_LOW_IS_URGENT, 0, "")

#ifdef __cplusplus
extern "C" {
#endif

/* tw_thread_name(), for a kernel object. TW_OBJECT_NAME_SLOTS of them are repeated. */
void tw__object_name(uint32_t handle, const char *name);

/* A control task's turn: drain until nothing more is waiting, or the link has stalled, or a tenth of a second
 * has passed. Returns whether the link is taking bytes and more are waiting, so that the next turn should
 * come soon. Call it from one task only. */
bool tw_drain_turn(void);

#ifdef __cplusplus
}
#endif

#else

#define TW_KERNEL_EVENT0(code) TW__NOTHING("", code)
#define TW_KERNEL_EVENT1(code, handle) TW__NOTHING("", code, handle)
#define TW_KERNEL_EVENT2(code, handle, value) TW__NOTHING("", code, handle, value)
#define TW_KERNEL_LOW_IS_URGENT() ((void)0)
#define tw_drain_turn() TW__RESULT((bool)false)

#endif
#endif
