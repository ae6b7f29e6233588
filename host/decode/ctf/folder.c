#include "decode/ctf/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#define MAX_DEPTH 16
#define MAX_FILES 4096

struct listing {
    const struct tw_input_options *options;
    GArray *lanes;
    GPtrArray *metadata;
    struct tw_error *err;
};

static bool add_trace(struct listing *listing, const char *path, const GPtrArray *files)
{
    struct tw_ctf_metadata *metadata = tw_ctf_metadata_find(listing->options, path, listing->err);
    if (metadata == NULL) {
        return false;
    }
    g_ptr_array_add(listing->metadata, metadata);
    for (guint i = 0; i < files->len; i++) {
        struct tw_ctf_lane lane = {
            .path = g_strdup(files->pdata[i]), .metadata = metadata, .repeats_warnings = i > 0};
        g_array_append_val(listing->lanes, lane);
    }
    return listing->lanes->len <= MAX_FILES ||
           tw_fail(listing->err, TW_ERR_UNSUPPORTED, "%s: has more than the limit of %d stream files", path,
                   MAX_FILES);
}

/* What people and tools, this one included, leave beside a trace. Reading it would only find noise. */
static bool is_bystander(const char *name)
{
    static const char *const endings[] = {".twt", ".json", ".jsonl", ".tef", ".txt", ".md",  ".csv",
                                          ".elf", ".gz",   ".zip",   ".idx", ".log", ".tsdl"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(lower, endings[i])) {
            return true;
        }
    }
    return strstr(lower, "metadata") != NULL || strcmp(lower, "license") == 0 || strcmp(lower, "readme") == 0;
}

static bool walk(struct listing *listing, const char *folder, unsigned depth)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        return tw_fail(listing->err, TW_ERR_IO, "%s: cannot open: %s", folder, g_strerror(errno));
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    bool has_metadata = false;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            has_metadata |= strcmp(name, "metadata") == 0;
            if (!is_bystander(name)) {
                g_ptr_array_add(files, g_steal_pointer(&path));
            }
        } else if (name[0] != '.' && g_file_test(path, G_FILE_TEST_IS_DIR) &&
                   !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_ptr_array_add(folders, g_steal_pointer(&path));
        }
        free(entries[i]);
    }
    free(entries);

    /* A trace holds no other: the folders in it are LTTng's index and the like. */
    for (guint i = 0; !has_metadata && depth < MAX_DEPTH && i < folders->len; i++) {
        if (!walk(listing, folders->pdata[i], depth + 1)) {
            return false;
        }
    }
    bool is_trace = has_metadata || (depth == 0 && listing->lanes->len == 0);
    return !is_trace || files->len == 0 || add_trace(listing, folder, files);
}

bool tw__ctf_list(const char *path, const struct tw_input_options *options, GArray *lanes,
                  GPtrArray *metadata, struct tw_error *err)
{
    struct listing listing = {options, lanes, metadata, err};
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", path, g_strerror(ENOENT));
    }
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GPtrArray) files = g_ptr_array_new();
        g_ptr_array_add(files, (char *)path);
        return add_trace(&listing, path, files);
    }
    return walk(&listing, path, 0) &&
           (lanes->len > 0 ||
            tw_fail(err, TW_ERR_UNSUPPORTED, "%s: this folder holds no CTF stream file", path));
}
