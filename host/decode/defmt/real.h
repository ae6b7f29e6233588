/* Finite floating-point numbers as Rust prints them: the fewest digits that read back as the same number. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With `may_scale`, a number that is very large or small gets an exponent. */
void tw_defmt_append_real(GString *out, double value, bool is_single, bool may_scale);
