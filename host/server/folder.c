#include "server/folder.h"

#include <civetweb.h>
#include <errno.h>
#include <string.h>

/* NULL unless it exists inside the folder, with every link followed. */
static char *resolve(const char *folder, const char *path)
{
    char *real = realpath(path, NULL);
    size_t size = strlen(folder);
    if (real != NULL && (strncmp(real, folder, size) != 0 || (real[size] != '/' && real[size] != '\0'))) {
        g_clear_pointer(&real, free);
    }
    return real;
}

static const char *type_of(const char *path)
{
    /* Browsers insist on these two, which CivetWeb does not know. */
    return g_str_has_suffix(path, ".wasm")  ? "application/wasm"
           : g_str_has_suffix(path, ".mjs") ? "text/javascript"
                                            : mg_get_builtin_mime_type(path);
}

bool tw_folder_answer(const char *folder, const char *path, struct tw_reply *reply)
{
    g_autofree char *named = g_build_filename(folder, path, NULL);
    g_autofree char *wanted =
        g_build_filename(named, g_file_test(named, G_FILE_TEST_IS_DIR) ? "index.html" : NULL, NULL);
    char *real = resolve(folder, wanted);
    g_autoptr(GMappedFile) file = real != NULL && g_file_test(real, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(real, false, NULL)
                                      : NULL;
    free(real);
    if (file != NULL) {
        *reply = (struct tw_reply){200, type_of(wanted), g_mapped_file_get_bytes(file)};
    }
    return file != NULL;
}

char *tw_folder_open(const char *path, struct tw_error *err)
{
    char *folder = realpath(path, NULL);
    struct tw_reply index;
    if (folder == NULL) {
        tw_fail(err, TW_ERR_IO, "%s: cannot serve the folder: %s", path, g_strerror(errno));
    } else if (!tw_folder_answer(folder, "/", &index)) {
        tw_fail(err, TW_ERR_IO, "%s: holds no index.html; give the folder of the built viewer", path);
        g_clear_pointer(&folder, free);
    } else {
        g_bytes_unref(index.body);
    }
    return folder;
}
