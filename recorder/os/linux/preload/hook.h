/* Between the preloaded allocator and a recorder, which may be another copy: the one linked into the program.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TW__HEAP_HOOK "tw__heap_hook_1"

/* A size of TW__FREED says that the block is about to be freed, and an address of NULL that the allocation
 * has failed. `caller` is where the allocator returns to. */
#define TW__FREED SIZE_MAX
typedef void tw__heap_hook(void *address, size_t size, void *caller);

/* The note by which a program shows that it has the recorder linked in. */
#define TW__NOTE_OWNER "Tracewire"
#define TW__NOTE_TYPE 1
