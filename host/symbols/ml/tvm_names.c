#include "symbols/ml/tvm_names.h"

static GRegex *compile(const char *which, const char *pattern, struct tw_error *err)
{
    g_autoptr(GError) error = NULL;
    GRegex *regex = g_regex_new(pattern, 0, 0, &error);
    if (regex == NULL) {
        tw_fail(err, TW_ERR_USAGE, "--tvm-model-op-remove-%s: %s", which, error->message);
    }
    return regex;
}

bool tw__tvm_names_init(struct tw_tvm_names *names, const char *prefix, const char *suffix,
                        struct tw_error *err)
{
    names->prefix = compile("prefix", prefix != NULL ? prefix : "^tvmgen_default_", err);
    names->suffix = compile("suffix", suffix != NULL ? suffix : "_\\d*$", err);
    return names->prefix != NULL && names->suffix != NULL;
}

void tw__tvm_names_clear(struct tw_tvm_names *names)
{
    g_clear_pointer(&names->prefix, g_regex_unref);
    g_clear_pointer(&names->suffix, g_regex_unref);
}

/* Takes `name`. It stays as it is if the pattern runs into PCRE2's limits. */
static char *remove_matches(const GRegex *regex, char *name)
{
    char *shorter = g_regex_replace_literal(regex, name, -1, 0, "", 0, NULL);
    if (shorter == NULL) {
        return name;
    }
    g_free(name);
    return shorter;
}

char *tw__tvm_name(const struct tw_tvm_names *names, const char *name, bool suffix)
{
    char *shorter = remove_matches(names->prefix, g_utf8_make_valid(name, -1));
    return suffix ? remove_matches(names->suffix, shorter) : shorter;
}
