#include "link/probe/black_box.h"

#include <tracewire/black_box_image.h>

const struct tw_quarry tw__black_box_quarry = {
    "black box", {TW_BOX_SYMBOL}, TW_BOX_MARKER, sizeof TW_BOX_MARKER - 1, TW_BOX_ALIGNMENT};

bool tw__black_box_read(struct tw_debug_server *server, uint32_t address, GByteArray *image, GString *words)
{
    struct tw_box_label label;
    if (!tw__server_read(server, address, &label, sizeof label) || !tw_box_is_label(&label) ||
        label.size < sizeof(struct tw_box_header) || label.size > TW_BOX_MAX_SIZE) {
        g_string_printf(words, "the black box at 0x%08x is damaged", address);
        return false;
    }
    g_byte_array_set_size(image, label.size);
    if (!tw__server_read(server, address, image->data, image->len)) {
        g_string_printf(words, "cannot read the black box at 0x%08x (%s)", address, server->refusal);
        return false;
    }
    uint8_t *state = image->data + offsetof(struct tw_box_header, state);
    if (server->protocol->halts && *state == TW_BOX_RECORDING && label.version == TW_BOX_VERSION) {
        *state = TW_BOX_HALTED;
    }
    g_string_printf(words, "read the black box at 0x%08x", address);
    return true;
}
