/* The options of the parts, as rows of the format's table. */
#pragma once

/* clang-format off */
#define TW_NATIVE_PART_SETTINGS                                                                    \
    {"include-function", "PATTERN", "show only these traced functions and what they call; * and ?"}, \
    {"exclude-function", "PATTERN", "leave out these traced functions and what they call"},        \
    {"include-file", "PATTERN", "show only the traced functions of these files"},                  \
    {"exclude-file", "PATTERN", "leave out the traced functions of these files"},                  \
    {"watch", "VARIABLE", "have the target plot a variable, such as motor.phases[1].current"}
/* clang-format on */
