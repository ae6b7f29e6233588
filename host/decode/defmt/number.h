/* Reads a number back out of a message's text. `noted` is what tw_defmt_render_noting gave for that text. */
#pragma once

#include "decode/defmt/render.h"
#include "model/value.h"

/* The first noted number that has digits between these places; NULL if none has. */
const struct tw_defmt_digits *tw_defmt_digits_within(const GArray *noted, size_t start, size_t end);

/* The part may also hold only some of a number's digits, or those of several in a row. */
bool tw_defmt_read_number(const char *all, const GArray *noted, size_t start, size_t end,
                          struct tw_value *value);
