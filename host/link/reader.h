/* Reads a file descriptor for a link, one piece per turn of the loop, so that timers, signals and other
 * sources have their turn however fast the bytes come. */
#pragma once

#include "link/type.h"

struct tw_reader {
    struct tw_link *link;
    int fd; /* -1 while closed */

    /* The reader has stopped: `error` is an errno value, or 0 at the end of the bytes. */
    void (*ended)(struct tw_link *link, int error);

    uv_poll_t *poll; /* for what makes its reader wait */
    uv_idle_t *idle; /* for what is always ready, as a file on disk is */
    uint8_t buffer[1 << 17];
};

/* Take over `fd`. Its mode is left as it is, since other processes may share it. */
void tw__reader_open(struct tw_reader *reader, int fd);
void tw__reader_start(struct tw_reader *reader);
void tw__reader_stop(struct tw_reader *reader);
void tw__reader_close(struct tw_reader *reader);
