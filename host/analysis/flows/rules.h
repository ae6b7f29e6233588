/* Rules find the marks of flows in programs that record no flow ids: NAME=KIND:PATTERN. */
#pragma once

#include <glib.h>

#include "analysis/query.h"

#define TW_MAX_FLOW_RULES 32

/* The trace's document that holds its rules, as an array of strings. */
#define TW_FLOW_RULES_DOCUMENT "flow rules"

enum tw_rule_kind {
    TW_RULE_MESSAGE, /* the pattern's first group, in a message, is the id */
    TW_RULE_TEXT,    /* the same in a zone's text */
    TW_RULE_ZONE,    /* the same in a zone's name */
    TW_RULE_VALUE,   /* the pattern is a zone's whole name, and its value is the id */
    TW_RULE_KIND_COUNT
};

struct tw_flow_rule {
    char *text; /* as it was given */
    char *name;
    enum tw_rule_kind kind;
    GRegex *pattern;
};

/* An array of struct tw_flow_rule, which owns them; NULL after a TW_ERR_USAGE. `texts` ends in NULL. */
GArray *tw_flow_rules_parse(const char *const *texts, struct tw_error *err);

/* The same or, if `texts` is NULL, the trace's own. */
GArray *tw_flow_rules_of(const struct tw_snapshot *snapshot, const char *const *texts, struct tw_error *err);
