#include "usb.h"

static struct tw_inbox inbox;

size_t usb_trace_write(void *context, const uint8_t *bytes, size_t size)
{
    static uint8_t packet[USB_PACKET_SIZE]; /* `bytes` is valid only during this call */
    (void)context;
    if (!usb_is_configured() || usb_is_busy()) {
        return 0;
    }
    /* The host's driver holds full packets back until a short one comes, so a frame never ends in a full one.
     */
    size_t taken = size > USB_PACKET_SIZE ? USB_PACKET_SIZE : size == USB_PACKET_SIZE ? size - 1 : size;
    for (size_t i = 0; i < taken; i++) {
        packet[i] = bytes[i];
    }
    usb_transmit(packet, taken);
    return taken;
}

void usb_trace_received(const uint8_t *packet, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        tw_inbox_put(&inbox, packet[i]);
    }
}

size_t usb_trace_read(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    return tw_inbox_read(&inbox, bytes, size);
}
