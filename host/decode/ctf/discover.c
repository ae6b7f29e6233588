#include "decode/ctf/discover.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "decode/ctf/stream.h"

#define ZEPHYR_METADATA "subsys/tracing/ctf/tsdl/metadata"
#define ZEPHELIN_METADATA "zpl/metadata"

static bool add_if_there(GPtrArray *paths, const char *folder, const char *name)
{
    g_autofree char *path = folder != NULL ? g_build_filename(folder, name, NULL) : NULL;
    if (path == NULL || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return false;
    }
    g_ptr_array_add(paths, g_steal_pointer(&path));
    return true;
}

/* The first group of each line that matches. NULL if the file cannot be read. */
static char **grep(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = folder != NULL ? g_build_filename(folder, name, NULL) : NULL;
    g_autofree char *text = NULL;
    if (path == NULL || !g_file_get_contents(path, &text, NULL, NULL)) {
        return NULL;
    }
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    }
    g_ptr_array_add(found, NULL);
    return (char **)g_ptr_array_free(found, FALSE);
}

/* The build's own list of modules is exact. Without one, Zephelin is sought in the west workspace. */
static void add_zephelin(GPtrArray *paths, const char *zephyr, const struct tw_input_options *given)
{
    g_auto(GStrv) modules = grep(given->build_dir, "zephyr_modules.txt", "^\"[^\"]*\":\"([^\"]*)\"");
    for (size_t i = 0; modules != NULL && modules[i] != NULL; i++) {
        if (add_if_there(paths, modules[i], ZEPHELIN_METADATA)) {
            return;
        }
    }
    if (!given->is_zephelin && modules != NULL && modules[0] != NULL &&
        g_file_test(modules[0], G_FILE_TEST_IS_DIR)) {
        return;
    }
    static const char *const places[] = {"..", "../zephelin", "../*", "../*/*", "../modules/*/*"};
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *at = zephyr; *at != '\0'; at++) {
        g_string_append_printf(literal, strchr("*?[\\", *at) != NULL ? "\\%c" : "%c", *at);
    }
    bool found = false;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *pattern = g_build_filename(literal->str, places[i], ZEPHELIN_METADATA, NULL);
        glob_t matches = {0};
        found = glob(pattern, 0, NULL, &matches) == 0 && add_if_there(paths, matches.gl_pathv[0], NULL);
        globfree(&matches);
    }
    if (!found) {
        add_if_there(paths, ".", ZEPHELIN_METADATA);
    }
}

static bool add_zephyr(GPtrArray *paths, const char *zephyr, const struct tw_input_options *given)
{
    if (zephyr == NULL || zephyr[0] == '\0' || !add_if_there(paths, zephyr, ZEPHYR_METADATA)) {
        return false;
    }
    add_zephelin(paths, zephyr, given);
    return true;
}

static bool holds_dump(const char *path)
{
    char first[4096];
    FILE *file = path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (file == NULL) {
        return false;
    }
    size_t size = fread(first, 1, sizeof first, file);
    fclose(file);
    return memmem(first, size, TW_CTF_DUMP_BEGIN, strlen(TW_CTF_DUMP_BEGIN)) != NULL;
}

/* `ctf_metadata` describes only the instrumentation's own dumps, and a build may do tracing as well. */
static bool add_from_build(GPtrArray *paths, const struct tw_input_options *given, const char *trace_path)
{
    const char *build_dir = given->build_dir;
    g_auto(GStrv) tracing = grep(build_dir, "zephyr/.config", "^CONFIG_TRACING_CTF=(y)");
    g_auto(GStrv) zephyr = grep(build_dir, "CMakeCache.txt", "^ZEPHYR_BASE:[A-Z]+=([^\r\n]+)");
    bool may_be_dump =
        !given->is_zephelin && (tracing == NULL || tracing[0] == NULL || holds_dump(trace_path));
    return (may_be_dump && add_if_there(paths, build_dir, "ctf_metadata")) ||
           add_if_there(paths, build_dir, "metadata") ||
           (zephyr != NULL && add_zephyr(paths, zephyr[0], given));
}

static bool add_from_trace(GPtrArray *paths, const char *trace_path)
{
    if (trace_path == NULL) {
        return false;
    }
    g_autofree char *folder =
        g_file_test(trace_path, G_FILE_TEST_IS_DIR) ? g_strdup(trace_path) : g_path_get_dirname(trace_path);
    if (!add_if_there(paths, folder, "metadata")) {
        return false;
    }
    add_if_there(paths, folder, ZEPHELIN_METADATA);
    return true;
}

/* Zephelin's own tools run in its checkout, and find Zephyr one or two levels above it. */
static bool add_from_checkout(GPtrArray *paths)
{
    return g_file_test(ZEPHELIN_METADATA, G_FILE_TEST_IS_REGULAR) &&
           (add_if_there(paths, "../zephyr", ZEPHYR_METADATA) ||
            add_if_there(paths, "../../zephyr", ZEPHYR_METADATA)) &&
           add_if_there(paths, ".", ZEPHELIN_METADATA);
}

/* `west zpl-live-server` runs anywhere in a workspace, and needs no $ZEPHYR_BASE. */
static bool add_from_workspace(GPtrArray *paths, const struct tw_input_options *given)
{
    g_autofree char *folder = g_get_current_dir();
    for (char *end = strchr(folder, '\0'); end != NULL; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *zephyr = g_strconcat(folder, "/zephyr", NULL);
        if (add_zephyr(paths, zephyr, given)) {
            return true;
        }
    }
    return false;
}

char **tw__ctf_discover(const struct tw_input_options *options, const char *trace_path)
{
    const struct tw_input_options given = options != NULL ? *options : (struct tw_input_options){0};
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; given.metadata_paths != NULL && given.metadata_paths[i] != NULL; i++) {
        if (!add_if_there(paths, given.metadata_paths[i], "metadata")) {
            g_ptr_array_add(paths, g_strdup(given.metadata_paths[i]));
        }
    }
    bool found = paths->len > 0 || add_from_trace(paths, trace_path) ||
                 add_zephyr(paths, given.zephyr_base, &given) || add_from_build(paths, &given, trace_path) ||
                 add_zephyr(paths, g_getenv("ZEPHYR_BASE"), &given) || add_from_checkout(paths) ||
                 (given.is_zephelin && add_from_workspace(paths, &given));
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, !found);
}

struct tw_ctf_metadata *tw_ctf_metadata_find(const struct tw_input_options *options, const char *trace_path,
                                             struct tw_error *err)
{
    g_auto(GStrv) paths = tw__ctf_discover(options, trace_path);
    if (paths != NULL) {
        return tw_ctf_metadata_load((const char *const *)paths, err);
    }
    g_autoptr(GString) tried = g_string_new(NULL);
    if (trace_path != NULL) {
        g_string_append(tried, "no file `metadata` is in its folder; ");
    }
    if (options != NULL && options->build_dir != NULL) {
        g_string_append_printf(tried, "the build folder %s leads to none; ", options->build_dir);
    }
    const char *zephyr =
        options != NULL && options->zephyr_base != NULL ? options->zephyr_base : g_getenv("ZEPHYR_BASE");
    if (zephyr != NULL) {
        g_string_append_printf(tried, "%s has no %s", zephyr, ZEPHYR_METADATA);
    } else {
        g_string_append(tried, "ZEPHYR_BASE is not set");
    }
    tw_fail(err, TW_ERR_IO, "%s%sCTF needs its metadata (%s); give it with --metadata FILE",
            trace_path != NULL ? trace_path : "", trace_path != NULL ? ": " : "", tried->str);
    return NULL;
}
