/* The site table that the recorder's macros leave in a firmware's ELF. */
#pragma once

#include <glib.h>
#include <tracewire/wire.h>

#include "base/error.h"
#include "model/event.h"

struct tw_firmware_site {
    struct tw_site site;
    uint32_t kind; /* the tag of its records; TW_TAG_FIRST_ZONE for any plain zone */
    uint32_t detail;
    const char *arguments; /* as the macro had them; a state's name */
    uint32_t type_count;
    enum tw_arg_type types[TW_WIRE_MAX_ARGS];
};

struct tw_sites;
struct tw_code;

struct tw_sites *tw_sites_load(const char *elf_path, struct tw_error *err);
void tw_sites_free(struct tw_sites *sites);

/* What this firmware's frames hold as TW_FIELD_FIRMWARE. */
uint32_t tw_sites_firmware_id(const struct tw_sites *sites);

/* What else the ELF says, as of when the sites were loaded. */
struct tw_code *tw_sites_code(const struct tw_sites *sites);

/* The firmware's TW_TAIL_CHAIN_TICKS. */
uint32_t tw_sites_tail_chain_ticks(const struct tw_sites *sites);

/* The site of this kind and number, or NULL. A name has the number of its exception or category. */
const struct tw_firmware_site *tw_sites_find(const struct tw_sites *sites, uint32_t kind, uint32_t number);

/* One number for each kind and number that tw_sites_find could know. */
static inline uint32_t tw_site_key(uint32_t kind, uint32_t number)
{
    return kind << 16 | number;
}

#define TW_MAX_SITE_NUMBER (0xffff - TW_TAG_FIRST_ZONE)
