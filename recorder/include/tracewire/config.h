/* Every option of the recorder, with its default.
 *
 * Set options in a file named tracewire_config.h on the include path, in the file that TW_CONFIG_FILE
 * names, or with -D. The recorder and the code that uses it must see the same values. */
#ifndef TRACEWIRE_CONFIG_DEFAULTS_H
#define TRACEWIRE_CONFIG_DEFAULTS_H

#if defined(TW_CONFIG_FILE)
#include TW_CONFIG_FILE
#elif __has_include("tracewire_config.h")
#include "tracewire_config.h"
#endif

/* The levels, and a mask of every category. */
#define TW_TRACE 0
#define TW_DEBUG 1
#define TW_INFO 2
#define TW_WARN 3
#define TW_ERROR 4
#define TW_MAX_CATEGORY 23
#define TW_ALL_CATEGORIES 0xffffffu

/* 0 compiles the recorder out: no code or data is left, and no argument is evaluated. */
#ifndef TW_ENABLED
#define TW_ENABLED 1
#endif

/* Where events go: to a transport, or into a black box (black_box.h). */
#define TW_STREAM 0
#define TW_BLACK_BOX 1
#ifndef TW_MODE
#define TW_MODE TW_STREAM
#endif

/* 1 adds start and stop, the run-time filter, commands from the host and reports of problems (control.h). */
#ifndef TW_CONTROL
#define TW_CONTROL 0
#endif

/* Events below this level, or outside this mask of categories, make no code. */
#ifndef TW_COMPILED_LEVEL
#define TW_COMPILED_LEVEL TW_TRACE
#endif
#ifndef TW_COMPILED_CATEGORIES
#define TW_COMPILED_CATEGORIES TW_ALL_CATEGORIES
#endif

/* The category of the events below this line, from 1 to TW_MAX_CATEGORY; 0 is none, and is never switched
 * off. Unlike the other options it differs from file to file: define it before the include, or undefine it
 * and define it again anywhere. */
#ifndef TW_CATEGORY
#define TW_CATEGORY 0
#endif

/* Up to four cores, which must share the clock and the RAM, with up to four lanes each (lanes.h). */
#ifndef TW_CORES
#define TW_CORES 1
#endif
#ifndef TW_LANES
#define TW_LANES 1
#endif

/* How many variables can be watched at once (watch.h). */
#ifndef TW_WATCH_SLOTS
#define TW_WATCH_SLOTS 0
#endif

/* The buffer is a static array, or tw_init() gets it from TW_ALLOCATE(size), or the setup supplies it. A
 * static one goes into the section that TW_BUFFER_SECTION names, if that is defined. */
#define TW_STATIC 0
#define TW_DYNAMIC 1
#define TW_SUPPLIED 2
#ifndef TW_ALLOCATION
#define TW_ALLOCATION TW_STATIC
#endif
#ifndef TW_ALLOCATE
#define TW_ALLOCATE __builtin_malloc
#endif

/* Bytes of RAM for events that wait to be sent. A zone takes 16. The cores share them equally; of a core's
 * share, each lane above 0 gets TW_URGENT_BUFFER_SIZE. Every lane needs three blocks or more. */
#ifndef TW_BUFFER_SIZE
#define TW_BUFFER_SIZE 4096
#endif
#ifndef TW_URGENT_BUFFER_SIZE
#define TW_URGENT_BUFFER_SIZE (3 * TW_BLOCK_SIZE)
#endif

/* The unit in which the buffer is filled and freed: 256, 512 or 1024. Larger blocks make recording
 * cheaper, and smaller ones use a small buffer better. The buffer is aligned to this size. */
#ifndef TW_BLOCK_SIZE
#define TW_BLOCK_SIZE (TW_MODE == TW_BLACK_BOX ? 256 : 512)
#endif

/* The most bytes that the transport is offered at once: 216 to 2048. Larger frames spend less of the link
 * on headers, and lose more when a byte is damaged. */
#ifndef TW_FRAME_SIZE
#define TW_FRAME_SIZE 216
#endif

/* Milliseconds after which tw_drain() sends a frame that is not full: 1 to 125. */
#ifndef TW_FLUSH_MS
#define TW_FLUSH_MS 20
#endif

/* The most bytes kept of a string argument or a thread's name. The host marks a text that was cut. */
#ifndef TW_MAX_STRING
#define TW_MAX_STRING 63
#endif

/* Whether there is an RTOS. There are then more slots for names, and the drain takes back a block that a
 * deleted thread was writing to. Only the recorder's own sources need to agree on it. */
#ifndef TW_RTOS
#if defined(__ZEPHYR__) || __has_include("FreeRTOSConfig.h")
#define TW_RTOS 1
#else
#define TW_RTOS 0
#endif
#endif

/* How many thread names are remembered and sent again for a host that joins late. */
#ifndef TW_NAME_SLOTS
#define TW_NAME_SLOTS (TW_RTOS ? 16 : 8)
#endif

/* Likewise for the names that an RTOS port gives to kernel objects: up to 1024. */
#ifndef TW_OBJECT_NAME_SLOTS
#define TW_OBJECT_NAME_SLOTS (TW_RTOS ? 16 : 0)
#endif

/* How deep traced interrupts may nest: 1 to 127. Deeper ones are still recorded, in the lane of the one that
 * they interrupt, and TW_CONTROL reports a problem. */
#ifndef TW_MAX_NESTING
#define TW_MAX_NESTING 16
#endif

/* A handler that begins within this many ticks of another's end, with no event between, was tail-chained:
 * the host shows it from that end, and gives the thread none of the time. 0 turns that off. */
#ifndef TW_TAIL_CHAIN_TICKS
#define TW_TAIL_CHAIN_TICKS 0
#endif

/* Which CPU this is. TW_PORT_FILE and TW_PORT_SITE_FILE name the headers of a port for another (porting.md).
 */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(TW_PORT_FILE)
#define TW__CORTEX_M 1
#define TW__ARM_MAINLINE (__ARM_ARCH_ISA_THUMB == 2)
#define TW__ARM_HAS_EXCLUSIVES (__ARM_ARCH >= 7)
#else
#define TW__CORTEX_M 0
#define TW__ARM_MAINLINE 0
#define TW__ARM_HAS_EXCLUSIVES 0
#endif
#if defined(__riscv) && __riscv_xlen == 32 && !defined(__linux__) && !defined(TW_PORT_FILE)
#define TW__RISCV 1
#else
#define TW__RISCV 0
#endif

/* RV32 only (riscv.h). 1 promises that every trap returns through tw_resume_address(). The recorder then
 * needs no atomic instructions.
 *
 * TW_IRQ_FUNCTION may name a function `uint32_t f(void)` that returns the running interrupt's number, up to
 * 495, for a chip whose mcause does not tell them apart. */
#ifndef TW_RISCV_RESTARTS
#define TW_RISCV_RESTARTS 0
#endif

/* The clock. By default it is the DWT cycle counter on Cortex-M3 and above, SysTick on Cortex-M0 and M23,
 * and mcycle on RV32; tw_init() starts the first two. To use another, define one:
 *
 *   TW_CLOCK_ADDRESS   the address of a free-running counter that can be read as a 32-bit word
 *   TW_CLOCK_FUNCTION  the name of a function `uint32_t f(void)` with C linkage. Every event calls it,
 *                      from any context: it must not lock or record. It makes each event dearer. */
#if defined(TW_CLOCK_ADDRESS) && defined(TW_CLOCK_FUNCTION)
#error "Tracewire: define TW_CLOCK_ADDRESS or TW_CLOCK_FUNCTION, not both"
#endif

/* 1 takes the time from SysTick on any Cortex-M, at whatever period the application gives it. If SysTick
 * interrupts, its handler must use TW_IRQ() or call tw_tick(). docs/cpus.md has the details. */
#ifndef TW_CLOCK_SYSTICK
#if TW__CORTEX_M && !TW__ARM_MAINLINE && !defined(TW_CLOCK_ADDRESS) && !defined(TW_CLOCK_FUNCTION)
#define TW_CLOCK_SYSTICK 1
#else
#define TW_CLOCK_SYSTICK 0
#endif
#endif

/* The counter wraps at 2^TW_CLOCK_BITS: 16 to 32. */
#ifndef TW_CLOCK_BITS
#define TW_CLOCK_BITS 32
#endif

/* 1 if the counter runs from its highest value down to 0. */
#ifndef TW_CLOCK_COUNTS_DOWN
#define TW_CLOCK_COUNTS_DOWN 0
#endif

#if TW_BLOCK_SIZE != 256 && TW_BLOCK_SIZE != 512 && TW_BLOCK_SIZE != 1024
#error "Tracewire: TW_BLOCK_SIZE must be 256, 512 or 1024"
#endif
#if TW_BUFFER_SIZE % TW_BLOCK_SIZE != 0 || TW_BUFFER_SIZE < 3 * TW_BLOCK_SIZE
#error "Tracewire: TW_BUFFER_SIZE must be a multiple of TW_BLOCK_SIZE, and three blocks or more"
#endif
#if TW_FRAME_SIZE < 216 || TW_FRAME_SIZE > 2048 || TW_FRAME_SIZE % 4 != 0
#error "Tracewire: TW_FRAME_SIZE must be a multiple of 4 from 216 to 2048"
#endif
#if TW_FLUSH_MS < 1 || TW_FLUSH_MS > 125
#error "Tracewire: TW_FLUSH_MS must be from 1 to 125"
#endif
#if TW_MAX_STRING < 3 || TW_MAX_STRING > 115
#error "Tracewire: TW_MAX_STRING must be from 3 to 115"
#endif
#if TW_NAME_SLOTS < 1 || TW_NAME_SLOTS > 256
#error "Tracewire: TW_NAME_SLOTS must be from 1 to 256"
#endif
#if TW_CLOCK_BITS < 16 || TW_CLOCK_BITS > 32
#error "Tracewire: TW_CLOCK_BITS must be from 16 to 32"
#endif
#if TW_CLOCK_SYSTICK && (defined(TW_CLOCK_ADDRESS) || defined(TW_CLOCK_FUNCTION) || TW_CLOCK_COUNTS_DOWN)
#error "Tracewire: TW_CLOCK_SYSTICK goes with no TW_CLOCK_ADDRESS, TW_CLOCK_FUNCTION or TW_CLOCK_COUNTS_DOWN"
#endif
#if TW_CORES < 1 || TW_CORES > 4 || TW_LANES < 1 || TW_LANES > 4
#error "Tracewire: TW_CORES and TW_LANES must be from 1 to 4"
#endif
#if TW_URGENT_BUFFER_SIZE % TW_BLOCK_SIZE != 0 || TW_URGENT_BUFFER_SIZE < 3 * TW_BLOCK_SIZE
#error "Tracewire: TW_URGENT_BUFFER_SIZE must be a multiple of TW_BLOCK_SIZE, and three blocks or more"
#endif
#if TW_MAX_NESTING < 1 || TW_MAX_NESTING > 127
#error "Tracewire: TW_MAX_NESTING must be from 1 to 127"
#endif

/* Which sources have anything to compile. Linux has a recorder of its own. */
#ifdef __linux__
#define TW__ON_TARGET 0
#else
#define TW__ON_TARGET 1
#endif
#define TW__STREAMS (TW__ON_TARGET && TW_MODE == TW_STREAM)

#endif
