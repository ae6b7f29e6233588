/* Text and numbers as a terminal shows them. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "base/number.h"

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
