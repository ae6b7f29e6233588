#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "buffer.h"

#if TW_ALLOCATION == TW_STATIC

#ifdef TW_BUFFER_SECTION
__attribute__((section(TW_BUFFER_SECTION)))
#endif
volatile uint32_t tw__buffer[TW_BUFFER_SIZE / 4] __attribute__((aligned(TW_BLOCK_SIZE)));

#else

static struct tw__space aligned(void *memory, size_t size)
{
    uint32_t padding = -(uint32_t)memory & TW__OFFSET_MASK;
    if (memory == NULL || size < padding + TW__LEAST_BYTES) {
        return (struct tw__space){NULL, 0};
    }
    return (struct tw__space){(volatile uint32_t *)((uint32_t)memory + padding),
                              (size - padding) & ~TW__OFFSET_MASK};
}

struct tw__space tw__buffer_find(const struct tw_setup *setup)
{
#if TW_ALLOCATION == TW_DYNAMIC
    return aligned(NULL, setup->buffer_size);
#else
    return aligned(setup->buffer, setup->buffer_size);
#endif
}

struct tw__space tw__buffer_obtain(const struct tw_setup *setup)
{
#if TW_ALLOCATION == TW_DYNAMIC
    size_t size = (setup->buffer_size != 0 ? setup->buffer_size : TW_BUFFER_SIZE) + TW__OFFSET_MASK;
    struct tw__space space =
        aligned(size >= TW__LEAST_BYTES + TW__OFFSET_MASK ? TW_ALLOCATE(size) : NULL, size);
#else
    struct tw__space space = tw__buffer_find(setup);
#endif
    for (uint32_t i = 0; i < space.size / 4; i++) {
        space.start[i] = 0;
    }
    return space;
}

#endif
#endif
