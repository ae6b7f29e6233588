/* Arguments as formats take them: by name, with tracks and sites spelled out. */
#pragma once

#include "export/walk.h"

/* Those of an event and, unless it is NULL, of its end. They last until the next call of either function. */
struct tw_pairs tw_export_args(struct tw_export *export, const struct tw_event *event,
                               const struct tw_event *end);

/* `cause` and `lost` */
struct tw_pairs tw_export_gap_args(struct tw_export *export, const struct tw_gap_item *gap);

/* Replace `out` by the next value as clean text. */
const char *tw_export_value_text(struct tw_export *export, GString *out, struct tw_value_reader *in);

/* Replace `out` by clean text such as "size=4, name=rx". */
const char *tw_export_pairs_text(struct tw_export *export, GString *out, struct tw_pairs pairs);

/* Append an int, a uint or a double, with the fewest digits that keep it. */
void tw_export_number(GString *out, const struct tw_value *value);

/* Append a JSON string of clean text, with the suffix of an incomplete span if there is a flaw. */
void tw_export_json_name(GString *out, const char *name, enum tw_flaw flaw);

/* Append a signed number with so many decimals; `unit` is 10 to that power. */
void tw_export_decimal(GString *out, int64_t value, uint64_t unit, int decimals);

#define TW_EXPORT_MAX_NESTING 16 /* values inside more are text */
