/* The command line of `tracewire zephelin`. It follows the rules of Zephelin's server, not those of
 * options.h: variables replace defaults, a list takes several words, the last value wins, and unknown words
 * are ignored. */
#pragma once

#include "model/event.h"
#include "symbols/build.h"

/* Texts and lists are NULL where nothing is given. */
struct tw_zephelin_flags {
    const char *tcp_host, *backend_host;
    int tcp_port, backend_port, bt_port;
    const char *frontend_dir, *build_dir;
    struct tw_model_options models;
    enum tw_level verbosity;
    const char *mock_file;
    double mock_speed;

    GPtrArray *metadata_paths, *allow_origins;
    const char *zephyr_base, *elf_path, *output, *raw_output, *token;
    int64_t ping_interval_ms, ping_timeout_ms;
    bool force, json;

    GPtrArray *ignored; /* words that are no flag of ours */
    GStringChunk *texts;
};

/* `argv` ends in NULL, and argv[0] is skipped. Clear the flags after a failure too. */
TW_MUST_CHECK bool tw_zephelin_flags_parse(struct tw_zephelin_flags *flags, char **argv,
                                           struct tw_error *err);
void tw_zephelin_flags_clear(struct tw_zephelin_flags *flags);

/* Append a struct tw_entry for each flag. */
void tw_zephelin_flags_list(GArray *entries);
