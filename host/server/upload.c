#include "server/upload.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "server/import.h"

#define MAX_BYTES (INT64_C(1) << 31)

enum {
    MAX_FILES = 1024,
    MAX_LIST = 1 << 20,
    MAX_NAME = 1024,
};

struct upload {
    struct mg_connection *connection;
    struct tw_job job;
    int64_t left; /* of the body */
    char *root;   /* holds the folder of files, and the trace that is made of them */
    GPtrArray *names;
    struct tw_error err;
};

static bool receive(struct upload *upload, void *bytes, size_t size)
{
    if (atomic_load(&upload->job.cancelled)) {
        return tw_fail(&upload->err, TW_ERR_CANCELLED, "the server is stopping");
    }
    upload->left -= (int64_t)size;
    return (upload->left >= 0 && mg_read(upload->connection, bytes, size) == (int)size) ||
           tw_fail(&upload->err, TW_ERR_USAGE, "the body ends before its files do");
}

static bool is_within_folder(const char *name)
{
    g_autofree char *path = g_strconcat("/", name, "/", NULL);
    return strlen(name) <= MAX_NAME && strstr(path, "//") == NULL && strstr(path, "/./") == NULL &&
           strstr(path, "/../") == NULL;
}

/* The body's first line lists the files, whose bytes follow in that order. */
static json_t *receive_list(struct upload *upload)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (char next = 0; next != '\n' && line->len < MAX_LIST && upload->left > 0;) {
        if (!receive(upload, &next, 1)) {
            return NULL;
        }
        g_string_append_c(line, next);
    }
    json_auto_t *list = json_loadb(line->str, line->len, 0, NULL);
    bool ok = json_array_size(list) > 0 && json_array_size(list) <= MAX_FILES;
    int64_t total = 0;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const char *name;
        json_int_t size;
        ok = json_unpack(json_array_get(list, i), "{ss sI}", "name", &name, "size", &size) == 0 &&
             size >= 0 && size <= MAX_BYTES && is_within_folder(name);
        total += ok ? size : 0;
    }
    if (!ok || total != upload->left) {
        tw_fail(&upload->err, TW_ERR_USAGE,
                "the body must be one line of JSON, [{\"name\", \"size\"}], for 1 to %d files with plain "
                "relative names, and then just their bytes",
                MAX_FILES);
        return NULL;
    }
    return json_incref(list);
}

static bool receive_file(struct upload *upload, const char *folder, const char *name, int64_t size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(parent, 0700) == 0 ? fopen(path, "wbxe") : NULL;
    if (file == NULL) {
        return errno == EEXIST || errno == ENOTDIR
                   ? tw_fail(&upload->err, TW_ERR_USAGE, "%s: is given twice", name)
                   : tw_fail(&upload->err, TW_ERR_IO, "%s: cannot keep a copy: %s", name, g_strerror(errno));
    }
    bool ok = true;
    for (char bytes[16384]; ok && size > 0; size -= (int64_t)sizeof bytes) {
        size_t part = (size_t)MIN(size, (int64_t)sizeof bytes);
        ok = receive(upload, bytes, part) && fwrite(bytes, 1, part, file) == part;
    }
    ok &= fclose(file) == 0;
    return ok || tw_fail(&upload->err, TW_ERR_IO, "%s: cannot keep a copy: %s", name, g_strerror(errno));
}

static struct tw_trace *receive_trace(struct upload *upload)
{
    json_auto_t *list = receive_list(upload);
    if (list == NULL) {
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    upload->root = g_dir_make_tmp("tracewire-XXXXXX", &error);
    if (upload->root == NULL) {
        tw_fail(&upload->err, TW_ERR_IO, "%s", error->message);
        return NULL;
    }
    g_autofree char *folder = g_canonicalize_filename("files", upload->root);
    g_autofree char *output = g_canonicalize_filename("trace.twt", upload->root);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *file = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(file, "name"));
        g_ptr_array_add(upload->names, g_strdup(name));
        if (!receive_file(upload, folder, name, json_integer_value(json_object_get(file, "size")))) {
            return NULL;
        }
    }
    return tw_import(folder, upload->names, output, &upload->job.cancelled, &upload->err);
}

/* The loose files and the folders. */
static char *title_of(const GPtrArray *names)
{
    g_autoptr(GPtrArray) tops = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *top = g_strndup(names->pdata[i], strcspn(names->pdata[i], "/"));
        if (!g_ptr_array_find_with_equal_func(tops, top, g_str_equal, NULL)) {
            g_ptr_array_add(tops, g_steal_pointer(&top));
        }
    }
    g_ptr_array_add(tops, NULL);
    return g_strjoinv(", ", (char **)tops->pdata);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    (void)remove(path);
    return 0;
}

static struct tw_reply refuse(struct upload *upload)
{
    /* A browser reads no answer until it has sent everything. */
    for (char bytes[16384];
         !atomic_load(&upload->job.cancelled) && mg_read(upload->connection, bytes, sizeof bytes) > 0;) {
    }
    g_autoptr(GString) text = g_string_new(upload->err.text);
    if (upload->root != NULL) {
        g_autofree char *own_folder = g_strconcat(upload->root, "/files/", NULL);
        g_string_replace(text, own_folder, "", 0);
    }
    return tw_api_error(upload->err.status == TW_ERR_IO ? 500 : 400, "%s", text->str);
}

struct tw_reply tw_upload_answer(struct tw_hub *hub, struct tw_opened *opened,
                                 struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    struct upload upload = {.connection = connection, .left = info->content_length};
    if (strcmp(info->request_method, "POST") != 0) {
        return tw_api_error(405, "%s takes POST", info->local_uri);
    }
    if (upload.left < 0) {
        return tw_api_error(411, "the request needs a Content-Length");
    }
    if (upload.left > MAX_BYTES) {
        return tw_api_error(413, "the limit here is 2 GiB; give larger traces to tracewire view");
    }
    if (!tw_hub_begin(hub, &upload.job)) {
        return tw_api_error(503, "the server is stopping");
    }
    g_autoptr(GPtrArray) names = upload.names = g_ptr_array_new_with_free_func(g_free);
    struct tw_trace *trace = receive_trace(&upload);
    if (upload.root != NULL) {
        nftw(upload.root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
    struct tw_reply reply;
    if (trace != NULL) {
        g_autofree char *title = title_of(names);
        g_autofree char *id = tw_opened_add(opened, trace, title);
        char *text = g_strdup_printf("{\"trace\":\"%s\"}\n", id);
        reply = (struct tw_reply){200, "application/json", g_bytes_new_take(text, strlen(text))};
    } else {
        reply = refuse(&upload);
    }
    tw_hub_end(hub, &upload.job);
    g_free(upload.root);
    return reply;
}
