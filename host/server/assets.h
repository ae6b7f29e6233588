/* The viewer's files. The build generates their definition (embed.cmake). */
#pragma once

#include <stddef.h>

struct tw_asset {
    const char *path; /* such as "/viewer.js"; NULL ends the table */
    const unsigned char *bytes;
    size_t size;
};

extern const struct tw_asset tw_assets[];
