/* The files are read by `tracewire record` in a process of its own, so that no input, however large or
 * damaged, can harm the capture that this process may be saving. */
#include "server/import.h"

#include <elf.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "decode/ctf/ctf.h"

enum {
    POLL_MS = 50,
    MAX_SAID = 1 << 16,
};

enum kind {
    SOURCE,
    FIRMWARE,
    TRACE,
};

static size_t read_head(const char *path, uint8_t *head, size_t room)
{
    FILE *file = fopen(path, "rbe");
    size_t size = file != NULL ? fread(head, 1, room, file) : 0;
    if (file != NULL) {
        fclose(file);
    }
    return size;
}

static enum kind kind_of(const char *path)
{
    uint8_t head[64] = {0};
    size_t size = read_head(path, head, sizeof head);
    if (memcmp(head, ELFMAG, SELFMAG) == 0) {
        uint8_t type = head[EI_NIDENT + (head[EI_DATA] == ELFDATA2MSB)];
        return type == ET_CORE ? SOURCE : FIRMWARE;
    }
    return tw_trace_recognise(head, size) ? TRACE : SOURCE;
}

static bool is_of_other_format_than_ctf(const char *path)
{
    uint8_t head[4096];
    size_t size = read_head(path, head, sizeof head);
    bool is_other = tw_trace_recognise(head, size);
    for (size_t i = 0; size > 0 && !is_other && tw_formats[i] != NULL; i++) {
        is_other = tw_formats[i] != &tw_ctf_format && tw_formats[i]->recognise(head, size);
    }
    return is_other;
}

/* A file's name must never be taken for an option, or for a socket or a serial port. */
static char *as_operand(const char *name)
{
    return g_strconcat(name[0] == '-' || strpbrk(name, ":=") != NULL ? "./" : "", name, NULL);
}

/* Each loose file, and each folder once. With `metadata`, the loose files are one CTF trace, whose reader
 * would pass over a trace of another format. */
static bool add_sources(GPtrArray *command, const char *folder, const GPtrArray *names, struct tw_error *err)
{
    bool is_ctf = g_ptr_array_find_with_equal_func((GPtrArray *)names, "metadata", g_str_equal, NULL);
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *top = g_strndup(name, strcspn(name, "/"));
        bool is_loose = strcmp(top, name) == 0;
        if (is_loose && kind_of(path) == FIRMWARE) {
            g_ptr_array_add(command, g_strdup("--elf"));
            g_ptr_array_add(command, as_operand(name));
        } else if (is_ctf && is_loose && is_of_other_format_than_ctf(path)) {
            return tw_fail(err, TW_ERR_USAGE,
                           "%s: is no CTF stream; leave it out, or drop the CTF trace as a folder", name);
        } else if (g_hash_table_add(added, g_strdup(is_ctf && is_loose ? "." : top))) {
            g_ptr_array_add(command, as_operand(is_ctf && is_loose ? "." : top));
        }
    }
    return true;
}

/* Keeps the end of what the child says, until it closes the pipe or is no longer wanted. */
static void listen_to(GPid child, int pipe, GString *said, const atomic_bool *cancelled)
{
    while (!atomic_load(cancelled)) {
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, POLL_MS) > 0) {
            char text[4096];
            ssize_t size = read(pipe, text, sizeof text);
            if (size <= 0) {
                return;
            }
            g_string_append_len(said, text, size);
            g_string_erase(said, 0, said->len > MAX_SAID ? (gssize)(said->len - MAX_SAID) : 0);
        }
    }
    kill(child, SIGKILL);
}

static bool run(GPtrArray *command, const char *folder, const atomic_bool *cancelled, struct tw_error *err)
{
    GPid child;
    int pipe, status = 0;
    g_autoptr(GError) error = NULL;
    g_ptr_array_add(command, NULL);
    if (!g_spawn_async_with_pipes(folder, (char **)command->pdata, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, &child,
                                  NULL, NULL, &pipe, &error)) {
        return tw_fail(err, TW_ERR_IO, "%s", error->message);
    }
    g_autoptr(GString) said = g_string_new(NULL);
    listen_to(child, pipe, said, cancelled);
    close(pipe);
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || !WIFEXITED(status)) {
        return tw_fail(err, TW_ERR_IO, "the reading was cut short");
    }
    /* The cause is the last line, or the one before the advice that follows a mistake of usage. */
    g_string_replace(said, "tracewire: see `tracewire record --help`\n", "", 0);
    const char *last = strrchr(g_strchomp(said->str), '\n');
    last = last != NULL ? last + 1 : said->str;
    const char *prefix = "tracewire: ";
    return WEXITSTATUS(status) == 0 ||
           tw_fail(err, TW_ERR_USAGE, "%s", last + (g_str_has_prefix(last, prefix) ? strlen(prefix) : 0));
}

struct tw_trace *tw_import(const char *folder, const GPtrArray *names, const char *output,
                           const atomic_bool *cancelled, struct tw_error *err)
{
    guint counts[TRACE + 1] = {0};
    g_autofree char *trace = NULL;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        enum kind kind = kind_of(path);
        if (counts[kind]++ == 0 && kind == TRACE) {
            trace = g_steal_pointer(&path);
        }
    }
    if (counts[FIRMWARE] == names->len) {
        tw_fail(err, TW_ERR_USAGE, "%s: is an ELF file; give the trace together with it",
                (char *)names->pdata[0]);
        return NULL;
    }
    if (counts[TRACE] == 1 && counts[SOURCE] == 0) {
        return tw_trace_open(trace, err);
    }

    char program[PATH_MAX];
    int error = uv_exepath(program, &(size_t){sizeof program});
    if (error != 0) {
        tw_fail(err, TW_ERR_IO, "cannot find this program: %s", uv_strerror(error));
        return NULL;
    }
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *word = (const char *[]){program, "record", "-o", output, NULL}; *word != NULL;
         word++) {
        g_ptr_array_add(command, g_strdup(*word));
    }
    bool is_read = add_sources(command, folder, names, err) && run(command, folder, cancelled, err);
    return is_read ? tw_trace_open(output, err) : NULL;
}
