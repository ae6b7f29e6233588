#include <glob.h>
#include <string.h>

#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/services.h"
#include "cli/table.h"

#define DEFAULT_MS 3500 /* a Tracy client announces itself every 3 s */

static void print_json(const GArray *all, const glob_t *ports)
{
    json_t *services = json_array(), *serial = json_array();
    for (guint i = 0; i < all->len; i++) {
        const struct tw_found *found = &g_array_index(all, struct tw_found, i);
        json_array_append_new(services, tw_service_row(found, found->device));
    }
    for (size_t i = 0; i < ports->gl_pathc; i++) {
        json_array_append_new(serial, tw_report_text(ports->gl_pathv[i], strlen(ports->gl_pathv[i])));
    }
    tw_console_json(json_pack("{so so}", "services", services, "serial_ports", serial));
}

static void print_table(const GArray *all, const glob_t *ports)
{
    static const struct tw_column columns[] = {
        {"source", TW_LEFT}, {"device", TW_LEFT}, {"name", TW_LEFT}, {"pid", TW_RIGHT}, {"state", TW_LEFT}};
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < all->len; i++) {
        const struct tw_found *found = &g_array_index(all, struct tw_found, i);
        g_autofree char *source = tw_found_source(found);
        g_autofree char *pid = g_strdup_printf("%" G_GUINT64_FORMAT, found->pid);
        tw_table_add(&table, source);
        tw_table_add(&table, found->device);
        tw_table_add(&table, found->name);
        tw_table_add(&table, pid);
        tw_table_add(&table, found->is_busy ? "busy" : "free");
    }
    for (size_t i = 0; i < ports->gl_pathc; i++) {
        g_autofree char *source = g_strconcat("serial:", ports->gl_pathv[i], NULL);
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
            tw_table_add(&table, column == 0 ? source : "");
        }
    }
    GString *out = g_string_new(NULL);
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    tw_console_write(TW_STDOUT, out);
}

static void report(struct tw_discovery *discovery, bool as_json)
{
    glob_t ports = {0};
    glob("/dev/tty{ACM,USB}*", GLOB_BRACE, NULL, &ports);
    for (guint i = discovery->found->len; i-- > 0;) {
        if (g_array_index(discovery->found, struct tw_found, i).is_withdrawn) {
            g_array_remove_index_fast(discovery->found, i);
        }
    }
    tw_discovery_sort(discovery);
    (as_json ? print_json : print_table)(discovery->found, &ports);
    globfree(&ports);
    if (discovery->tracy_error != 0) {
        tw_say(TW_DISCOVERY_NO_TRACY "%s", uv_strerror(discovery->tracy_error));
    }
    if (discovery->is_full) {
        tw_say("only the first %d services are listed", TW_DISCOVERY_MAX_SERVICES);
    } else if (discovery->found->len == 0) {
        tw_say("no service answered; on another device, it needs TRACEWIRE_ADDRESS=0.0.0.0");
    }
}

static void stop(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void close_handle(uv_handle_t *handle, void *context G_GNUC_UNUSED)
{
    uv_close(handle, NULL);
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    uv_loop_t loop;
    int error = uv_loop_init(&loop);
    if (error != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot ask for services: %s", uv_strerror(error));
    }
    struct tw_discovery discovery;
    uv_timer_t limit;
    bool ok = tw_discovery_start(&discovery, &loop, err);
    if (ok) {
        uv_timer_init(&loop, &limit);
        uv_timer_start(&limit, stop, args->duration_ms != 0 ? args->duration_ms : DEFAULT_MS, 0);
        uv_run(&loop, UV_RUN_DEFAULT);
        report(&discovery, args->json);
    }
    uv_walk(&loop, close_handle, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    tw_discovery_clear(&discovery);
    return ok;
}

const struct tw_command tw_command_discover = {
    .name = "discover",
    .operands = "",
    .takes_no_source = true,
    .summary = "list Linux services, Tracy clients and serial ports",
    .description = "Search this machine and its IPv4 networks for 3.5 s, and print the source that names\n"
                   "each find. Nothing is connected to.",
    .examples = "  tracewire discover\n",
    .options = (const struct tw_option *const[]){&tw_option_seconds, &tw_option_json, NULL},
    .run = run,
};
