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

/* Each core has TW_LANES lanes, up to four, and each lane a buffer of its own (lanes.h). */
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

/* Bytes of RAM for events that wait to be sent: three blocks or more. A zone takes 16. */
#ifndef TW_BUFFER_SIZE
#define TW_BUFFER_SIZE 4096
#endif

/* The unit in which the buffer is filled and freed: 256, 512 or 1024. Larger blocks make recording
 * cheaper, and smaller ones use a small buffer better. The buffer is aligned to this size. */
#ifndef TW_BLOCK_SIZE
#define TW_BLOCK_SIZE 512
#endif

/* The most bytes that the transport is offered at once: 216 to 512. Larger frames spend less of the link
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

/* How many thread names are remembered and sent again for a host that joins late. */
#ifndef TW_NAME_SLOTS
#define TW_NAME_SLOTS 8
#endif

/* The clock. By default it is the DWT cycle counter, which tw_init() starts. To use another, define one:
 *
 *   TW_CLOCK_ADDRESS   the address of a free-running counter that can be read as a 32-bit word
 *   TW_CLOCK_FUNCTION  the name of a function `uint32_t f(void)` with C linkage. Every event calls it,
 *                      from any context: it must not lock or record. It makes each event dearer. */
#if defined(TW_CLOCK_ADDRESS) && defined(TW_CLOCK_FUNCTION)
#error "Tracewire: define TW_CLOCK_ADDRESS or TW_CLOCK_FUNCTION, not both"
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
#if TW_FRAME_SIZE < 216 || TW_FRAME_SIZE > 512 || TW_FRAME_SIZE % 4 != 0
#error "Tracewire: TW_FRAME_SIZE must be a multiple of 4 from 216 to 512"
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

#endif
