/* Linux's termios2 takes any baud rate, and works on ptys, which libserialport refuses. Its header clashes
 * with <termios.h>, so this file cannot include libuv's. */
#include "link/uart.h"

#include <asm/termbits.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#define BAUD_TOLERANCE_PERCENT 3 /* a UART that is further off misreads its last bit */

int tw__uart_set_up(int fd, unsigned baud)
{
    struct termios2 mode;
    if (ioctl(fd, TCGETS2, &mode) != 0) {
        return errno;
    }
    if (flock(fd, LOCK_EX | LOCK_NB) != 0) { /* two readers would each get a part of the bytes */
        return EBUSY;
    }
    mode.c_iflag = IGNBRK;
    mode.c_oflag = mode.c_lflag = 0;
    mode.c_cflag = (mode.c_cflag & HUPCL) | CS8 | CREAD | CLOCAL | BOTHER;
    mode.c_ispeed = mode.c_ospeed = baud;
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (ioctl(fd, TCSETS2, &mode) != 0 || ioctl(fd, TCGETS2, &mode) != 0) {
        return errno;
    }
    /* A driver that cannot reach the rate takes another and reports success. */
    long long off_by = llabs((long long)mode.c_ospeed - baud);
    return off_by * 100 > (long long)baud * BAUD_TOLERANCE_PERCENT ? ERANGE : 0;
}
