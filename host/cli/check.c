#include "analysis/check/check.h"

#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/guard.h"
#include "cli/reading.h"
#include "cli/text.h"

struct check {
    const struct tw_args *args;
    const char *text;
    const GPtrArray *budgets;
    const struct tw_snapshot *baseline;
    struct tw_staged junit;
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void append_subject(GString *out, const json_t *result)
{
    const char *name = text_of(result, "name");
    g_string_append_printf(out, "%s%s", text_of(result, "kind"), name[0] != '\0' ? " " : "");
    tw_text_safe(out, name);
    g_string_append_printf(out, ", %s", text_of(result, "figure"));
}

static GString *describe(const json_t *report)
{
    GString *out = g_string_new(NULL);
    const json_t *results = json_object_get(report, "results");
    const json_t *worst = NULL;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const char *status = text_of(result, "status");
        g_autofree char *shown = strcmp(status, "pass") == 0 ? g_strdup(status) : g_ascii_strup(status, -1);
        g_string_append_printf(out, "%-9s ", shown);
        append_subject(out, result);
        tw_text_safe(g_string_append(out, ": "), text_of(result, "message"));
        g_string_append_c(out, '\n');
        worst = json_object_get(result, "explanation") != NULL ? result : worst;
    }
    if (worst != NULL) {
        append_subject(g_string_append(out, "\nThe worst case, of "), worst);
        g_string_append(out, ":\n");
        const json_t *sentences = json_object_get(worst, "explanation");
        for (size_t i = 0; i < json_array_size(sentences); i++) {
            tw_text_safe(g_string_append(out, "  "), json_string_value(json_array_get(sentences, i)));
            g_string_append_c(out, '\n');
        }
    }
    return out;
}

static bool write_junit(struct check *check, const json_t *report, struct tw_error *err)
{
    g_autoptr(GString) xml = tw_check_junit(report, check->args->sources[0].name);
    g_autoptr(GError) error = NULL;
    return (g_file_set_contents_full(check->junit.path, xml->str, (gssize)xml->len, G_FILE_SET_CONTENTS_NONE,
                                     0666, &error) ||
            tw_fail(err, TW_ERR_IO, "%s", error->message)) &&
           tw_staged_commit(&check->junit, err);
}

static bool judge(void *context, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    struct check *check = context;
    json_auto_t *report =
        tw_report_check(&(struct tw_query){.snapshot = snapshot}, check->baseline, check->budgets, 0, err);
    if (report == NULL) {
        return false;
    }
    if (check->args->json) {
        tw_console_json(json_incref(report));
    } else {
        tw_console_write(TW_STDOUT, describe(report));
    }
    const json_t *counts = json_object_get(report, "counts");
    return (check->args->junit == NULL || write_junit(check, report, err)) &&
           (json_is_true(json_object_get(report, "passed")) ||
            tw_fail(err, TW_ERR_MISMATCH, "the budgets are not met: %lld failed, %lld unproven, %lld passed",
                    json_integer_value(json_object_get(counts, "fail")),
                    json_integer_value(json_object_get(counts, "unproven")),
                    json_integer_value(json_object_get(counts, "pass"))));
}

static bool take_baseline(void *context, const struct tw_snapshot *baseline, struct tw_error *err)
{
    struct check *check = context;
    check->baseline = baseline;
    return check->args->view ? tw_view_alone(check->args, 0, baseline, check->text, err)
                             : tw_read_alone(check->args, 0, judge, check, err);
}

static bool check_operands(const struct tw_args *args, struct tw_error *err)
{
    if (args->budgets == NULL || args->source_count != (args->baseline != NULL ? 2 : 1)) {
        return tw_fail(err, TW_ERR_USAGE, "check needs one TRACE and --budgets FILE");
    }
    if (args->junit != NULL &&
        (tw__same_file(args->junit, args->budgets) || tw__same_file(args->junit, args->sources[0].elf_path) ||
         tw__same_file(args->junit, args->sources[0].name) ||
         tw__same_file(args->junit, args->sources[args->source_count - 1].name))) {
        return tw_fail(err, TW_ERR_USAGE, "--junit %s would overwrite an input", args->junit);
    }
    return args->junit == NULL || !args->view ||
           tw_fail(err, TW_ERR_USAGE, "choose one of --junit and --view");
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    if (!check_operands(args, err)) {
        return false;
    }
    FILE *file = fopen(args->budgets, "rbe");
    if (file == NULL) {
        return tw_fail(err, TW_ERR_IO, "%s: %s", args->budgets, g_strerror(errno));
    }
    g_autofree char *text = g_malloc0(TW_MAX_BUDGETS_BYTES + 2);
    size_t size = fread(text, 1, TW_MAX_BUDGETS_BYTES + 1, file);
    bool is_read = !ferror(file) || tw_fail(err, TW_ERR_IO, "%s: %s", args->budgets, g_strerror(errno));
    fclose(file);
    g_autoptr(GPtrArray) budgets = is_read ? tw_budgets_parse(args->budgets, text, size, err) : NULL;
    struct check check = {.args = args, .text = text, .budgets = budgets};
    if (budgets == NULL ||
        (args->junit != NULL && !tw_guard_open(&check.junit, args->junit, NULL, args->force, err))) {
        return false;
    }
    bool ok = args->baseline != NULL ? tw_read_alone(args, 1, take_baseline, &check, err)
                                     : take_baseline(&check, NULL, err);
    if (args->junit != NULL) {
        tw_guard_close(&check.junit, err);
    }
    return ok;
}

const struct tw_command tw_command_check = {
    .name = "check",
    .operands = "TRACE",
    .several_sources = true,
    .summary = "hold a trace to its budgets, for CI",
    .description =
        "Exit with 1, and explain the worst case, unless every limit is shown to hold. A name that\n"
        "the trace lacks, or a gap, is no pass. Budgets look like this:\n\n"
        "  zone control:\n    p99: 120 us, baseline + 10%\n    period: 0.9 ms .. 1.1 ms\n"
        "  cpu:\n    load: 70%\n  stack *:\n    headroom: 128 B",
    .examples = "  tracewire check run.twt --budgets budgets.yaml --junit report.xml -f\n"
                "  tracewire check run.twt --budgets budgets.yaml --baseline main.twt\n",
    .options = (const struct tw_option *const[]){&tw_option_budgets, &tw_option_baseline, &tw_option_junit,
                                                 &tw_option_force, &tw_option_elf, &tw_option_format,
                                                 &tw_option_json, &tw_option_view, &tw_option_port,
                                                 &tw_option_no_open, NULL},
    .run = run,
};
