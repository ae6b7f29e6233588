/* A viewport asks for the rows of a track one after another, and a block holds them all. So a block is
 * decoded once for a band of rows, and the items are kept for the other rows and for the next pan. */
#pragma once

#include "analysis/scope.h"

/* As tw_summarise_block, for a summary of one row. */
void tw_band_summarise(const struct tw_scope *scope, const struct tw_ref *ref, struct tw_summary *summary);
