#include "store/shared.h"

#include <glib.h>
#include <stdatomic.h>

struct header {
    _Alignas(max_align_t) atomic_size_t references;
    void (*clear)(void *object);
};

static struct header *header_of(const void *object)
{
    return (struct header *)object - 1;
}

void *tw_shared_new(size_t size, void (*clear)(void *object))
{
    struct header *header = g_malloc(sizeof *header + size);
    atomic_init(&header->references, 1);
    header->clear = clear;
    return header + 1;
}

void *tw_shared_acquire(const void *object)
{
    if (object != NULL) {
        atomic_fetch_add_explicit(&header_of(object)->references, 1, memory_order_relaxed);
    }
    return (void *)object;
}

void tw_shared_release(const void *object)
{
    if (object == NULL) {
        return;
    }
    struct header *header = header_of(object);
    if (atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) == 1) {
        if (header->clear != NULL) {
            header->clear((void *)object);
        }
        g_free(header);
    }
}

bool tw_shared_is_sole(const void *object)
{
    return atomic_load_explicit(&header_of(object)->references, memory_order_acquire) == 1;
}
