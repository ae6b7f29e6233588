/* An event's "args", which the parser gives as one of the model's values: normally a map. */
#pragma once

#include "model/value.h"

/* Take the next value with all that is nested in it, as a reader of its own. */
struct tw_value_reader tw_args_take(struct tw_value_reader *in);

/* Step into a map or an array, and return the number of its members; 0 for a value of another type. */
uint64_t tw_args_enter(struct tw_value_reader *in, enum tw_value_type type);

/* A map's member; an empty reader if there is none. */
struct tw_value_reader tw_args_find(struct tw_value_reader map, const char *key);

/* A map's member as a number, which a string may spell too; NaN if it is none. */
double tw_args_number(struct tw_value_reader map, const char *key);

/* A map's member as an unsigned integer; 0 if it is none. */
uint64_t tw_args_unsigned(struct tw_value_reader map, const char *key);

/* A map's member as text, to be freed; NULL if there is none. */
char *tw_args_text(struct tw_value_reader map, const char *key);

/* The next value; a string that spells a number gives that number, and none gives null. */
struct tw_value tw_args_scalar(struct tw_value_reader in);

/* Append the next value as JSON; null if there is none. */
void tw_args_append_json(GString *out, struct tw_value_reader in);
