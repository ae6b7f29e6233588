/* Finds edges. Every 50th picture it also calibrates, which makes the next ones wait in the pipe. */
#include <stdlib.h>
#include <string.h>

#include "picture.h"

#define CALIBRATE_EVERY 50
#define CALIBRATION_PASSES 400
#define EDGE 24

static void blur(struct picture *picture)
{
    static uint8_t in[HEIGHT][WIDTH];
    memcpy(in, picture->pixels, sizeof in);
    for (unsigned y = 1; y < HEIGHT - 1; y++) {
        for (unsigned x = 1; x < WIDTH - 1; x++) {
            picture->pixels[y][x] = (in[y - 1][x] + in[y + 1][x] + in[y][x - 1] + in[y][x + 1]) / 4;
        }
    }
}

/* The level of the background, from a copy that is blurred until little else is left. */
static int calibrate(struct picture copy)
{
    TW_ZONE("calibrate");
    for (unsigned pass = 0; pass < CALIBRATION_PASSES; pass++) {
        blur(&copy);
    }
    return copy.pixels[HEIGHT - 2][1];
}

static unsigned mark_edges(struct picture *picture, int background)
{
    TW_ZONE("mark edges");
    unsigned edges = 0;
    for (unsigned y = 0; y < HEIGHT; y++) {
        uint8_t *row = picture->pixels[y];
        for (unsigned x = 0; x < WIDTH - 2; x++) {
            int is_edge = abs(row[x + 2] - row[x]) > EDGE;
            edges += is_edge;
            row[x] = is_edge ? 255 : background;
        }
    }
    return edges;
}

static int infer(struct picture *picture)
{
    static int background;
    TW_ZONE("infer", picture->number);
    TW_FLOW_STEP("picture", picture->number);
    if (picture->number % CALIBRATE_EVERY == CALIBRATE_EVERY / 5) {
        background = calibrate(*picture);
        TW_LOG_INFO("calibrated at picture %u: the background is %d", picture->number, background);
    }
    for (unsigned layer = 0; layer < 12; layer++) {
        TW_ZONE("layer", layer);
        blur(picture);
    }
    unsigned edges = mark_edges(picture, background);
    TW_COUNTER("edges", edges);
    TW_ZONE("publish");
    TW_FLOW_STEP("picture", picture->number);
    return picture_send(picture);
}

int main(void)
{
    static struct picture picture;
    while (picture_receive(&picture) && infer(&picture)) {
        TW_FRAME();
    }
    return 0;
}
