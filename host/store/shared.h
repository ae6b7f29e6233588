/* Reference-counted memory, for what the writer shares with snapshots. Any thread may acquire and
 * release. GLib has the like, but ThreadSanitizer cannot see its atomics. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Uninitialised memory with one reference. `clear`, if not NULL, is called before it is freed. */
void *tw_shared_new(size_t size, void (*clear)(void *object));

/* These two accept NULL. */
void *tw_shared_acquire(const void *object);
void tw_shared_release(const void *object);

/* Whether the caller holds the only reference, and so may change the object. */
bool tw_shared_is_sole(const void *object);
