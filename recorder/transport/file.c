#include "../include/tracewire/file.h"

#if TW_ENABLED && TW__ON_TARGET

/* SIZE_MAX for an error, which the drain reports. */
static size_t store(struct tw_file *file, const uint8_t *bytes, size_t size)
{
    int32_t taken = file->write(file->context, bytes, size);
    return taken >= 0 && (size_t)taken <= size ? (size_t)taken : SIZE_MAX;
}

/* Returns false for an error. The buffer is empty afterwards only if all of it was taken. */
static bool store_buffer(struct tw_file *file)
{
    while (file->stored < file->filled) {
        size_t taken = store(file, file->buffer + file->stored, file->filled - file->stored);
        if (taken == 0 || taken == SIZE_MAX) {
            return taken == 0;
        }
        file->stored += taken;
    }
    file->filled = file->stored = 0;
    return true;
}

size_t tw_file_write(void *file, const uint8_t *bytes, size_t size)
{
    struct tw_file *self = file;
    self->is_open = self->is_open || self->open == NULL || self->open(self->context);
    if (!self->is_open) {
        return 0;
    }
    if (self->buffer == NULL) {
        return store(self, bytes, size);
    }
    size_t taken = 0;
    do {
        while (taken < size && self->filled < self->size) {
            ((volatile uint8_t *)self->buffer)[self->filled++] = bytes[taken++];
        }
        if (self->filled == self->size && !store_buffer(self) && taken == 0) {
            return SIZE_MAX;
        }
    } while (taken < size && self->filled < self->size);
    return taken;
}

bool tw_file_close(struct tw_file *file)
{
    if (!store_buffer(file) || file->filled > 0) {
        return false;
    }
    if (file->is_open && file->close != NULL) {
        file->close(file->context);
    }
    file->is_open = false;
    return true;
}

#endif
