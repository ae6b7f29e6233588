/* What the files of the Zephyr port share. */
#ifndef TRACEWIRE_ZEPHYR_PORT_H
#define TRACEWIRE_ZEPHYR_PORT_H

#include <tracewire/zephyr.h>
#include <zephyr/kernel.h>

#include "../../src/control.h"

extern struct k_thread tw__zephyr_thread; /* the control thread */

/* Fill in the setup's transport. The file of the one that Kconfig has chosen defines it. */
void tw__zephyr_transport(struct tw_setup *setup);

#if TW_CONTROL
#define TW__SET_READ(setup, function) ((setup)->read = (function))
#else
#define TW__SET_READ(setup, function) ((void)(function))
#endif

/* ---- clock.c ---- */

uint32_t tw__zephyr_clock_hz(void);

/* From now on, call tw_tick() often enough even if the control thread starves. */
void tw__zephyr_mind_clock(uint32_t clock_hz);

/* ---- systick.c: the first and the last thing that a handler does ---- */

void tw__systick_handler_begins(void);
void tw__systick_handler_ends(void);

/* ---- roster.c ---- */

void tw__roster_add(struct k_thread *thread);
void tw__roster_remove(const struct k_thread *thread);
void tw__roster_restate_all(void);

/* Measure some stacks, and now and then restate a thread for hosts that join late. */
void tw__roster_turn(void);

/* ---- Static objects have no hook for their creation, so these tell their sizes at boot ---- */

void tw__zephyr_declare_objects(void);
void tw__zephyr_declare_heaps(void);

/* ---- user.c: as tw__record2(), from a user thread too ---- */

void tw__any_record2(uint32_t header, uint32_t a, uint32_t b);

#endif
