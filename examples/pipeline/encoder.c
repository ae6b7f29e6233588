/* Writes each picture as runs of equal pixels: a length and a value. */
#include "picture.h"

static size_t encode(const struct picture *picture, uint8_t *out)
{
    TW_ZONE("run lengths");
    const uint8_t *pixels = (const uint8_t *)picture->pixels;
    size_t size = 0;
    for (size_t at = 0, length; at < sizeof picture->pixels; at += length) {
        for (length = 1;
             length < 255 && at + length < sizeof picture->pixels && pixels[at + length] == pixels[at];) {
            length++;
        }
        out[size++] = (uint8_t)length;
        out[size++] = pixels[at];
    }
    return size;
}

static int store(const struct picture *picture)
{
    static uint8_t out[2 * sizeof picture->pixels];
    TW_ZONE("encode", picture->number);
    TW_FLOW_STEP("picture", picture->number);
    size_t size = encode(picture, out);
    TW_COUNTER("bytes", (uint32_t)size);
    TW_ZONE("write");
    int is_written = fwrite(out, 1, size, stdout) == size && fflush(stdout) == 0;
    TW_FLOW_END("picture", picture->number);
    return is_written;
}

int main(void)
{
    static struct picture picture;
    while (picture_receive(&picture) && store(&picture)) {
        TW_FRAME();
    }
    return 0;
}
