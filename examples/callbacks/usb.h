/* A trace over a USB bulk endpoint, such as that of a CDC serial port. */
#ifndef USB_H
#define USB_H

#include <tracewire/inbox.h>

#define USB_PACKET_SIZE 64

/* Your USB stack supplies these. usb_transmit() starts one packet, whose bytes stay valid while it is busy.
 */
bool usb_is_configured(void);
bool usb_is_busy(void);
void usb_transmit(const uint8_t *packet, size_t size);

/* Call it from the stack's handler for the OUT endpoint. */
void usb_trace_received(const uint8_t *packet, size_t size);

/* The setup's `write` and `read`. */
size_t usb_trace_write(void *context, const uint8_t *bytes, size_t size);
size_t usb_trace_read(void *context, uint8_t *bytes, size_t size);

#endif
