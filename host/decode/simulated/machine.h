/* One CPU with nested interrupts and a preemptive kernel, whose mutexes lend priorities. It runs a product's
 * jobs step by step, so every delay in the trace has its cause in it. The same time gives the same events. */
#pragma once

#include "decode/simulated/product.h"
#include "decode/simulated/scribe.h"

struct tw_sim_machine;

struct tw_sim_machine *tw__sim_machine_new(const struct tw_sim_product *product,
                                           struct tw_sim_scribe *scribe);
void tw__sim_machine_free(struct tw_sim_machine *machine);

/* Run until the scribe's time is `until`. */
void tw__sim_machine_run(struct tw_sim_machine *machine, uint64_t until);
