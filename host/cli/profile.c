#include "analysis/profile.h"

#include "cli/command.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/table.h"
#include "cli/text.h"

static const struct tw_column flat_columns[] = {
    {"Function", TW_LEFT}, {"Samples", TW_RIGHT}, {"Self", TW_RIGHT}, {"Location", TW_LEFT}};

static const struct tw_column stack_columns[] = {{"Function", TW_LEFT},
                                                 {"Samples", TW_RIGHT},
                                                 {"Self", TW_RIGHT},
                                                 {"Total", TW_RIGHT},
                                                 {"Location", TW_LEFT}};

static void add_share(struct tw_table *table, uint64_t count, uint64_t samples)
{
    g_autofree char *text = g_strdup_printf("%.1f%%", 100.0 * (double)count / (double)samples);
    tw_table_add(table, text);
}

static void add_rows(struct tw_table *table, const struct tw_snapshot *snapshot,
                     const struct tw_profile *profile, bool by_line)
{
    for (size_t i = 0; i < (by_line ? profile->line_count : profile->function_count); i++) {
        const struct tw_profile_row *row = by_line ? &profile->lines[i] : &profile->functions[i];
        const struct tw_site *site = tw_query_site(snapshot, row->site);
        tw_table_add(table, site != NULL ? site->name : "(unknown)");
        tw_table_add(table, tw_count(row->self).text);
        add_share(table, row->self, profile->samples);
        if (profile->has_stacks) {
            add_share(table, row->total, profile->samples);
        }
        g_autofree char *file =
            site != NULL && site->file[0] != '\0' ? g_path_get_basename(site->file) : NULL;
        g_autofree char *line =
            file != NULL && by_line && site->line != 0 ? g_strdup_printf("%s:%u", file, site->line) : NULL;
        tw_table_add(table, line != NULL ? line : file != NULL ? file : "");
    }
}

static GString *describe(const struct tw_snapshot *snapshot, const struct tw_profile *profile)
{
    struct tw_table table;
    tw_table_init(&table, profile->has_stacks ? stack_columns : flat_columns,
                  profile->has_stacks ? G_N_ELEMENTS(stack_columns) : G_N_ELEMENTS(flat_columns));
    add_rows(&table, snapshot, profile, false);
    tw_table_add_part(&table, "Line in");
    add_rows(&table, snapshot, profile, true);
    GString *out = g_string_new(NULL);
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    return out;
}

static bool report(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_error *err)
{
    struct tw_profile profile;
    bool is_done =
        tw_query_profile(&(struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL}, NULL, 0, &profile, err);
    if (is_done && args->json) {
        tw_console_json(tw_report_profile(snapshot, &profile));
    } else if (is_done && profile.samples > 0) {
        tw_console_write(TW_STDOUT, describe(snapshot, &profile));
    } else if (is_done) {
        tw_say("the trace has no samples; `tracewire stats` ranks zones and traced functions");
    }
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    if (profile.samples > 0 && overview.gap_count > 0) {
        tw_say("the trace has %s, in which samples may be missing",
               tw_count_of(overview.gap_count, "gap").text);
    }
    tw_profile_clear(&profile);
    return is_done;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    return tw_session_report(&(struct tw_session){.args = args}, report, err);
}

const struct tw_command tw_command_profile = {
    .name = "profile",
    .operands = "TRACE",
    .summary = "rank functions and lines by their samples",
    .description =
        "Rank functions, and then lines, by the samples that fell in them. Where samples have call\n"
        "stacks, Total adds those of what they call. TRACE is a .twt, a raw capture, or - for\n"
        "standard input.",
    .examples = "  tracewire profile run.twt\n"
                "  tracewire profile capture.bin --elf firmware.elf --json\n",
    .options = (const struct tw_option *const[]){&tw_option_elf, &tw_option_format, &tw_option_json, NULL},
    .run = run,
};
