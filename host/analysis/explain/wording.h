/* The parts of an account as sentences. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Append to a list of strings. */
void tw_add_sentence(json_t *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "" and 0 if the object lacks the key. */
const char *tw_text_in(const json_t *object, const char *key);
int64_t tw_int_in(const json_t *object, const char *key);

/* Give each part and detail a `label`, such as "blocked on Bus, held by Logger". */
void tw_label_parts(json_t *parts);

/* A sentence for each of the first few parts, and one for the rest. They must have labels. */
void tw_tell_parts(json_t *sentences, const json_t *parts);
