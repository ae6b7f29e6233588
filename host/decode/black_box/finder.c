#include "decode/black_box/finder.h"

#define PIECE_BYTES (4 * TW_BOX_PIECE_WORDS)

/* A box costs time by the size that its label states, which takes 32 bytes to say. */
#define MAX_MISSING (2 * (uint64_t)TW_BOX_MAX_SIZE)

static bool begin_image(struct tw_box_finder *finder, struct tw_box_image *image,
                        const struct tw_box_label *label, uint64_t offset)
{
    if (label->size < TW_BOX_ALIGNMENT || label->size > TW_BOX_MAX_SIZE ||
        label->size % TW_BOX_ALIGNMENT != 0) {
        finder->unreadable(finder->context, offset,
                           "a black box is left out: its size is not one that it can have");
        return false;
    }
    *image = (struct tw_box_image){.offset = offset,
                                   .size = label->size,
                                   .words = g_malloc0(label->size),
                                   .known = g_malloc0(label->size)};
    return true;
}

static void put(struct tw_box_image *image, uint32_t offset, const void *bytes, uint32_t size)
{
    image->known_size += image->known[offset] ? 0 : size;
    memcpy((uint8_t *)image->words + offset, bytes, size);
    memset(image->known + offset, 1, size);
}

static void end_image(struct tw_box_finder *finder, struct tw_box_image *image)
{
    if (image->words != NULL) {
        finder->missing += image->size - image->known_size;
        if (finder->missing <= MAX_MISSING || image->known_size >= image->size / 2) {
            finder->found(finder->context, image);
        } else {
            finder->unreadable(finder->context, image->offset,
                               "a black box is left out: most of it is missing, and the boxes of this input "
                               "already lack more than the limit of 512 MiB");
        }
        g_clear_pointer(&image->words, g_free);
        g_clear_pointer(&image->known, g_free);
    }
}

/* ---- Pieces ---- */

static void end_pieces(struct tw_box_finder *finder)
{
    g_autoptr(GArray) pieces = g_steal_pointer(&finder->pieces);
    if (pieces == NULL) {
        return;
    }
    const struct tw_box_piece *first = (const void *)pieces->data, *end = first + pieces->len;
    struct tw_box_label label = {0};
    for (const struct tw_box_piece *piece = first; piece < end; piece++) {
        if (piece->offset == 0) {
            memcpy(&label, piece->inverse, sizeof label);
        }
    }
    struct tw_box_image image;
    if (!tw_box_is_label(&label)) {
        finder->unreadable(finder->context, finder->pieces_offset,
                           "a black box is left out: both copies of its first piece are missing");
    } else if (begin_image(finder, &image, &label, finder->pieces_offset)) {
        for (const struct tw_box_piece *piece = first; piece < end; piece++) {
            if (piece->offset < image.size && piece->offset % PIECE_BYTES == 0) {
                put(&image, piece->offset, piece->inverse, PIECE_BYTES);
            }
        }
        image.was_sent = true;
        end_image(finder, &image);
    }
}

static bool take_piece(struct tw_box_finder *finder, const uint8_t *bytes)
{
    struct tw_box_piece piece;
    memcpy(&piece, bytes, sizeof piece);
    if (piece.check != tw_box_check(&piece, sizeof piece / 4 - 1)) {
        return false;
    }
    for (size_t i = 0; i < TW_BOX_PIECE_WORDS; i++) {
        piece.inverse[i] = ~piece.inverse[i];
    }

    if (finder->pieces != NULL && g_array_index(finder->pieces, struct tw_box_piece, 0).sum != piece.sum) {
        end_pieces(finder);
    }
    if (finder->pieces == NULL) {
        finder->pieces = g_array_new(false, false, sizeof piece);
        finder->pieces_offset = finder->offset;
    }
    g_array_append_val(finder->pieces, piece);
    if ((piece.offset == 0 && finder->pieces->len > 1) ||
        finder->pieces->len > TW_BOX_MAX_SIZE / PIECE_BYTES) {
        end_pieces(finder);
    }
    return true;
}

/* ---- Memory ---- */

/* A label inside a box means that the box was cut off there. */
static void take_label(struct tw_box_finder *finder, const uint8_t *bytes)
{
    struct tw_box_label label;
    memcpy(&label, bytes, sizeof label);
    if (tw_box_is_label(&label)) {
        end_image(finder, &finder->image);
        finder->filled = 0;
        begin_image(finder, &finder->image, &label, finder->offset);
    }
}

/* `bytes` is NULL if they are missing. */
static void pass(struct tw_box_finder *finder, const uint8_t *bytes, uint64_t size)
{
    finder->offset += size;
    if (finder->image.words != NULL && size > 0) {
        uint32_t taken = (uint32_t)MIN(size, finder->image.size - finder->filled);
        if (bytes != NULL) {
            put(&finder->image, finder->filled, bytes, taken);
        }
        finder->filled += taken;
        if (finder->filled == finder->image.size) {
            end_image(finder, &finder->image);
        }
    }
}

static bool starts_as(const uint8_t *bytes, size_t size, const char *marker)
{
    return bytes[0] == (uint8_t)marker[0] && memcmp(bytes, marker, MIN(size, strlen(marker))) == 0;
}

/* The next place at which a marker may start. Both have the same third byte. */
static size_t candidate(const uint8_t *bytes, size_t size, size_t at)
{
    if (size - at <= 2) {
        return at;
    }
    const uint8_t *third = memchr(bytes + at + 2, TW_BOX_MARKER[2], size - at - 2);
    return (third != NULL ? (size_t)(third - bytes) : size) - 2;
}

/* Returns how many bytes it is done with. */
static size_t scan(struct tw_box_finder *finder, const uint8_t *bytes, size_t size)
{
    size_t done = 0;
    for (size_t at = 0; (at = candidate(bytes, size, at)) < size; at++) {
        bool is_piece = starts_as(bytes + at, size - at, TW_BOX_PIECE_MARKER);
        if (!is_piece && !starts_as(bytes + at, size - at, TW_BOX_MARKER)) {
            continue;
        }
        pass(finder, bytes + done, at - done);
        done = at;
        if (size - at < (is_piece ? sizeof(struct tw_box_piece) : sizeof(struct tw_box_label))) {
            return done;
        }
        if (!is_piece) {
            take_label(finder, bytes + at);
        } else if (take_piece(finder, bytes + at)) {
            at += sizeof(struct tw_box_piece) - 1;
        }
    }
    pass(finder, bytes + done, size - done);
    return size;
}

void tw_box_finder_feed(struct tw_box_finder *finder, const uint8_t *bytes, size_t size)
{
    g_autoptr(GByteArray) joined = g_steal_pointer(&finder->held);
    if (joined != NULL) {
        g_byte_array_append(joined, bytes, (guint)size);
        bytes = joined->data;
        size = joined->len;
    }
    size_t done = scan(finder, bytes, size);
    if (done < size) {
        finder->held = g_byte_array_append(g_byte_array_new(), bytes + done, (guint)(size - done));
    }
}

static void let_go(struct tw_box_finder *finder)
{
    g_autoptr(GByteArray) held = g_steal_pointer(&finder->held);
    if (held != NULL) {
        pass(finder, held->data, held->len);
    }
}

void tw_box_finder_seek(struct tw_box_finder *finder, uint64_t offset)
{
    if (offset != finder->offset + (finder->held != NULL ? finder->held->len : 0)) {
        let_go(finder);
        pass(finder, NULL, offset - finder->offset);
    }
}

void tw_box_finder_end(struct tw_box_finder *finder)
{
    let_go(finder);
    end_image(finder, &finder->image);
    end_pieces(finder);
}
