/* Sending a box in pieces, each with a check of its own, so that a damaged byte costs only its block. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX
#include "../buffer.h"

#define PIECE_BYTES (4 * TW_BOX_PIECE_WORDS)

/* What RAM holds at power-on has no label. One from another build may be larger than this buffer. */
static const volatile struct tw_box_label *waiting_box(const struct tw_setup *setup)
{
    if (tw__box != NULL) {
        return tw__box->header.state != TW_BOX_RECORDING ? &tw__box->header.label : NULL;
    }
    struct tw__space space = tw__buffer_find(setup);
    const volatile struct tw_box_label *label = (const volatile struct tw_box_label *)space.start;
    return space.size != 0 && tw_box_is_label(label) && label->size <= space.size ? label : NULL;
}

bool tw_black_box_is_waiting(const struct tw_setup *setup)
{
    return waiting_box(setup) != NULL;
}

/* The piece is made again at each call, which takes stack for a moment instead of RAM for ever. Without the
 * label nothing can be read, so the first piece is sent last as well. */
bool tw_black_box_send(const struct tw_setup *setup)
{
    static uint32_t sum, offset, sent;
    const volatile struct tw_box_label *label = waiting_box(setup);
    if (label == NULL || setup->write == NULL) {
        return false;
    }
    if (offset == 0 && sent == 0) {
        sum = tw_box_check(label, label->size / 4);
    }

    struct tw_box_piece piece;
    piece.marker = TW_BOX_PIECE_MARKER_0;
    piece.sum = sum;
    piece.offset = offset < label->size ? offset : 0;
    for (uint32_t i = 0; i < TW_BOX_PIECE_WORDS; i++) {
        piece.inverse[i] = ~((const volatile uint32_t *)label)[piece.offset / 4 + i];
    }
    piece.check = tw_box_check(&piece, sizeof piece / 4 - 1);

    size_t taken = setup->write(setup->context, (const uint8_t *)&piece + sent, sizeof piece - sent);
    sent += taken <= sizeof piece - sent ? taken : 0;
    if (sent < sizeof piece) {
        return true;
    }
    sent = 0;
    offset = offset < label->size ? offset + PIECE_BYTES : 0;
    return offset != 0;
}

#endif
