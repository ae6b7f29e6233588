/* The recorder's options, from Kconfig. */
#ifndef TRACEWIRE_ZEPHYR_CONFIG_H
#define TRACEWIRE_ZEPHYR_CONFIG_H

#ifndef CONFIG_TRACEWIRE
#define TW_ENABLED 0
#else

#ifdef CONFIG_TRACEWIRE_BLACK_BOX
#define TW_MODE TW_BLACK_BOX
#ifndef CONFIG_TRACEWIRE_BOX_OVERWRITES
#define TW_BOX_OVERWRITES 0
#endif
#endif

#ifdef CONFIG_TRACEWIRE_CONTROL
#define TW_CONTROL 1
#endif
#ifdef CONFIG_TRACEWIRE_WATCH_SLOTS
#define TW_WATCH_SLOTS CONFIG_TRACEWIRE_WATCH_SLOTS
#endif

#if defined(CONFIG_TRACEWIRE_DYNAMIC)
#define TW_ALLOCATION TW_DYNAMIC
#define TW_ALLOCATE tw__zephyr_allocate
#elif defined(CONFIG_TRACEWIRE_SUPPLIED)
#define TW_ALLOCATION TW_SUPPLIED
#else
#define TW_BUFFER_SECTION ".noinit.tracewire" /* so a black box survives a reset */
#endif

#ifdef CONFIG_NOCACHE_MEMORY
#define TW_RTT_SECTION ".nocache.tracewire"
#endif

#define TW_BUFFER_SIZE CONFIG_TRACEWIRE_BUFFER_SIZE
#define TW_FRAME_SIZE CONFIG_TRACEWIRE_FRAME_SIZE
#define TW_FLUSH_MS CONFIG_TRACEWIRE_FLUSH_MS
#define TW_MAX_NESTING CONFIG_TRACEWIRE_MAX_NESTING
#define TW_TAIL_CHAIN_TICKS CONFIG_TRACEWIRE_TAIL_CHAIN_TICKS
#define TW_COMPILED_LEVEL CONFIG_TRACEWIRE_LEVEL
#define TW_COMPILED_CATEGORIES CONFIG_TRACEWIRE_CATEGORIES
#define TW_NAME_SLOTS CONFIG_TRACEWIRE_THREADS
#define TW_OBJECT_NAME_SLOTS CONFIG_TRACEWIRE_OBJECT_NAMES
#define TW_MAX_STRING CONFIG_TRACEWIRE_NAME_LENGTH

#ifdef CONFIG_SMP
#define TW_CORES CONFIG_MP_MAX_NUM_CPUS
#define TW_CORE_FUNCTION tw__zephyr_core
#endif

#if defined(CONFIG_TRACEWIRE_CLOCK_SYSTEM)
#define TW_CLOCK_FUNCTION tw__zephyr_clock
#elif defined(CONFIG_TRACEWIRE_CLOCK_REGISTER)
#define TW_CLOCK_ADDRESS CONFIG_TRACEWIRE_CLOCK_ADDRESS
#define TW_CLOCK_BITS CONFIG_TRACEWIRE_CLOCK_BITS
#ifdef CONFIG_TRACEWIRE_CLOCK_COUNTS_DOWN
#define TW_CLOCK_COUNTS_DOWN 1
#endif
#endif

#ifdef TW__IN_RECORDER
void *tw__zephyr_allocate(__SIZE_TYPE__ size);

/* Code that may run in a user thread reaches the recorder through recorder/os/zephyr/user.c. */
#elif defined(CONFIG_USERSPACE) && !defined(__ZEPHYR_SUPERVISOR__)
#define tw__record0 tw__any_record0
#define tw__record1 tw__any_record1
#define tw__record2 tw__any_record2
#define tw__record tw__any_record
#define tw__rejected tw__any_rejected() /* which also makes its declaration that of a function */
#define tw__box_trigger tw__any_box_trigger
#define tw__box_now tw__any_box_now
#endif

#endif
#endif
