/* board_print() and board_exit(), which every board.c makes from its board_semihost(). */
#ifndef REPORTING_H
#define REPORTING_H

#define SEMIHOST_PRINT 0x04
#define SEMIHOST_EXIT 0x20
#define SEMIHOST_APPLICATION_EXIT 0x20026u

void board_print(const char *name, uint32_t value)
{
    char digits[13];
    char *at = digits + sizeof digits;
    *--at = '\0';
    *--at = '\n';
    do {
        *--at = (char)('0' + value % 10);
    } while ((value /= 10) != 0);
    *--at = '=';
    board_semihost(SEMIHOST_PRINT, name);
    board_semihost(SEMIHOST_PRINT, at);
}

void board_exit(int status)
{
    const uint32_t reason[] = {SEMIHOST_APPLICATION_EXIT, (uint32_t)status};
    for (;;) {
        board_semihost(SEMIHOST_EXIT, reason);
    }
}

#endif
