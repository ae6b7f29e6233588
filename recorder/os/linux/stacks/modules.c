/* The list of what is loaded, and checked access to each file. */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stacks.h"

#define PROGRAM "/proc/self/exe"

pthread_mutex_t tw__loader_lock = PTHREAD_MUTEX_INITIALIZER;

static struct tw__module *modules;
static unsigned long long changes_seen;

const void *tw__module_bytes(const struct tw__module *module, uint64_t offset, uint64_t size)
{
    return module->image != NULL && offset <= module->image_size && size <= module->image_size - offset
               ? module->image + offset
               : NULL;
}

static const Elf64_Phdr *segments_of(const struct tw__module *module, size_t *count)
{
    const Elf64_Ehdr *header = tw__module_bytes(module, 0, sizeof *header);
    const Elf64_Phdr *segments =
        header != NULL ? tw__module_bytes(module, header->e_phoff, header->e_phnum * sizeof *segments) : NULL;
    *count = segments != NULL ? header->e_phnum : 0;
    return segments;
}

const Elf64_Phdr *tw__module_segment(const struct tw__module *module, uint32_t type)
{
    size_t count;
    const Elf64_Phdr *segments = segments_of(module, &count);
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == type) {
            return &segments[i];
        }
    }
    return NULL;
}

const uint8_t *tw__module_content(const struct tw__module *module, uint64_t address, const uint8_t **end)
{
    size_t count;
    const Elf64_Phdr *segment = segments_of(module, &count);
    for (; count > 0; count--, segment++) {
        const uint8_t *start = tw__module_bytes(module, segment->p_offset, segment->p_filesz);
        if (segment->p_type == PT_LOAD && start != NULL && address - segment->p_vaddr < segment->p_filesz) {
            *end = start + segment->p_filesz;
            return start + (address - segment->p_vaddr);
        }
    }
    return NULL;
}

const void *tw__note(const struct dl_phdr_info *info, const char *owner, uint32_t type, size_t *size)
{
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uint8_t *start = (const uint8_t *)(info->dlpi_addr + segment->p_vaddr);
        size_t pad = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
            const Elf64_Nhdr *note = (const void *)(start + at);
            size_t content = (at + sizeof *note + note->n_namesz + pad) & ~pad;
            if (content + note->n_descsz <= segment->p_filesz && note->n_type == type &&
                note->n_namesz == strlen(owner) + 1 && memcmp(note + 1, owner, note->n_namesz) == 0) {
                *size = note->n_descsz;
                return start + content;
            }
            at = (content + note->n_descsz + pad) & ~pad;
        }
    }
    return NULL;
}

static void unmap(struct tw__module *module)
{
    if (module->is_mapped) {
        munmap((void *)module->image, module->image_size);
    }
    module->is_mapped = false;
    module->image = NULL;
}

/* An upgrade may have replaced the file, whose names would then be wrong. */
static bool is_what_was_loaded(const struct tw__module *module, const struct dl_phdr_info *info)
{
    size_t count, id_size;
    const Elf64_Phdr *segments = segments_of(module, &count);
    if (count == 0 || count != info->dlpi_phnum ||
        memcmp(segments, info->dlpi_phdr, count * sizeof *segments) != 0) {
        return false;
    }
    const uint8_t *end, *id = tw__note(info, "GNU", NT_GNU_BUILD_ID, &id_size);
    const uint8_t *in_file =
        id != NULL ? tw__module_content(module, (uintptr_t)id - module->bias, &end) : NULL;
    return id == NULL ||
           (in_file != NULL && id_size <= (size_t)(end - in_file) && memcmp(id, in_file, id_size) == 0);
}

static void map(struct tw__module *module, const struct dl_phdr_info *info)
{
    if (module->start == getauxval(AT_SYSINFO_EHDR)) { /* the kernel maps all of that file */
        const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->start;
        module->image = (const uint8_t *)header;
        module->image_size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
        return;
    }
    struct stat about;
    int fd = open(info->dlpi_name[0] != '\0' ? info->dlpi_name : PROGRAM, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return;
    }
    void *image = fstat(fd, &about) == 0 ? mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                                         : MAP_FAILED;
    close(fd);
    if (image != MAP_FAILED) {
        module->image = image;
        module->image_size = (size_t)about.st_size;
        module->is_mapped = true;
        if (!is_what_was_loaded(module, info)) {
            unmap(module);
        }
    }
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(1099511628211);
    }
    return hash;
}

static struct tw__module describe(const struct dl_phdr_info *info)
{
    struct tw__module module = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .is_loaded = true};
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = module.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = end > module.end ? end : module.end;
        }
    }
    size_t size = 0;
    const uint8_t *id = tw__note(info, "GNU", NT_GNU_BUILD_ID, &size);
    for (size_t i = 0; i < size && i < sizeof module.build_id / 2; i++) {
        snprintf(module.build_id + 2 * i, 3, "%02x", id[i]);
    }
    module.fingerprint =
        mix(mix(module.start ^ module.end << 8, id, size), info->dlpi_name, strlen(info->dlpi_name));
    return module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *has_changed)
{
    (void)size;
    if (!*(bool *)has_changed) {
        if (info->dlpi_adds + info->dlpi_subs == changes_seen) {
            return 1;
        }
        changes_seen = info->dlpi_adds + info->dlpi_subs;
        *(bool *)has_changed = true;
        for (struct tw__module *module = modules; module != NULL; module = module->next) {
            module->is_loaded = false;
        }
    }

    const struct tw__module found = describe(info);
    struct tw__module *module = modules;
    while (module != NULL && module->fingerprint != found.fingerprint) {
        module = module->next;
    }
    if (module != NULL) {
        module->is_loaded = true;
    } else if ((module = malloc(sizeof *module)) != NULL) {
        *module = found;
        module->path = info->dlpi_name[0] != '\0' ? strdup(info->dlpi_name) : realpath(PROGRAM, NULL);
        module->next = modules;
        map(module, info);
        modules = module;
    }
    return 0;
}

void tw__modules_refresh(void)
{
    pthread_mutex_lock(&tw__loader_lock);
    dl_iterate_phdr(visit, &(bool){false});
    for (struct tw__module **link = &modules; *link != NULL;) {
        struct tw__module *module = *link;
        if (module->is_loaded) {
            link = &module->next;
            continue;
        }
        *link = module->next;
        tw__frames_forget(module->start, module->end);
        unmap(module);
        free(module->symbols);
        free(module->path);
        free(module);
    }
    pthread_mutex_unlock(&tw__loader_lock);
}

struct tw__module *tw__module_at(uintptr_t address)
{
    struct tw__module *module = modules;
    while (module != NULL && (address < module->start || address >= module->end)) {
        module = module->next;
    }
    return module;
}
