/* Where the peripherals are. */
#ifndef BOARD_MAP_H
#define BOARD_MAP_H

#define BOARD_CLOCK_HZ 10000000u
#define BOARD_COUNTER 0x0200bff8u /* the low word of mtime */
#define BOARD_COMPARE_BASE 0x02004000u
#define BOARD_UART_BASE 0x10000000u

#endif
