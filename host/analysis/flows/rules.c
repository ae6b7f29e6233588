#include "analysis/flows/rules.h"

#include "analysis/report.h"

#define MAX_RULE_SIZE 1024

static const char *const kind_names[TW_RULE_KIND_COUNT] = {
    [TW_RULE_MESSAGE] = "message:",
    [TW_RULE_TEXT] = "text:",
    [TW_RULE_ZONE] = "zone:",
    [TW_RULE_VALUE] = "value:",
};

static void clear_rule(void *item)
{
    struct tw_flow_rule *rule = item;
    g_free(rule->text);
    g_free(rule->name);
    g_regex_unref(rule->pattern);
}

static bool add_rule(GArray *rules, const char *text, struct tw_error *err)
{
    if (rules->len == TW_MAX_FLOW_RULES || strlen(text) > MAX_RULE_SIZE || !g_utf8_validate(text, -1, NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "flow rules are at most %u, each of up to %u bytes of UTF-8",
                       TW_MAX_FLOW_RULES, MAX_RULE_SIZE);
    }
    const char *equals = strchr(text, '=');
    enum tw_rule_kind kind = equals != NULL && equals != text ? 0 : TW_RULE_KIND_COUNT;
    while (kind < TW_RULE_KIND_COUNT &&
           g_ascii_strncasecmp(equals + 1, kind_names[kind], strlen(kind_names[kind])) != 0) {
        kind++;
    }
    if (kind == TW_RULE_KIND_COUNT) {
        return tw_fail(
            err, TW_ERR_USAGE,
            "flow rule %s: must be NAME=KIND:PATTERN, with a kind of message, text, zone or value, "
            "such as picture=message:frame (\\d+)",
            text);
    }

    const char *given = equals + 1 + strlen(kind_names[kind]);
    g_autofree char *whole = g_strconcat("^(?:", given, ")$", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) pattern =
        g_regex_new(kind == TW_RULE_VALUE ? whole : given, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &error);
    if (pattern == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "flow rule %s: %s", text, error->message);
    }
    if (kind != TW_RULE_VALUE && g_regex_get_capture_count(pattern) == 0) {
        return tw_fail(err, TW_ERR_USAGE, "flow rule %s: put the id in brackets, as in frame (\\d+)", text);
    }
    struct tw_flow_rule rule = {g_strdup(text), g_strndup(text, (size_t)(equals - text)), kind,
                                g_steal_pointer(&pattern)};
    g_array_append_val(rules, rule);
    return true;
}

GArray *tw_flow_rules_parse(const char *const *texts, struct tw_error *err)
{
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct tw_flow_rule));
    g_array_set_clear_func(rules, clear_rule);
    for (; *texts != NULL; texts++) {
        if (!add_rule(rules, *texts, err)) {
            return NULL;
        }
    }
    return g_steal_pointer(&rules);
}

GArray *tw_flow_rules_of(const struct tw_snapshot *snapshot, const char *const *texts, struct tw_error *err)
{
    if (texts != NULL) {
        return tw_flow_rules_parse(texts, err);
    }
    json_auto_t *document = tw_report_document(snapshot, TW_FLOW_RULES_DOCUMENT);
    const char *kept[TW_MAX_FLOW_RULES + 2] = {0}; /* one too many is refused */
    for (size_t i = 0; i < MIN(json_array_size(document), TW_MAX_FLOW_RULES + 1); i++) {
        kept[i] = json_string_value(json_array_get(document, i));
    }
    return tw_flow_rules_parse(kept, err);
}
