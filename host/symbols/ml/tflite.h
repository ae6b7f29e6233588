/* Describes a TFLite model as Zephelin's MODEL event does. docs/models.md lists the keys. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/error.h"

/* A new object, without `id`. `name` is for messages. */
json_t *tw_tflite_describe(const char *name, GBytes *file, struct tw_error *err);
