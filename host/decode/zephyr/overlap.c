#include "decode/zephyr/overlap.h"

#include <string.h>

/* Zephyr calls its idle thread "idle", or with several CPUs "idle 00", "idle 01" and so on. */
bool tw_overlap_named(struct tw_overlap *overlap, const struct tw_fields *fields)
{
    const char *name = tw_field_text(fields);
    size_t size = tw_field_text_size(fields);
    overlap->is_single |= size == 4 && memcmp(name, "idle", 4) == 0;
    return !overlap->is_single && size == 7 && memcmp(name, "idle ", 5) == 0 && g_ascii_isdigit(name[5]) &&
           g_ascii_isdigit(name[6]);
}

bool tw_overlap_switched(struct tw_overlap *overlap, const struct tw_fields *fields)
{
    uint64_t thread = tw_field(fields, TW_ROLE_THREAD);
    bool is_out = fields->rule->is_exit;
    if (overlap->has_displaced && overlap->displaced == thread) {
        overlap->has_displaced = false;
        if (is_out && !overlap->is_single) {
            return true;
        }
    }
    if (overlap->has_current && overlap->current != thread) {
        overlap->has_displaced = true;
        overlap->displaced = overlap->current;
    }
    overlap->has_current = !is_out;
    overlap->current = thread;
    return false;
}
