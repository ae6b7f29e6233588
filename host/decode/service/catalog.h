/* What a process has defined: its sites and stack frames, and the trace's sites for them. */
#pragma once

#include <glib.h>
#include <tracewire/internal/linux/format.h>

#include "decode/decoder.h"

struct tw_service_site {
    char *name, *file;
    char *spelling; /* of the macro's arguments, or a state's name */
    uint32_t line;
    uint8_t level;
    tw_id ids[32]; /* by the kind of record; 0 until it is needed */
    tw_id plot, frames;
};

struct tw_service_catalog;

/* `elf` names the frames of a stripped module that has its build id. It may be NULL. */
struct tw_service_elf;
struct tw_service_elf *tw_service_elf_load(const char *path, struct tw_error *err);
void tw_service_elf_free(struct tw_service_elf *elf);

struct tw_service_catalog *tw_service_catalog_new(struct tw_sink *sink, const struct tw_service_elf *elf);
void tw_service_catalog_free(struct tw_service_catalog *catalog);

/* False if the bytes are not all definitions; those before the fault are taken. */
bool tw_service_define(struct tw_service_catalog *catalog, const uint8_t *bytes, size_t size);

/* A site whose definition was lost is named by its number. */
struct tw_service_site *tw_service_site(struct tw_service_catalog *catalog, uint32_t word);

/* The trace's site for a record with this word. */
tw_id tw_service_site_id(struct tw_service_catalog *catalog, uint32_t word);

/* By a site's number, what that has given for a zone's begin so far; 0 for the others, and for number 0. */
const tw_id *tw_service_zone_sites(const struct tw_service_catalog *catalog);

tw_id tw_service_frame(struct tw_service_catalog *catalog, uint64_t id);

/* NULL if it has none. */
const char *tw_service_category(const struct tw_service_catalog *catalog, unsigned number);
