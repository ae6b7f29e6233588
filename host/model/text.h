/* Arguments and messages as text. The result is raw bytes: whoever shows it makes it safe. */
#pragma once

#include "model/value.h"

/* Append the next value, with all that is nested in it. False if there is none. */
bool tw_value_text(GString *out, struct tw_value_reader *in);

/* Append what printf would print for `format` and these arguments. */
void tw_message_text(GString *out, const char *format, const uint8_t *bytes, size_t size);
