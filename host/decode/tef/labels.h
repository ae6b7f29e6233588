/* Events' names, and the sites that they become.
 *
 * Statistics are by site, so a name has one site for its spans whatever their arguments are. The site names
 * the keys with which all of them begin; any others follow as a map (model/event.h). */
#pragma once

#include "decode/tef/job.h"
#include "model/value.h"

#define TW_TEF_NO_NAME 0 /* the label of the empty name */

enum tw_tef_role {
    TW_TEF_OPENS,
    TW_TEF_CLOSES,
    TW_TEF_MARKS,
    TW_TEF_COUNTS,
    TW_TEF_FLOWS,
    TW_TEF_ROLE_COUNT
};

struct tw_tef_labels *tw_tef_labels_new(struct tw_tef_job *job);
void tw_tef_labels_free(struct tw_tef_labels *labels);

/* Return the name's label, and note which keys it has in this role. `args` is a map or empty. */
uint32_t tw_tef_label(struct tw_tef_labels *labels, uint64_t offset, const char *name, enum tw_tef_role role,
                      struct tw_value_reader args);

/* Give the sites of the label `key` this name, place and level. The first description holds. */
void tw_tef_label_describe(struct tw_tef_labels *labels, uint64_t offset, const char *key,
                           const struct tw_site *site);

const char *tw_tef_label_name(const struct tw_tef_labels *labels, uint32_t label);

/* When all events have been noted: return the site, and append `args` in the form that goes with it. */
tw_id tw_tef_label_site(struct tw_tef_labels *labels, uint32_t number, enum tw_tef_role role,
                        struct tw_value_reader args, GByteArray *out);
