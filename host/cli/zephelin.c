#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/serving.h"
#include "cli/zephelin_flags.h"
#include "server/zephelin/service.h"

#define MAX_REMARKS 100 /* waiting to be printed; further ones are dropped */

struct zephelin {
    struct tw_session session;
    struct tw_zephelin_flags flags;
    struct tw_args args;
    struct tw_source_setup source;
    char *source_name, *live_output;
    const char **metadata_paths, **allow_origins;

    struct tw_service *service;
    struct tw_server *server;
    struct tw_error spool_error;

    /* The service speaks on its own threads, and only the loop's may print. */
    uv_mutex_t remarks_lock;
    GQueue remarks;
    uv_async_t remarked;
};

/* ---- Telling ---- */

static bool tells(const struct zephelin *self, enum tw_level level)
{
    return level >= self->flags.verbosity;
}

static void on_remark(void *context, enum tw_level level, const char *text)
{
    struct zephelin *self = context;
    uv_mutex_lock(&self->remarks_lock);
    if (tells(self, level) && self->remarks.length < MAX_REMARKS) {
        g_queue_push_tail(&self->remarks, g_strdup(text));
        uv_async_send(&self->remarked);
    }
    uv_mutex_unlock(&self->remarks_lock);
}

static void print_remarks(uv_async_t *handle)
{
    struct zephelin *self = handle->data;
    uv_mutex_lock(&self->remarks_lock);
    for (char *text; (text = g_queue_pop_head(&self->remarks)) != NULL; g_free(text)) {
        tw_say("%s", text);
    }
    uv_mutex_unlock(&self->remarks_lock);
}

static void warn_of_unused(const struct zephelin *self)
{
    for (guint i = 0; i < self->flags.ignored->len; i++) {
        tw_say("%s: no such option; it is ignored", (const char *)self->flags.ignored->pdata[i]);
    }
    if (g_getenv("ZPL_DEMANGLE_CMD") != NULL) {
        tw_say("ZPL_DEMANGLE_CMD is ignored: names are demangled without running a command");
    }
}

static void announce(const struct zephelin *self, int ingest_port)
{
    const char *url = tw_server_url(self->server);
    const char *output = tw_capture_output(self->session.capture);
    if (self->flags.json) {
        tw_console_json(json_pack("{so so? so?}", "url", tw_report_text(url, strlen(url)), "output",
                                  output != NULL ? tw_report_text(output, strlen(output)) : NULL, "tcp_port",
                                  ingest_port > 0 ? json_integer(ingest_port) : NULL));
    } else {
        tw_serving_print_url(url);
    }
    if (output != NULL && tells(self, TW_LEVEL_INFO)) {
        tw_say("saving to %s; Ctrl-C stops", output);
    }
}

/* ---- What the session tells ---- */

static void on_published(struct tw_session *session)
{
    tw_serving_update(((struct zephelin *)session)->server, session);
}

static void on_bytes(struct tw_session *session, const uint8_t *bytes, size_t size)
{
    struct zephelin *self = (struct zephelin *)session;
    if (!tw_service_feed(self->service, bytes, size, &self->spool_error)) {
        tw_capture_stop(session->capture);
    }
}

/* ---- Setting up ---- */

/* A new array that ends in NULL, or NULL. */
static const char **terminated(const GPtrArray *list)
{
    return list == NULL ? NULL
                        : memcpy(g_new0(char *, list->len + 1), list->pdata, list->len * sizeof(char *));
}

static void choose_live_source(struct zephelin *self)
{
    const struct tw_zephelin_flags *flags = &self->flags;
    bool bare_ipv6 = strchr(flags->tcp_host, ':') != NULL && flags->tcp_host[0] != '[';
    self->source_name =
        g_strdup_printf(bare_ipv6 ? "listen:[%s]:%d" : "listen:%s:%d", flags->tcp_host, flags->tcp_port);
    self->source.format = "ctf";
    self->source.elf_path = flags->elf_path;
    self->source.options = (struct tw_input_options){
        .metadata_paths = self->metadata_paths,
        .build_dir = flags->build_dir,
        .zephyr_base = flags->zephyr_base,
        .models = &flags->models,
        .is_zephelin = true,
    };
    self->args.output = flags->output;
    self->args.raw_output = flags->raw_output;
    self->args.force = flags->force;
    self->args.source_count = 1;
    self->session.live_output = self->live_output = tw_serving_output_name();
    self->session.received = on_bytes;
}

/* Our own viewer shows the whole of a mock trace at once. Returns the file to play. */
static const char *choose_mock_source(struct zephelin *self)
{
    const char *path = self->flags.mock_file;
    if (access(path, F_OK) != 0) {
        if (tells(self, TW_LEVEL_WARN)) {
            tw_say("%s: %s; the mock trace is empty", path, g_strerror(errno));
        }
        return NULL;
    }
    self->source_name = g_canonicalize_filename(path, NULL); /* so that no name is taken for a link's */
    self->source.format = "tef";
    self->args.source_count = self->flags.frontend_dir == NULL;
    return path;
}

static bool start_server(struct zephelin *self, const char *title, struct tw_error *err)
{
    const struct tw_server_setup setup = {
        .trace = tw_capture_trace(self->session.capture),
        .title = title,
        .saving_to = tw_capture_output(self->session.capture),
        .host = self->flags.backend_host,
        .port = self->flags.backend_port,
        .token = self->flags.token,
        .allow_origins = self->allow_origins,
        .address_options = "--backend-port or --backend-host",
        .pages = self->flags.frontend_dir,
        .extension = tw_service_extension(self->service),
    };
    self->server = tw_server_start(&setup, err);
    return self->server != NULL;
}

static bool start(struct zephelin *self, struct tw_error *err)
{
    const struct tw_zephelin_flags *flags = &self->flags;
    struct tw_service_setup setup = {
        .heartbeat = {flags->ping_interval_ms, flags->ping_timeout_ms},
        .log = {self, on_remark},
        .mock = flags->mock_file != NULL,
        .mock_speed = flags->mock_speed,
        .elf_path = flags->elf_path,
        .bt_port = flags->bt_port,
    };
    self->metadata_paths = terminated(flags->metadata_paths);
    self->allow_origins = terminated(flags->allow_origins);
    if (setup.mock) {
        setup.mock_file = choose_mock_source(self);
    } else {
        choose_live_source(self);
    }
    self->source.name = self->source_name;
    self->args.sources = &self->source;
    self->session.args = &self->args;
    self->session.published = on_published;
    self->session.hides_links = !tells(self, TW_LEVEL_INFO);
    self->session.reports_problems = !tells(self, TW_LEVEL_WARN);
    if (!tw_session_open(&self->session, err)) {
        return false;
    }
    uv_async_init(&self->session.loop, &self->remarked, print_remarks);
    self->remarked.data = self;

    /* Beside the trace, since the usual place for temporary files may be in memory. */
    g_autofree char *folder = g_path_get_dirname(flags->output != NULL ? flags->output : ".");
    setup.spool_folder = folder;
    setup.options = self->source.options;
    setup.ingest_port = setup.mock ? 0 : tw_capture_link(self->session.capture, 0)->port;
    self->service = tw_service_new(&setup, err);
    if (self->service == NULL ||
        !start_server(self, setup.mock ? flags->mock_file : self->source.name, err)) {
        return false;
    }
    on_published(&self->session);
    announce(self, setup.ingest_port);
    return true;
}

/* ---- Running ---- */

static bool serve_live(struct zephelin *self, struct tw_error *err)
{
    bool ok = tw_session_run(&self->session, err);
    if (ok && tells(self, TW_LEVEL_INFO)) {
        tw_progress_say_saved(&self->session);
        if (tw_capture_output(self->session.capture) == NULL) {
            tw_say("no trace arrived, so nothing was saved");
        }
    }
    return ok && (self->spool_error.status == TW_OK ||
                  tw_fail(err, self->spool_error.status, "%s", self->spool_error.text));
}

static bool serve_mock(struct zephelin *self)
{
    struct tw_error problem = {0};
    if (!tw_session_run(&self->session, &problem) && tells(self, TW_LEVEL_WARN)) {
        tw_say("%s", problem.text); /* it concerns our own viewer, and the playback goes on */
    }
    tw_session_wait_for_signal(&self->session);
    return true;
}

static bool run(char **argv, struct tw_error *err)
{
    struct zephelin self = {0};
    uv_mutex_init(&self.remarks_lock);
    bool ok = tw_zephelin_flags_parse(&self.flags, argv, err);
    if (ok && tells(&self, TW_LEVEL_WARN)) {
        warn_of_unused(&self);
    }
    ok = ok && start(&self, err) &&
         (self.flags.mock_file != NULL ? serve_mock(&self) : serve_live(&self, err));

    g_clear_pointer(&self.service, tw_service_close);
    g_clear_pointer(&self.server, tw_server_stop);
    tw_session_close(&self.session);
    g_queue_clear_full(&self.remarks, g_free);
    uv_mutex_destroy(&self.remarks_lock);
    g_free(self.metadata_paths);
    g_free(self.allow_origins);
    g_free(self.live_output);
    g_free(self.source_name);
    tw_zephelin_flags_clear(&self.flags);
    return ok;
}

const struct tw_command tw_command_zephelin = {
    .name = "zephelin",
    .operands = "",
    .summary = "take the place of Zephelin's live server",
    .description =
        "Take a Zephelin trace in over TCP, and serve it to Zephelin's viewer and to Tracewire's until\n"
        "Ctrl-C. It is saved as it comes: to the file that -o names, or else to\n"
        "tracewire-DATE-TIME.twt in this folder. The variables may also stand in a file named .env.",
    .examples = "  tracewire zephelin --build-dir build --tflm-model-paths model.tflite\n"
                "  tracewire zephelin --frontend-directory viewer/dist --mock-trace-file trace.json\n",
    .run_words = run,
    .list_options = tw_zephelin_flags_list,
};
