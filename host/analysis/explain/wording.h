/* The parts of an account as sentences. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#include "base/number.h"

/* Append to a list of strings, unless the list has it. */
void tw_add_sentence(json_t *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "" and 0 if the object lacks the key. */
const char *tw_text_in(const json_t *object, const char *key);
int64_t tw_int_in(const json_t *object, const char *key);

/* 1.25 s after the origin, to the nanosecond. With an origin of 0, it is what --at takes. */
struct tw_number tw_moment(int64_t ns, int64_t origin_ns);

struct tw_number tw_how_often(uint64_t count); /* once, 2 times */

/* What goes before an item of "a, b and c". */
const char *tw_separator(size_t index, size_t count, const char *last);

/* Give each part and detail a `label`, such as "blocked on Bus, held by Logger". `own` is that of its own
 * time. */
void tw_label_parts(json_t *parts, const char *own);

/* A sentence for each of the first few parts, and one for the rest. They must have labels, and be in the
 * order of `key`. */
void tw_tell_parts(json_t *sentences, const char *who, const json_t *parts, const char *key);
