/* Every option of every command. One name has one meaning, whichever command takes it. */
#pragma once

#include <glib.h>

#include "capture/capture.h"
#include "symbols/build.h"

/* Strings point into argv. */
struct tw_args {
    struct tw_source_setup *sources;
    size_t source_count;
    GPtrArray *elf_paths, *formats; /* as given, before they are dealt out to the sources */
    const char *output, *raw_output, *remote;
    const char *host, *token;
    GPtrArray *allow_origins; /* ends in NULL */
    int port;                 /* -1 if not given */
    int level;                /* an enum tw_level, or -1 if not given */
    uint64_t duration_ms;     /* 0 if not given */
    struct tw_rotation_limits rotation;
    bool help, force, json, send_enable, no_open;

    GPtrArray *metadata_paths; /* as given; NULL if none is */
    const char *build_dir, *zephyr_base;
    struct tw_model_options models;
    const char *to, *instrumentation; /* the latter is also the source, if no other is given */
    bool trim_metadata, no_repair;
    GPtrArray *tracks; /* cli/part.h; NULL if none is given */

    GPtrArray *settings; /* names and values in turn, as given; NULL if none is */
    const char *table;   /* of `stats` */

    const char *start, *end, *at, *by, *zone, *group, *search; /* of `stats` and `explain` */

    const char *budgets, *junit, *threshold;
    const char *baseline; /* it is also the last source */
    bool csv, view;
    const struct tw_snapshot *baseline_trace; /* these two are what --view hands on to `view` */
    const char *budgets_text;

    const char *client_address; /* these two are tracy-capture's, and make the last source */
    int client_port;            /* -1 if not given */
    char *client_source;        /* NULL if neither is */
    struct tw_timeline *timeline;
    bool saves_only_if_asked; /* `demo` hands this on to `view` */
    bool all;
    GPtrArray *devices;           /* those that --all names, in place of sources; NULL without it */
    struct tw_source_setup later; /* what applies to a source that is added while the capture runs */
    GPtrArray *flow_rules;        /* ends in NULL; NULL if none is given */
};

struct tw_option {
    const char *name;
    char letter; /* 0 if it has none */
    const char
        *value; /* its name in the help; NULL if it takes none; with "...", all up to the next option */
    const char *help;
    size_t field; /* the offset in struct tw_args of what `store` writes */
    bool (*store)(const struct tw_option *option, const char *text, void *field, struct tw_error *err);
};

extern const struct tw_option tw_option_allow_origin, tw_option_elf, tw_option_force, tw_option_format,
    tw_option_host, tw_option_json, tw_option_level, tw_option_no_open, tw_option_output, tw_option_port,
    tw_option_raw, tw_option_seconds, tw_option_send_enable, tw_option_send_to_remote, tw_option_table,
    tw_option_token;

extern const struct tw_option tw_option_baseline, tw_option_budgets, tw_option_csv, tw_option_junit,
    tw_option_threshold, tw_option_view;

extern const struct tw_option tw_option_at, tw_option_by, tw_option_end, tw_option_group, tw_option_search,
    tw_option_start, tw_option_zone;

extern const struct tw_option tw_option_all, tw_option_client_address, tw_option_client_port;

extern const struct tw_option tw_option_disk_budget, tw_option_rotate_seconds, tw_option_rotate_size;

extern const struct tw_option tw_option_csv_table, tw_option_track;

extern const struct tw_option tw_option_converted, tw_option_instrumentation, tw_option_no_repair,
    tw_option_to, tw_option_trim_metadata, tw_option_zephyr_elf_path;

extern const struct tw_option tw_option_help;

/* Each struct tw_option that links and formats declare, and the rules that find flows in any of them. */
GArray *tw_source_options(void);

/* `options`, then with `has_input` those of models and `of_sources`, and NULL. */
GPtrArray *tw_options_with_implied(const struct tw_option *const *options, GArray *of_sources,
                                   bool has_input);

/* `options` ends in NULL; --help is implied, and with `has_input` the options of sources and models. argv[0]
 * is skipped. Free the result after a failure too. */
TW_MUST_CHECK bool tw_args_parse(struct tw_args *args, const struct tw_option *const *options, bool has_input,
                                 int argc, char **argv, struct tw_error *err);
void tw_args_free(struct tw_args *args);

/* Append a struct tw_entry for each option that tw_args_parse takes, but for --help. */
void tw_options_list(GArray *entries, const struct tw_option *const *options, bool has_input);
