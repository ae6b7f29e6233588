/* What the services pass on. Its number travels with it, and is the id of its flow. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <tracewire/linux.h>
#include <tracewire/marks.h>

#define WIDTH 320
#define HEIGHT 180

struct picture {
    uint32_t number;
    uint8_t pixels[HEIGHT][WIDTH];
};

/* Each returns 0 once the service at the other end has gone. */
static inline int picture_send(const struct picture *picture)
{
    return fwrite(picture, sizeof *picture, 1, stdout) == 1 && fflush(stdout) == 0;
}

static inline int picture_receive(struct picture *picture)
{
    return fread(picture, sizeof *picture, 1, stdin) == 1;
}
