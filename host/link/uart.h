/* The part of a serial link that depends on the operating system. */
#pragma once

/* Lock an open port, and set it to raw 8N1 without flow control. Returns 0 or an errno value: ENOTTY if it
 * is no port, EBUSY if another reader has locked it, ERANGE if it cannot run at this rate. */
int tw__uart_set_up(int fd, unsigned baud);
