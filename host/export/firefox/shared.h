/* The tables that a profile's threads share: strings, functions and stacks. */
#pragma once

#include "export/job.h"
#include "model/exported.h"

#define TW_NO_STACK UINT32_MAX

/* Of functions and markers. The kinds of span come first. */
enum {
    TW_CATEGORY_MESSAGE = TW_SPAN_KIND_COUNT,
    TW_CATEGORY_INSTANT,
    TW_CATEGORY_FLOW,
    TW_CATEGORY_OTHER,
    TW_CATEGORY_COUNT
};

struct tw_profile_tables *tw_profile_tables_new(struct tw_export *export);

/* Write `,"shared":{...}`, and free the tables. */
void tw_profile_tables_finish(struct tw_profile_tables *tables);

/* The index of a name, marked if there is a flaw. */
uint32_t tw_profile_string(struct tw_profile_tables *tables, const char *text, enum tw_flaw flaw);

/* The stack of a call from `caller`. An incomplete call is another function, so that it is in no sum of the
 * whole ones. */
uint32_t tw_profile_stack(struct tw_profile_tables *tables, uint32_t caller, tw_id site, const char *name,
                          enum tw_flaw flaw, unsigned category);
