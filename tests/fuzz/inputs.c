/* Taking a fuzzer's input apart, and handing it on. */
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

uint8_t take_byte(struct bytes *input)
{
    if (input->size == 0) {
        return 0;
    }
    input->size--;
    return *input->at++;
}

struct bytes take_part(struct bytes *input)
{
    const uint8_t *end = memmem(input->at, input->size, SEPARATOR, strlen(SEPARATOR));
    struct bytes part = {input->at, end != NULL ? (size_t)(end - input->at) : input->size};
    size_t taken = part.size + (end != NULL ? strlen(SEPARATOR) : 0);
    *input = (struct bytes){input->at + taken, input->size - taken};
    return part;
}

void *exact_copy(struct bytes bytes)
{
    return bytes.size > 0 ? g_memdup2(bytes.at, bytes.size) : g_malloc(1);
}

const char *file_of(unsigned slot, struct bytes content)
{
    static struct {
        int fd;
        char path[32];
    } files[2];
    if (files[slot].path[0] == '\0') {
        files[slot].fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(files[slot].path, sizeof files[slot].path, "/proc/self/fd/%d", files[slot].fd);
    }
    CHECK(ftruncate(files[slot].fd, (off_t)content.size) == 0);
    CHECK(content.size == 0 || pwrite(files[slot].fd, content.at, content.size, 0) == (ssize_t)content.size);
    return files[slot].path;
}

char *folder_of(struct bytes content, const char *const *names, size_t count)
{
    char *folder = g_dir_make_tmp("tracewire-fuzz-XXXXXX", NULL);
    CHECK(folder != NULL);
    while (content.size > 0) {
        struct bytes part = take_part(&content);
        g_autofree char *path = g_build_filename(folder, names[take_byte(&part) % count], NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        CHECK(g_mkdir_with_parents(parent, 0700) == 0);
        CHECK(g_file_set_contents_full(path, (const char *)part.at, (gssize)part.size,
                                       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

void remove_folder(char *path)
{
    CHECK(nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    g_free(path);
}

uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 32);
}

/* Mostly a few bytes, but with enough long pieces that the number of calls stays small. */
size_t next_piece(uint64_t *seed, size_t left)
{
    size_t most = (size_t)1 << next_random(seed) % 10;
    return 1 + next_random(seed) % MIN(left, left > 1 << 16 ? left : most);
}
