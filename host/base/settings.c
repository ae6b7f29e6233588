#include "base/settings.h"

#include <string.h>

const char *tw_setting_next(const char *const **given, const char *name)
{
    while (*given != NULL && **given != NULL) {
        const char *const *pair = *given;
        *given += 2;
        if (strcmp(pair[0], name) == 0) {
            return pair[1];
        }
    }
    return NULL;
}

const char *tw_setting_value(const char *const *given, const char *name)
{
    const char *last = NULL;
    for (const char *value; (value = tw_setting_next(&given, name)) != NULL;) {
        last = value;
    }
    return last;
}
