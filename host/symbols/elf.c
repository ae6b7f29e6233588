#include "symbols/elf.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

struct tw_elf {
    int fd;
    Elf *elf;
};

static bool check_header(Elf *elf, const char *path, struct tw_error *err)
{
    GElf_Ehdr header;
    if (elf == NULL || gelf_getehdr(elf, &header) == NULL) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s is not an ELF file; give the linker's output, not a .bin or .hex", path);
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s is not a linked program; give the linker's output", path);
    }
    if (header.e_ident[EI_DATA] != ELFDATA2LSB) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s is for a big-endian target, which is not supported",
                       path);
    }
    size_t sections = 0;
    if (elf_getshdrnum(elf, &sections) != 0 || sections == 0) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s has no section table; it may have been cut short", path);
    }
    return true;
}

struct tw_elf *tw_elf_open(const char *path, struct tw_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        tw_fail(err, TW_ERR_IO, "cannot open the ELF %s: %s", path, g_strerror(errno));
        return NULL;
    }

    elf_version(EV_CURRENT);
    struct tw_elf *elf = g_new0(struct tw_elf, 1);
    elf->fd = fd;
    elf->elf = elf_begin(fd, ELF_C_READ, NULL); /* not mapped: a build may rewrite the file at any time */
    if (!check_header(elf->elf, path, err)) {
        tw_elf_close(elf);
        return NULL;
    }
    return elf;
}

void tw_elf_close(struct tw_elf *elf)
{
    elf_end(elf->elf);
    close(elf->fd);
    g_free(elf);
}

void tw_elf_detach(struct tw_elf *elf)
{
    elf_cntl(elf->elf, ELF_C_FDREAD);
}

Elf *tw_elf_handle(struct tw_elf *elf)
{
    return elf->elf;
}

Dwarf *tw_elf_dwarf(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (dwarf != NULL && dwelf_dwarf_gnu_debugaltlink(dwarf, &(const char *){0}, &(const void *){0}) > 0) {
        g_clear_pointer(&dwarf, dwarf_end);
    }
    return dwarf;
}

bool tw_elf_section(struct tw_elf *elf, const char *name, struct tw_elf_section *section)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf->elf, &names) != 0) {
        return false;
    }
    for (Elf_Scn *at = elf_nextscn(elf->elf, NULL); at != NULL; at = elf_nextscn(elf->elf, at)) {
        GElf_Shdr header;
        if (gelf_getshdr(at, &header) != NULL &&
            g_strcmp0(elf_strptr(elf->elf, names, header.sh_name), name) == 0) {
            Elf_Data *data = elf_rawdata(at, NULL);
            if (data == NULL || data->d_buf == NULL) {
                return false;
            }
            *section = (struct tw_elf_section){data->d_buf, data->d_size, header.sh_addr};
            return true;
        }
    }
    return false;
}

static uint64_t load_address_of(Elf *elf, const GElf_Shdr *section)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
        uint64_t offset = section->sh_offset - segment.p_offset;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz) {
            return segment.p_paddr + offset;
        }
    }
    return section->sh_addr;
}

void tw_elf_each_loaded(struct tw_elf *elf,
                        void (*visit)(void *context, const struct tw_elf_section *section,
                                      uint64_t load_address),
                        void *context)
{
    for (Elf_Scn *at = elf_nextscn(elf->elf, NULL); at != NULL; at = elf_nextscn(elf->elf, at)) {
        GElf_Shdr header;
        if (gelf_getshdr(at, &header) == NULL || (header.sh_flags & SHF_ALLOC) == 0) {
            continue;
        }
        Elf_Data *data = elf_rawdata(at, NULL);
        if (data != NULL && data->d_buf != NULL && data->d_size > 0) {
            visit(context, &(struct tw_elf_section){data->d_buf, data->d_size, header.sh_addr},
                  load_address_of(elf->elf, &header));
        }
    }
}

void tw_elf_each_symbol(struct tw_elf *elf,
                        void (*visit)(void *context, const char *name, uint64_t address, bool is_function),
                        void *context)
{
    for (Elf_Scn *at = elf_nextscn(elf->elf, NULL); at != NULL; at = elf_nextscn(elf->elf, at)) {
        GElf_Shdr header;
        if (gelf_getshdr(at, &header) == NULL || header.sh_type != SHT_SYMTAB) {
            continue;
        }
        Elf_Data *data = elf_getdata(at, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
            const char *name = elf_strptr(elf->elf, header.sh_link, symbol.st_name);
            int type = GELF_ST_TYPE(symbol.st_info);
            if (name != NULL && name[0] != '\0' && name[0] != '$' && symbol.st_shndx != SHN_UNDEF &&
                type != STT_FILE && type != STT_SECTION) {
                visit(context, name, symbol.st_value, type == STT_FUNC);
            }
        }
    }
}
