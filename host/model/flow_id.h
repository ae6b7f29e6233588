/* The ids of flows, which may come as text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TW_MAX_FLOW_ID 127 /* bytes; the analysis of flows leaves out a mark whose id is longer */

/* Whether the id is a number. 7, 007 and 0x7 are one id, so that services which print it differently are
 * joined. */
static inline bool tw_flow_id_number(const char *id, guint64 *number)
{
    bool is_hex = g_ascii_strncasecmp(id, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(id + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, UINT64_MAX, number, NULL);
}
