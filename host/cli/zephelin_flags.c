#include "cli/zephelin_flags.h"

#include <math.h>
#include <string.h>

#include "cli/dotenv.h"
#include "cli/manual/entry.h"

enum kind {
    SWITCH,
    TEXT,
    PATTERN,
    LIST,
    PORT,
    FACTOR,
    SECONDS,
    LEVEL
};

#define AT(field) offsetof(struct tw_zephelin_flags, field)

static const struct flag {
    const char *name, *value;
    enum kind kind;
    size_t field;
    const char *fallback, *variable;
    const char *help;
    const char *letter;
} table[] = {
    {"--tcp-server-host", "HOST", TEXT, AT(tcp_host), "127.0.0.1", "ZEPHELIN_TCP_HOST",
     .help = "the address on which the trace comes in"},
    {"--tcp-server-port", "N", PORT, AT(tcp_port), "5000", "ZEPHELIN_TCP_PORT",
     .help = "its port; 0 picks a free one"},
    {"--backend-host", "HOST", TEXT, AT(backend_host), "127.0.0.1", "ZEPHELIN_BACKEND_HOST",
     .help = "the address of the viewer and of Socket.IO"},
    {"--backend-port", "N", PORT, AT(backend_port), "8000", "ZEPHELIN_BACKEND_PORT",
     .help = "their port; 0 picks a free one"},
    {"--bt-port", "N", PORT, AT(bt_port), "42674", "ZEPHELIN_BT_PORT", .help = "has no use"},
    {"--frontend-directory", "FOLDER", TEXT, AT(frontend_dir), NULL, "ZEPHELIN_FRONTEND_DIR",
     .help = "serve this build of Zephelin's viewer, not Tracewire's"},
    {"--build-dir", "FOLDER", TEXT, AT(build_dir), "build", "ZEPHELIN_BUILD_DIR",
     .help = "the Zephyr application's build folder"},
    {"--tflm-model-paths", "FILE...", LIST, AT(models.tflm_paths), NULL, "ZEPHELIN_TFLM_MODEL_PATHS",
     .help = "the TFLite models that the firmware runs"},
    {"--tvm-model-paths", "FILE...", LIST, AT(models.tvm_paths), NULL, "ZEPHELIN_TVM_MODEL_PATHS",
     .help = "the graphs of its microTVM models"},
    {"--tvm-model-metadata-paths", "FILE...", LIST, AT(models.tvm_metadata_paths), NULL,
     "ZEPHELIN_TVM_MODEL_METADATA_PATHS", .help = "a metadata file for each graph"},
    {"--tvm-model-op-remove-prefix", "PATTERN", PATTERN, AT(models.prefix), NULL,
     "ZEPHELIN_TVM_DEFAULT_OP_PREFIX_RE", .help = "remove this from microTVM's names, not ^tvmgen_default_"},
    {"--tvm-model-op-remove-suffix", "PATTERN", PATTERN, AT(models.suffix), NULL,
     "ZEPHELIN_TVM_DEFAULT_OP_SUFFIX_RE", .help = "and this from its operators' names, not _\\d*$"},
    {"--verbosity", "LEVEL", LEVEL, AT(verbosity), "INFO", .help = "DEBUG, INFO, WARNING, ERROR or CRITICAL"},
    {"--mock-trace-file", "FILE", TEXT, AT(mock_file), .help = "play this TEF file, and take no trace in"},
    {"--mock-playback-speed", "FACTOR", FACTOR, AT(mock_speed), "1.0",
     .help = "play it this many times as fast"},

    {"--metadata", "FILE...", LIST, AT(metadata_paths), .help = "the CTF metadata, to be joined"},
    {"--zephyr-base", "FOLDER", TEXT, AT(zephyr_base), NULL, "ZEPHYR_BASE",
     .help = "the Zephyr tree in which to find the metadata"},
    {"--elf", "FILE", TEXT, AT(elf_path), .help = "the firmware, if it is not in the build folder"},
    {"--tflm-model-ids", "HEX...", LIST, AT(models.tflm_ids), .help = "the id of each TFLite model"},
    {"--output", "FILE", TEXT, AT(output), .help = "save the trace to this .twt file", .letter = "-o"},
    {"--raw", "FILE", TEXT, AT(raw_output), .help = "also save the bytes as they came"},
    {"--force", "", SWITCH, AT(force), .help = "overwrite an existing file", .letter = "-f"},
    {"--allow-origin", "ORIGIN...", LIST, AT(allow_origins),
     .help = "let pages of these origins use the server"},
    {"--token", "TOKEN", TEXT, AT(token),
     .help = "require this token; off loopback the default is a random one"},
    {"--ping-interval", "SECONDS", SECONDS, AT(ping_interval_ms), "25", .help = "between pings to a client"},
    {"--ping-timeout", "SECONDS", SECONDS, AT(ping_timeout_ms), "20", .help = "for its answer"},
    {"--json", "", SWITCH, AT(json), .help = "print the addresses as JSON"},
};

static bool store_level(enum tw_level *level, const char *text)
{
    static const struct {
        const char *name;
        enum tw_level level;
    } levels[] = {{"DEBUG", TW_LEVEL_DEBUG},
                  {"INFO", TW_LEVEL_INFO},
                  {"WARNING", TW_LEVEL_WARN},
                  {"ERROR", TW_LEVEL_ERROR},
                  {"CRITICAL", TW_LEVEL_COUNT}};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        if (g_ascii_strcasecmp(text, levels[i].name) == 0) {
            *level = levels[i].level;
            return true;
        }
    }
    return false;
}

/* `from` names the flag or the variable that gave the text. */
static bool store(struct tw_zephelin_flags *flags, const struct flag *flag, const char *from,
                  const char *text, struct tw_error *err)
{
    void *field = G_STRUCT_MEMBER_P(flags, flag->field);
    if (text[0] == '\0' && flag->kind != SWITCH && flag->kind != PATTERN) {
        return tw_fail(err, TW_ERR_USAGE, "%s needs a value: %s", from, flag->value);
    }
    char *end;
    double number = g_ascii_strtod(text, &end);
    guint64 port;
    switch (flag->kind) {
    case SWITCH:
        *(bool *)field = true;
        return text[0] == '\0' || tw_fail(err, TW_ERR_USAGE, "%s takes no value", from);
    case LIST:
        if (*(GPtrArray **)field == NULL) {
            *(GPtrArray **)field = g_ptr_array_new();
        }
        g_ptr_array_add(*(GPtrArray **)field, g_string_chunk_insert(flags->texts, text));
        return true;
    case PORT:
        if (!g_ascii_string_to_unsigned(text, 10, 0, UINT16_MAX, &port, NULL)) {
            return tw_fail(err, TW_ERR_USAGE, "%s %s: must be a number up to 65535", from, text);
        }
        *(int *)field = (int)port;
        return true;
    case FACTOR:
        *(double *)field = number;
        return (*end == '\0' && number > 0) ||
               tw_fail(err, TW_ERR_USAGE, "%s %s: must be a number above 0", from, text);
    case SECONDS:
        if (*end != '\0' || !(number > 0 && number <= 86400)) {
            return tw_fail(err, TW_ERR_USAGE, "%s %s: must be a number of seconds, up to a day", from, text);
        }
        *(int64_t *)field = (int64_t)ceil(number * 1000);
        return true;
    case LEVEL:
        return store_level(field, text) ||
               tw_fail(err, TW_ERR_USAGE, "%s %s: must be %s", from, text, flag->help);
    default:
        *(const char **)field = g_string_chunk_insert(flags->texts, text);
        return true;
    }
}

/* ---- The command line ---- */

static bool is_value(const char *word)
{
    return word != NULL && (word[0] != '-' || word[1] == '\0' || word[1] == '.' || g_ascii_isdigit(word[1]));
}

static const struct flag *find_flag(const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (strcmp(name, table[i].name) == 0 || g_strcmp0(name, table[i].letter) == 0) {
            return &table[i];
        }
    }
    return NULL;
}

static bool take_words(struct tw_zephelin_flags *flags, char **words, bool *given, struct tw_error *err)
{
    while (*words != NULL) {
        char *word = *words++;
        const struct flag *flag = find_flag(word);
        if (flag == NULL) {
            g_ptr_array_add(flags->ignored, word);
            continue;
        }
        given[flag - table] = true;
        const char *equals = strchr(word, '=');
        if (equals != NULL || flag->kind == SWITCH) {
            if (!store(flags, flag, flag->name, equals != NULL ? equals + 1 : "", err)) {
                return false;
            }
            continue;
        }
        if (!is_value(*words)) {
            return tw_fail(err, TW_ERR_USAGE, "%s needs a value: %s", flag->name, flag->value);
        }
        do {
            if (!store(flags, flag, flag->name, *words++, err)) {
                return false;
            }
        } while (flag->kind == LIST && is_value(*words));
    }
    return true;
}

/* ---- What it leaves open ---- */

static bool take_variable(struct tw_zephelin_flags *flags, const struct flag *flag, const char *text,
                          struct tw_error *err)
{
    if (flag->kind == PATTERN) {
        return store(flags, flag, flag->variable, text, err);
    }
    g_auto(GStrv) items = g_strsplit(text, ",", flag->kind == LIST ? -1 : 1);
    for (char **item = items; *item != NULL; item++) {
        if (g_strstrip(*item)[0] != '\0' && !store(flags, flag, flag->variable, *item, err)) {
            return false;
        }
    }
    return true;
}

static bool take_default(struct tw_zephelin_flags *flags, const struct flag *flag, GHashTable *dotenv,
                         struct tw_error *err)
{
    const char *text = NULL;
    if (flag->variable != NULL) {
        text = g_getenv(flag->variable);
        text = text != NULL ? text : g_hash_table_lookup(dotenv, flag->variable);
    }
    return (flag->fallback == NULL || store(flags, flag, flag->name, flag->fallback, err)) &&
           (text == NULL || take_variable(flags, flag, text, err));
}

bool tw_zephelin_flags_parse(struct tw_zephelin_flags *flags, char **argv, struct tw_error *err)
{
    *flags = (struct tw_zephelin_flags){.ignored = g_ptr_array_new(), .texts = g_string_chunk_new(256)};
    bool given[G_N_ELEMENTS(table)] = {false};
    g_autoptr(GHashTable) dotenv = tw_dotenv_read(".env", err);
    bool ok = dotenv != NULL && take_words(flags, argv + 1, given, err);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(table); i++) {
        ok = given[i] || take_default(flags, &table[i], dotenv, err);
    }
    return ok;
}

void tw_zephelin_flags_clear(struct tw_zephelin_flags *flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (table[i].kind == LIST) {
            g_clear_pointer((GPtrArray **)G_STRUCT_MEMBER_P(flags, table[i].field), g_ptr_array_unref);
        }
    }
    g_ptr_array_unref(flags->ignored);
    g_string_chunk_free(flags->texts);
}

void tw_zephelin_flags_list(GArray *entries)
{
    for (const struct flag *flag = table; flag < table + G_N_ELEMENTS(table); flag++) {
        struct tw_entry entry = {flag->name + strlen("--"),
                                 .value = flag->kind != SWITCH ? flag->value : NULL, .help = flag->help,
                                 .variable = flag->variable, .fallback = flag->fallback};
        if (flag->letter != NULL) {
            entry.letter = flag->letter[1];
        }
        g_array_append_val(entries, entry);
    }
}
