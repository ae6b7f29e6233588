/* Text and numbers as a terminal shows them. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#define TW_BOLD "\033[1m"
#define TW_DIM "\033[2m"
#define TW_RED "\033[31m"
#define TW_GREEN "\033[32m"
#define TW_YELLOW "\033[33m"
#define TW_MAGENTA "\033[35m"
#define TW_PLAIN "\033[0m"

/* Append any bytes as one line of valid UTF-8. What could steer the terminal, break the line or reorder it
 * is written as an escape: \n, \x1b, \u202e. */
void tw_text_safe_bytes(GString *out, const char *bytes, size_t size);
void tw_text_safe(GString *out, const char *text);

/* Append a value as one line of ASCII, and release it. */
void tw_text_json(GString *out, json_t *value);

/* The columns that valid UTF-8 takes. */
size_t tw_text_width(const char *text);
void tw_text_pad(GString *out, size_t width, size_t to);

/* Returned by value, so that `tw_count(n).text` can stand in an argument list. */
struct tw_number {
    char text[40];
};

struct tw_number tw_count(uint64_t count);                       /* 1,234,567 */
struct tw_number tw_count_of(uint64_t count, const char *thing); /* 1 gap, 2 gaps */
struct tw_number tw_size(uint64_t bytes);                        /* 1.235 MB */
struct tw_number tw_duration(int64_t ns);                        /* 1.235 ms */
struct tw_number tw_time(int64_t ns);                            /* 0.001234567, in seconds */
