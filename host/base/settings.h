/* An option that a format or a link declares for itself. Every command that takes a source accepts it, as
 * --NAME [N=]VALUE, any number of times. */
#pragma once

struct tw_setting {
    const char *name;  /* NULL ends a table */
    const char *value; /* its name in the help */
    const char *help;
};

/* `*given` holds names and values in turn and ends in NULL, or is NULL. Step to the next value for `name`. */
const char *tw_setting_next(const char *const **given, const char *name);

/* The last value for `name`, or NULL. */
const char *tw_setting_value(const char *const *given, const char *name);
