/* Draws a moving square 30 times a second, for ever or for as many pictures as its argument says. */
#include <stdlib.h>
#include <time.h>

#include "picture.h"

#define PERIOD_NS 33333333
#define SQUARE 40

static void expose(struct picture *picture)
{
    TW_ZONE("expose");
    static uint32_t noise = 1;
    unsigned left = picture->number * 3 % (WIDTH - SQUARE), top = picture->number % (HEIGHT - SQUARE);
    for (unsigned y = 0; y < HEIGHT; y++) {
        for (unsigned x = 0; x < WIDTH; x++) {
            noise = noise * 1664525 + 1013904223;
            picture->pixels[y][x] = (x - left < SQUARE && y - top < SQUARE ? 200 : 40) + (noise >> 29);
        }
    }
}

static void denoise(struct picture *picture)
{
    TW_ZONE("denoise");
    for (unsigned y = 0; y < HEIGHT; y++) {
        for (unsigned x = 1; x < WIDTH; x++) {
            picture->pixels[y][x] = (picture->pixels[y][x - 1] + picture->pixels[y][x]) / 2;
        }
    }
}

static int capture(struct picture *picture)
{
    TW_ZONE("capture", picture->number);
    TW_FLOW_BEGIN("picture", picture->number);
    expose(picture);
    denoise(picture);
    TW_ZONE("publish");
    TW_FLOW_STEP("picture", picture->number);
    return picture_send(picture);
}

int main(int argc, char **argv)
{
    static struct picture picture;
    unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : UINT32_MAX;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (; picture.number < count && capture(&picture); picture.number++) {
        TW_FRAME();
        due.tv_nsec += PERIOD_NS;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    return 0;
}
