/* A black box as it was found in an input, perhaps with parts missing. */
#pragma once

#include <glib.h>
#include <tracewire/black_box_image.h>

struct tw_box_image {
    uint64_t offset; /* in the input; in Intel HEX, the address */
    bool was_sent;   /* by the target, and so at rest */
    uint32_t size;
    uint32_t *words; /* zero where they are not known */
    uint8_t *known;  /* 1 for each byte that the input has */
    uint32_t known_size;
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static inline const struct tw_box_header *tw_box_header_of(const struct tw_box_image *image)
{
    return (const struct tw_box_header *)image->words;
}

static inline bool tw_box_has(const struct tw_box_image *image, size_t offset, size_t size)
{
    return memchr(image->known + offset, 0, size) == NULL;
}
