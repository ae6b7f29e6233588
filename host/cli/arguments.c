/* From the words of a command line to a struct tw_args, in which each source has the options meant for it. */
#include <getopt.h>
#include <string.h>

#include "analysis/flows/rules.h"
#include "cli/command.h"
#include "decode/timeline.h"

enum {
    OPERAND = 1,        /* what getopt_long returns for one, given a leading '-' in its letters */
    FIRST_NUMBER = 256, /* options without a letter are numbered from here */
};

static size_t position_size(const char *value)
{
    size_t digits = strspn(value, "0123456789");
    return digits > 0 && value[digits] == '=' ? digits + 1 : 0;
}

/* Step over the "N=" that means a value for the Nth source only. `source` is NULL if there is none. */
static bool take_position(struct tw_args *args, const char *option, const char **value,
                          struct tw_source_setup **source, struct tw_error *err)
{
    *source = NULL;
    if (position_size(*value) > 0) {
        guint64 position = g_ascii_strtoull(*value, NULL, 10);
        if (position < 1 || position > args->source_count) {
            return tw_fail(err, TW_ERR_USAGE, "--%s %s: no such source; they count from 1 to %zu", option,
                           *value, args->source_count);
        }
        *source = &args->sources[position - 1];
        *value += position_size(*value);
    }
    return true;
}

/* A source joins, in their order, the files for all sources and those for it alone. */
static bool deal_out_metadata(struct tw_args *args, struct tw_error *err)
{
    for (size_t i = 0; args->metadata_paths != NULL && i < args->source_count; i++) {
        const char **paths = g_new0(const char *, args->metadata_paths->len + 1);
        args->sources[i].options.metadata_paths = paths;
        for (guint k = 0; k < args->metadata_paths->len; k++) {
            const char *path = args->metadata_paths->pdata[k];
            struct tw_source_setup *source;
            if (!take_position(args, "metadata", &path, &source, err)) {
                return false;
            }
            if (source == NULL || source == &args->sources[i]) {
                *paths++ = path;
            }
        }
    }
    return true;
}

static bool deal_out_settings(struct tw_args *args, struct tw_error *err)
{
    for (size_t i = 0; args->settings != NULL && i < args->source_count; i++) {
        const char **pairs = g_new0(const char *, args->settings->len + 1);
        args->sources[i].options.settings = pairs;
        for (guint k = 0; k < args->settings->len; k += 2) {
            const char *name = args->settings->pdata[k];
            const char *value = args->settings->pdata[k + 1];
            struct tw_source_setup *source;
            if (!take_position(args, name, &value, &source, err)) {
                return false;
            }
            if (source == NULL || source == &args->sources[i]) {
                *pairs++ = name;
                *pairs++ = value;
            }
        }
    }
    return true;
}

/* Give each source the value meant for it: "N=VALUE" is for the Nth, a bare one for all the others. */
static bool deal_out(struct tw_args *args, const struct tw_option *option, const GPtrArray *values,
                     size_t field, struct tw_error *err)
{
    const char *common = NULL;
    for (guint i = 0; i < values->len; i++) {
        const char *value = values->pdata[i];
        struct tw_source_setup *source;
        if (!take_position(args, option->name, &value, &source, err)) {
            return false;
        }
        const char **slot = source != NULL ? G_STRUCT_MEMBER_P(source, field) : &common;
        if (*slot != NULL) {
            return tw_fail(err, TW_ERR_USAGE,
                           "--%s is given twice for one source; for several, write --%s 1=... --%s 2=...",
                           option->name, option->name, option->name);
        }
        *slot = value;
    }
    for (size_t i = 0; i < args->source_count; i++) {
        const char **slot = G_STRUCT_MEMBER_P(&args->sources[i], field);
        *slot = *slot != NULL ? *slot : common;
    }
    return true;
}

static const struct tw_option *find_option(const struct tw_option *const *options, int code)
{
    for (int i = 0; options[i] != NULL; i++) {
        if (code == FIRST_NUMBER + i || (code != 0 && code == options[i]->letter)) {
            return options[i];
        }
    }
    return code == tw_option_help.letter ? &tw_option_help : NULL;
}

/* If one other command has the option, name it. */
static bool refuse_option(const char *word, struct tw_error *err)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *owner = NULL;
    unsigned owners = 0;
    for (const struct tw_command *const *command = tw_commands; *command != NULL; command++) {
        for (const struct tw_option *const *at = (*command)->options; at != NULL && *at != NULL; at++) {
            if (g_str_has_prefix(name, "--") && strcmp(name + 2, (*at)->name) == 0) {
                owner = (*command)->name;
                owners++;
            }
        }
    }
    return owners == 1
               ? tw_fail(err, TW_ERR_USAGE, "%s: no such option; only `tracewire %s` has it", word, owner)
               : tw_fail(err, TW_ERR_USAGE, "%s: no such option", word);
}

static bool take(struct tw_args *args, const struct tw_option *const *options, int code, const char *word,
                 char **argv, struct tw_error *err)
{
    const struct tw_option *option = find_option(options, code == '?' || code == ':' ? optopt : code);
    if (option == NULL) {
        return refuse_option(word, err);
    }
    if (code == '?') {
        return tw_fail(err, TW_ERR_USAGE, "--%s takes no value", option->name);
    }
    if (code == ':' || (option->value != NULL && optarg[0] == '\0' && strcmp(option->value, "REGEX") != 0)) {
        return tw_fail(err, TW_ERR_USAGE, "--%s needs a value: %s", option->name, option->value);
    }
    void *field = G_STRUCT_MEMBER_P(args, option->field);
    bool ok = option->store(option, optarg, field, err);
    bool is_list = option->value != NULL && g_str_has_suffix(option->value, "...");
    while (ok && is_list && argv[optind] != NULL && argv[optind][0] != '-') {
        ok = option->store(option, argv[optind++], field, err);
    }
    return ok;
}

static void describe_to_getopt(GArray *names, GString *letters, const struct tw_option *option)
{
    struct option name = {option->name, option->value != NULL ? required_argument : no_argument, NULL,
                          option->letter != 0 ? option->letter : FIRST_NUMBER + (int)names->len};
    g_array_append_val(names, name);
    if (option->letter != 0) {
        g_string_append_printf(letters, "%c%s", option->letter, option->value != NULL ? ":" : "");
    }
}

/* With --all, an operand that is neither a link nor a file is a device. */
static void set_devices_apart(struct tw_args *args)
{
    size_t count = args->source_count;
    args->devices = g_ptr_array_new();
    args->source_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = g_steal_pointer(&args->sources[i].name);
        if (strchr(name, ':') != NULL || strchr(name, '/') != NULL || strcmp(name, "-") == 0 ||
            g_file_test(name, G_FILE_TEST_IS_REGULAR)) {
            args->sources[args->source_count++].name = name;
        } else {
            g_ptr_array_add(args->devices, (char *)name);
        }
    }
    if (args->devices->len == 0) {
        g_ptr_array_add(args->devices, "localhost");
    }
}

/* Of the settings, those that are for all sources. */
static void describe_later_sources(struct tw_args *args)
{
    guint count = args->settings != NULL ? args->settings->len : 0;
    const char **pairs = g_new0(const char *, count + 1);
    args->later.options =
        (struct tw_input_options){.settings = pairs, .timeline = args->timeline, .has_company = true};
    for (guint k = 0; k < count; k += 2) {
        if (position_size(args->settings->pdata[k + 1]) == 0) {
            *pairs++ = args->settings->pdata[k];
            *pairs++ = args->settings->pdata[k + 1];
        }
    }
}

static char *client_source(const struct tw_args *args)
{
    const char *host = args->client_address != NULL ? args->client_address : "127.0.0.1";
    bool is_bare_ipv6 = strchr(host, ':') != NULL && g_hostname_is_ip_address(host);
    GString *source = g_string_new(NULL);
    g_string_printf(source, is_bare_ipv6 ? "tracy:[%s]" : "tracy:%s", host);
    if (args->client_port >= 0) {
        g_string_append_printf(source, ":%d", args->client_port);
    }
    return g_string_free(source, FALSE);
}

bool tw_args_parse(struct tw_args *args, const struct tw_option *const *options, bool has_input, int argc,
                   char **argv, struct tw_error *err)
{
    *args = (struct tw_args){
        .sources = g_new0(struct tw_source_setup, argc),
        .elf_paths = g_ptr_array_new(),
        .formats = g_ptr_array_new(),
        .allow_origins = g_ptr_array_new(),
        .port = -1,
        .level = -1,
        .client_port = -1,
        .timeline = tw_timeline_new(),
    };
    g_autoptr(GArray) of_sources = tw_source_options();
    g_autoptr(GPtrArray) all = tw_options_with_implied(options, of_sources, has_input);
    options = (const struct tw_option *const *)all->pdata;
    g_autoptr(GArray) names = g_array_new(TRUE, FALSE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new("-:");
    for (size_t i = 0; options[i] != NULL; i++) {
        describe_to_getopt(names, letters, options[i]);
    }
    describe_to_getopt(names, letters, &tw_option_help);

    optind = 0;
    for (;;) {
        const char *word = argv[MAX(optind, 1)];
        int code = getopt_long(argc, argv, letters->str, (struct option *)names->data, NULL);
        if (code == -1) {
            break;
        }
        if (code == OPERAND) {
            args->sources[args->source_count++].name = optarg;
        } else if (!take(args, options, code, word, argv, err)) {
            return false;
        }
    }
    while (optind < argc) { /* those after "--" */
        args->sources[args->source_count++].name = argv[optind++];
    }
    if (args->all) {
        set_devices_apart(args);
    }
    describe_later_sources(args);
    if (args->build_dir != NULL && !g_file_test(args->build_dir, G_FILE_TEST_IS_DIR)) {
        return tw_fail(err, TW_ERR_IO, "--build-dir %s: no such folder", args->build_dir);
    }
    if (args->source_count == 0 && args->instrumentation != NULL) {
        args->sources[args->source_count++].name = args->instrumentation;
    }
    if (args->source_count > 0 && args->baseline != NULL) {
        args->sources[args->source_count++].name = args->baseline;
    }
    bool is_as_tracy_capture = args->source_count == 0 && !args->all && args->output != NULL &&
                               g_ptr_array_find(all, &tw_option_client_port, NULL) &&
                               g_regex_match_simple("\\.tracy$", args->output, G_REGEX_CASELESS, 0);
    if (args->client_address != NULL || args->client_port >= 0 || is_as_tracy_capture) {
        args->sources[args->source_count++].name = args->client_source = client_source(args);
    }
    for (size_t i = 0; i < args->source_count; i++) {
        args->sources[i].options.timeline = args->timeline;
        args->sources[i].options.has_company = args->source_count > 1 || args->all;
        args->sources[i].options.models = &args->models;
        args->sources[i].options.build_dir = args->build_dir;
        args->sources[i].options.zephyr_base = args->zephyr_base;
    }
    g_ptr_array_add(args->allow_origins, NULL);
    if (args->flow_rules != NULL) {
        g_ptr_array_add(args->flow_rules, NULL);
        g_autoptr(GArray) rules = tw_flow_rules_parse((const char *const *)args->flow_rules->pdata, err);
        if (rules == NULL) {
            return false;
        }
    }
    for (size_t i = 0; args->send_enable && i < args->source_count; i++) {
        args->sources[i].greeting = "enable\r\n";
    }
    return args->source_count == 0 ||
           (deal_out_metadata(args, err) && deal_out_settings(args, err) &&
            deal_out(args, &tw_option_elf, args->elf_paths, offsetof(struct tw_source_setup, elf_path),
                     err) &&
            deal_out(args, &tw_option_format, args->formats, offsetof(struct tw_source_setup, format), err));
}

void tw_args_free(struct tw_args *args)
{
    g_clear_pointer(&args->tracks, g_ptr_array_unref);
    g_clear_pointer(&args->models.tflm_paths, g_ptr_array_unref);
    g_clear_pointer(&args->models.tflm_ids, g_ptr_array_unref);
    g_clear_pointer(&args->models.tvm_paths, g_ptr_array_unref);
    g_clear_pointer(&args->models.tvm_metadata_paths, g_ptr_array_unref);
    g_clear_pointer(&args->metadata_paths, g_ptr_array_unref);
    g_clear_pointer(&args->settings, g_ptr_array_unref);
    g_clear_pointer(&args->flow_rules, g_ptr_array_unref);
    g_clear_pointer(&args->devices, g_ptr_array_unref);
    g_free((void *)args->later.options.settings);
    for (size_t i = 0; i < args->source_count; i++) {
        g_free((void *)args->sources[i].options.settings);
        g_free((void *)args->sources[i].options.metadata_paths);
    }
    g_free(args->sources);
    g_free(args->client_source);
    tw_timeline_free(args->timeline);
    g_ptr_array_unref(args->elf_paths);
    g_ptr_array_unref(args->formats);
    g_ptr_array_unref(args->allow_origins);
}
