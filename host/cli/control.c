#include "model/control.h"
#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/text.h"

#define DEFAULT_PATIENCE_MS 10000

struct control {
    struct tw_session session;
    json_t *state; /* the last that the target gave */
};

static bool is_true(const struct control *control, const char *key)
{
    return json_is_true(json_object_get(control->state, key));
}

static void look_at_state(struct tw_session *session)
{
    struct control *control = (struct control *)session;
    struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
    g_autofree char *name = g_strconcat(TW_CONTROL_DOCUMENT, session->args->sources[0].name, NULL);
    json_decref(control->state);
    control->state = tw_report_document(snapshot, name);
    tw_snapshot_release(snapshot);
    if (json_is_object(control->state) && !is_true(control, "pending")) {
        tw_capture_stop(session->capture);
    }
}

static void print_state(const struct control *control)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "recording  %s\nlevel      ", is_true(control, "recording") ? "on" : "off");
    tw_text_safe(out, json_string_value(json_object_get(control->state, "level")));
    size_t index = 0;
    json_t *category = NULL;
    json_array_foreach(json_object_get(control->state, "categories"), index, category)
    {
        g_string_append_printf(out, "\ncategory   %-3s  ",
                               json_is_true(json_object_get(category, "enabled")) ? "on" : "off");
        tw_text_safe(out, json_string_value(json_object_get(category, "name")));
    }
    tw_console_write(TW_STDOUT, g_string_append_c(out, '\n'));
}

static bool check_answer(const struct control *control, bool has_wishes, struct tw_error *err)
{
    const char *source = control->session.args->sources[0].name;
    if (!json_is_object(control->state)) {
        return tw_fail(err, TW_ERR_IO,
                       "%s: no recorder that can be controlled was heard; it needs TW_CONTROL, and "
                       "must call tw_drain()",
                       source);
    }
    if (is_true(control, "pending") || (has_wishes && !is_true(control, "listens"))) {
        return tw_fail(err, TW_ERR_IO, "%s: the target %s", source,
                       is_true(control, "listens") ? "does not answer; check the line to it, and its `read`"
                                                   : "does not listen; give its setup a `read`");
    }
    return true;
}

static bool run(const struct tw_args *given, struct tw_error *err)
{
    /* Looking at a target must not start it. A later value for the setting wins. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "recording", "keep", NULL);
    struct tw_source_setup source = given->sources[0];
    if (source.options.settings != NULL) {
        g_strv_builder_addv(builder, (const char **)source.options.settings);
    }
    g_auto(GStrv) settings = g_strv_builder_end(builder);
    source.options.settings = (const char *const *)settings;
    struct tw_args args = *given;
    args.sources = &source;
    args.duration_ms = given->duration_ms > 0 ? given->duration_ms : DEFAULT_PATIENCE_MS;

    struct control control = {
        .session = {
            .args = &args, .totals_only = true, .reports_problems = true, .published = look_at_state}};
    bool ok = tw_session_open(&control.session, err) &&
              (tw_capture_link(control.session.capture, 0)->endless ||
               tw_fail(err, TW_ERR_USAGE, "%s: is no link to a target", source.name)) &&
              tw_session_run(&control.session, err) && check_answer(&control, given->settings != NULL, err);
    if (ok && given->json) {
        tw_console_json(json_incref(control.state));
    } else if (ok) {
        print_state(&control);
    }
    tw_session_close(&control.session);
    json_decref(control.state);
    return ok;
}

const struct tw_command tw_command_control = {
    .name = "control",
    .operands = "SOURCE",
    .summary = "start, stop or filter a target's recorder",
    .description =
        "Send what --recording, --target-level, --enable and --disable say, wait until the target has\n"
        "obeyed, and print its state. Events that arrive meanwhile are not kept: `view`, `record` and\n"
        "`log` take the same options.",
    .examples = "  tracewire control serial:/dev/ttyACM0 --recording off\n"
                "  tracewire control tcp:board:8888 --elf firmware.elf --target-level warn --disable radio\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_seconds, &tw_option_json, NULL},
    .run = run,
};
