/* Pairs enters with exits, one stack for each priority, and finds where messages must be missing. */
#pragma once

#include "decode/defmt/window.h"

struct tw_defmt_calls;

/* `cause` is that of the gaps that it finds. */
struct tw_defmt_calls *tw_defmt_calls_new(struct tw_defmt_window *window, enum tw_gap_cause cause);
void tw_defmt_calls_free(struct tw_defmt_calls *calls);

/* Pair the window's record at `unpaired`. Earlier ones that are still held may get a gap or be doubted. */
void tw_defmt_calls_pair(struct tw_defmt_calls *calls);
