/* What the server has to tell the user, from any of its threads. */
#pragma once

#include "model/event.h"

struct tw_log {
    void *context;
    void (*say)(void *context, enum tw_level level, const char *text);
};
