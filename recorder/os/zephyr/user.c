/* Recording from a user thread, which can reach neither the buffer nor the clock. tracewire_config.h sends
 * the ordinary macros here, and a privileged caller goes straight through. */
#include <tracewire/black_box.h>

#include "../../src/lane.h"
#include "port.h"
#include "tracewire_user.h"

#if __has_include(<zephyr/internal/syscall_handler.h>)
#include <zephyr/internal/syscall_handler.h>
#else
#include <zephyr/syscall_handler.h>
#define K_OOPS Z_OOPS
#define k_usermode_from_copy z_user_from_copy
#endif

void z_impl_tracewire_record(uint32_t header, const uint32_t *words)
{
    if (tw__words_of(header) == 0) {
        tw__record0(header);
    } else {
        tw__record(header, words);
    }
}

uint32_t z_impl_tracewire_rejected(void)
{
    return COND_CODE_1(TW_CONTROL, (tw__rejected), (0));
}

void z_impl_tracewire_box_trigger(uint32_t trigger, uint32_t site, uint32_t events, uint32_t a, uint32_t b)
{
#if TW_MODE == TW_BLACK_BOX
    tw__box_trigger(trigger, site, events, (const uint32_t[]){a, b});
#else
    (void)trigger, (void)site, (void)events, (void)a, (void)b;
#endif
}

uint32_t z_impl_tracewire_box_now(void)
{
    return COND_CODE_1(CONFIG_TRACEWIRE_BLACK_BOX, (tw__box_now()), (0));
}

/* ---- What the macros call ---- */

void tw__any_record0(uint32_t header)
{
    tracewire_record(header, NULL);
}

void tw__any_record1(uint32_t header, uint32_t a)
{
    tracewire_record(header, &a);
}

void tw__any_record2(uint32_t header, uint32_t a, uint32_t b)
{
    const uint32_t words[] = {a, b};
    tracewire_record(header, words);
}

void tw__any_record(uint32_t header, const uint32_t *words)
{
    tracewire_record(header, words);
}

uint32_t tw__any_rejected(void)
{
    return tracewire_rejected();
}

void tw__any_box_trigger(uint32_t trigger, uint32_t site, uint32_t events, const uint32_t *details)
{
    tracewire_box_trigger(trigger, site, events, details != NULL ? details[0] : 0,
                          details != NULL ? details[1] : 0);
}

uint32_t tw__any_box_now(void)
{
    return tracewire_box_now();
}

/* ---- The kernel's side ---- */

/* A thread may speak of itself and of its heap. It may not forge a switch, an interrupt, a name or a sync. */
static bool is_allowed(uint32_t header)
{
    switch (tw__tag_of(header)) {
    case 0:
        return header == TW__ZONE_END_HEADER || (header >= TW_TAG_FIRST_ZONE && header <= UINT16_MAX);
    case TW_TAG_FRAME_MARK:
        return tw__words_of(header) == 0;
    case TW_TAG_KERNEL:
        return tw__words_of(header) == 2 && TW_KERNEL_CLASS(header) == TW_CLASS_HEAP;
    default:
        return tw__tag_of(header) >= TW_TAG_FIRST_LONG && tw__tag_of(header) < TW_TAG_FIRST_UNCOUNTED &&
               tw__words_of(header) <= TW_WIRE_MAX_WORDS;
    }
}

static inline void z_vrfy_tracewire_record(uint32_t header, const uint32_t *words)
{
    uint32_t copy[TW_WIRE_MAX_WORDS];
    K_OOPS(!is_allowed(header));
    if (tw__words_of(header) > 0) {
        K_OOPS(k_usermode_from_copy(copy, words, tw__words_of(header) * sizeof *copy));
    }
    z_impl_tracewire_record(header, copy);
}

static inline void z_vrfy_tracewire_box_trigger(uint32_t trigger, uint32_t site, uint32_t events, uint32_t a,
                                                uint32_t b)
{
    K_OOPS(site > UINT16_MAX ||
           (trigger != TW_BOX_CALL && trigger != TW_BOX_FAULT && trigger != TW_BOX_OVERRUN));
    z_impl_tracewire_box_trigger(trigger, site, events, a, b);
}

#define z_vrfy_tracewire_rejected z_impl_tracewire_rejected
#define z_vrfy_tracewire_box_now z_impl_tracewire_box_now

/* NOLINTBEGIN(bugprone-suspicious-include) */
#if __has_include(<zephyr/syscalls/tracewire_user.h>)
#include <zephyr/syscalls/tracewire_box_now_mrsh.c>
#include <zephyr/syscalls/tracewire_box_trigger_mrsh.c>
#include <zephyr/syscalls/tracewire_record_mrsh.c>
#include <zephyr/syscalls/tracewire_rejected_mrsh.c>
#else
#include <syscalls/tracewire_box_now_mrsh.c>
#include <syscalls/tracewire_box_trigger_mrsh.c>
#include <syscalls/tracewire_record_mrsh.c>
#include <syscalls/tracewire_rejected_mrsh.c>
#endif
/* NOLINTEND(bugprone-suspicious-include) */
