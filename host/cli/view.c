#include <string.h>

#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/errands.h"
#include "cli/progress.h"
#include "cli/services.h"
#include "cli/serving.h"

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT 8420

struct view {
    struct tw_session session;
    struct tw_server *server;
    char *url; /* the last one printed */
    uv_process_t browser;
    struct tw_errands errands;
};

struct change {
    struct tw_capture *capture;
    const char *source, *name, *value;
};

static bool make_change(void *context, struct tw_error *err)
{
    const struct change *change = context;
    return tw_capture_set(change->capture, change->source, change->name, change->value, err);
}

static bool set(void *context, const char *source, const char *name, const char *value, struct tw_error *err)
{
    struct view *view = context;
    return tw_errands_run(&view->errands, make_change,
                          &(struct change){view->session.capture, source, name, value}, err);
}

struct listing {
    struct tw_session *session;
    const char *device;
    json_t *result;
};

static bool make_listing(void *context, struct tw_error *err)
{
    struct listing *listing = context;
    struct tw_fleet *fleet = listing->session->fleet;
    if (!tw_capture_is_live(listing->session->capture)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "services cannot be added to a file; run `tracewire view` with no source");
    }
    if (listing->device != NULL ? tw_fleet_follow(fleet, listing->device, err) : tw_fleet_look(fleet, err)) {
        listing->result = tw_services_report(fleet);
    }
    return listing->result != NULL;
}

static json_t *services(void *context, const char *device, struct tw_error *err)
{
    struct view *view = context;
    struct listing listing = {&view->session, device, NULL};
    return tw_errands_run(&view->errands, make_listing, &listing, err) ? listing.result : NULL;
}

static void update_server(struct tw_session *session)
{
    tw_serving_update(((struct view *)session)->server, session);
}

static bool has_desktop(void)
{
    const char *x11 = g_getenv("DISPLAY");
    const char *wayland = g_getenv("WAYLAND_DISPLAY");
    return (x11 != NULL && x11[0] != '\0') || (wayland != NULL && wayland[0] != '\0');
}

static void open_browser(struct view *view)
{
    const uv_process_options_t options = {
        .file = "xdg-open",
        .args = (char *[]){"xdg-open", view->url, NULL},
        .flags = UV_PROCESS_DETACHED, /* Ctrl-C here must not close the browser */
    };
    int error = uv_spawn(&view->session.loop, &view->browser, &options);
    if (error != 0) {
        tw_say("cannot open a browser: xdg-open: %s", uv_strerror(error));
    }
}

static void announce(struct view *view)
{
    const struct tw_args *args = view->session.args;
    const char *url = tw_server_url(view->server);
    if (g_strcmp0(url, view->url) == 0) {
        return;
    }
    bool first = view->url == NULL;
    g_free(view->url);
    view->url = g_strdup(url);
    if (args->json) {
        const char *output = tw_capture_output(view->session.capture);
        tw_console_json(json_pack("{so so?}", "url", tw_report_text(url, strlen(url)), "output",
                                  output != NULL ? tw_report_text(output, strlen(output)) : NULL));
    } else {
        tw_serving_print_url(url);
    }
    if (first && !args->no_open && has_desktop()) {
        open_browser(view);
    }
}

/* Serve the capture's trace. After an earlier server, the address stays the same. */
static bool serve(struct view *view, struct tw_error *err)
{
    const struct tw_args *args = view->session.args;
    g_clear_pointer(&view->server, tw_server_stop);
    g_autoptr(GUri) earlier = view->url != NULL ? g_uri_parse(view->url, G_URI_FLAGS_NONE, NULL) : NULL;
    int port = earlier != NULL ? g_uri_get_port(earlier) : args->port;

    g_autoptr(GString) title = g_string_new(NULL);
    for (size_t i = 0; i < args->source_count; i++) {
        g_string_append_printf(title, "%s%s", i > 0 ? ", " : "",
                               tw_capture_link(view->session.capture, i)->name);
    }
    for (guint i = 0; args->all && i < args->devices->len; i++) {
        g_string_append_printf(title, "%s%s", title->len > 0 ? ", " : "",
                               (const char *)args->devices->pdata[i]);
    }
    struct tw_server_setup setup = {
        .trace = tw_capture_trace(view->session.capture),
        .title = title->str,
        .saving_to = tw_capture_output(view->session.capture),
        .host = args->host != NULL ? args->host : DEFAULT_HOST,
        .port = port >= 0 ? port : DEFAULT_PORT,
        .token = args->token,
        .allow_origins = (const char *const *)args->allow_origins->pdata,
        .address_options = "--port or --host",
        .actions = {view, set, services, args->baseline_trace, args->baseline, args->budgets_text},
    };
    view->server = tw_server_start(&setup, port >= 0 ? err : &(struct tw_error){0});
    if (view->server == NULL && port < 0) {
        setup.port = 0;
        view->server = tw_server_start(&setup, err);
    }
    if (view->server == NULL) {
        return false;
    }
    update_server(&view->session);
    announce(view);
    return true;
}

static bool capture_and_serve(struct view *view, struct tw_error *err)
{
    struct tw_session *session = &view->session;
    if (!serve(view, err)) {
        return false;
    }
    const char *output = tw_capture_output(session->capture);
    if (output != NULL) {
        tw_say("saving to %s; Ctrl-C stops", output);
    }
    const struct tw_trace *served = tw_capture_trace(session->capture);
    bool ok = tw_session_run(session, err);
    tw_errands_close(&view->errands);
    if (!ok) {
        return false;
    }
    tw_progress_say_saved(session);
    if (session->interrupted) {
        if (output != NULL && tw_capture_output(session->capture) == NULL) {
            tw_say("no trace arrived, so nothing was saved");
        }
        return true;
    }
    if (tw_capture_trace(session->capture) != served && !serve(view, err)) {
        return false;
    }
    tw_say("all is read; serving until Ctrl-C");
    tw_session_wait_for_signal(session);
    return true;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    g_autofree char *live_output = args->saves_only_if_asked ? NULL : tw_serving_output_name();
    struct view view = {.session = {.args = args,
                                    .live_output = live_output,
                                    .awaits_more = args->source_count == 0,
                                    .published = update_server}};
    bool ok = tw_session_open(&view.session, err);
    if (ok) {
        tw_errands_init(&view.errands, &view.session.loop);
        ok = capture_and_serve(&view, err);
    }
    g_clear_pointer(&view.server, tw_server_stop);
    tw_session_close(&view.session);
    g_free(view.url);
    return ok;
}

const struct tw_command tw_command_view = {
    .name = "view",
    .operands = "SOURCE...",
    .several_sources = true,
    .may_wait_for_sources = true,
    .summary = "show files or live sources in a browser",
    .description = "Print the viewer's address, open it, and serve until Ctrl-C. Live data is saved as it\n"
                   "comes: to the file that -o names, or else to tracewire-DATE-TIME.twt in this folder.\n"
                   "With no source, the viewer lists the services that it finds, to attach to.",
    .examples = "  tracewire view serial:/dev/ttyACM0@921600 --elf firmware.elf\n"
                "  tracewire view --all rover\n"
                "  tracewire view run.twt\n",
    .options =
        (const struct tw_option *const[]){&tw_option_output, &tw_option_force, &tw_option_elf,
                                          &tw_option_format, &tw_option_port, &tw_option_host,
                                          &tw_option_token, &tw_option_allow_origin, &tw_option_send_enable,
                                          &tw_option_all, &tw_option_no_open, &tw_option_json, NULL},
    .run = run,
};
