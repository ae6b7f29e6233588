/* ram.json, which Zephyr's `west build -t ram_report` leaves in the build folder. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct tw_ram_report;

struct tw_ram_report *tw_ram_report_load(const char *path, struct tw_error *err);
void tw_ram_report_free(struct tw_ram_report *report);

/* The bytes of all variables. */
int64_t tw_ram_report_total(const struct tw_ram_report *report);

/* Whether the total holds a region that begins at `address`. */
bool tw_ram_report_counts(const struct tw_ram_report *report, uint64_t address);
