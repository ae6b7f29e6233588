#include "symbols/input_file.h"

#include <errno.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Jansson takes up to 300 bytes for a value that the text spells in three. */
#define MAX_JSON_VALUES 2000000

GBytes *tw__input_file_read(const char *path, struct tw_error *err)
{
    struct stat status;
    char *bytes = NULL;
    gsize size = 0;
    g_autoptr(GError) error = NULL;
    if (stat(path, &status) != 0) {
        tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", path, g_strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        tw_fail(err, TW_ERR_IO, "%s: is %s; name a file", path,
                S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    } else if (status.st_size > (off_t)TW_MAX_INPUT_FILE_MIB << 20) {
        tw_fail(err, TW_ERR_UNSUPPORTED, "%s: is larger than the limit of %d MiB", path,
                TW_MAX_INPUT_FILE_MIB);
    } else if (!g_file_get_contents(path, &bytes, &size, &error)) {
        tw_fail(err, TW_ERR_IO, "%s", error->message);
    }
    return bytes != NULL ? g_bytes_new_take(bytes, size) : NULL;
}

/* At least the number of values. */
static size_t count_values(const char *text, size_t size)
{
    size_t count = 1;
    for (size_t i = 0; i < size; i++) {
        count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    return count;
}

json_t *tw__input_file_json(const char *path, struct tw_error *err)
{
    g_autoptr(GBytes) file = tw__input_file_read(path, err);
    if (file == NULL) {
        return NULL;
    }
    gsize size;
    const char *text = g_bytes_get_data(file, &size);
    if (count_values(text, size) > MAX_JSON_VALUES) {
        tw_fail(err, TW_ERR_UNSUPPORTED, "%s: has more than the limit of %d JSON values", path,
                MAX_JSON_VALUES);
        return NULL;
    }
    size_t skip = size > 0 && g_str_has_prefix(text, BYTE_ORDER_MARK) ? sizeof BYTE_ORDER_MARK - 1 : 0;
    json_error_t error;
    json_t *root = json_loadb(size > 0 ? text + skip : "", size - skip, 0, &error);
    if (root == NULL) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: line %d: is not JSON in UTF-8: %s", path, error.line, error.text);
    }
    return root;
}
