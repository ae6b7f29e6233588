/* The system calls by which a user thread records. Zephyr generates their stubs from this file's name. */
#ifndef TRACEWIRE_ZEPHYR_USER_H
#define TRACEWIRE_ZEPHYR_USER_H

#include <zephyr/kernel.h>

__syscall void tracewire_record(uint32_t header, const uint32_t *words);
__syscall uint32_t tracewire_rejected(void);
__syscall void tracewire_box_trigger(uint32_t trigger, uint32_t site, uint32_t events, uint32_t a,
                                     uint32_t b);
__syscall uint32_t tracewire_box_now(void);

#if __has_include(<zephyr/syscalls/tracewire_user.h>)
#include <zephyr/syscalls/tracewire_user.h>
#else
#include <syscalls/tracewire_user.h>
#endif

#endif
