/* Writes the text of TEF events. */
#pragma once

#include "export/zephelin.h"
#include "export/zephelin/rules.h"

/* What the events before it say about one. */
struct tw_tef_place {
    uint64_t time_ns;
    int64_t tid;
    int model; /* the <n> in its name, or TW_NO_MODEL_NUMBER */
};

struct tw_tef_writer {
    const struct tw_zephelin_setup *setup;
    GString *text, *key;
    GHashTable *tvm_names, *function_names;
};

void tw__tef_writer_init(struct tw_tef_writer *writer, const struct tw_zephelin_setup *setup);
void tw__tef_writer_clear(struct tw_tef_writer *writer);

/* Give the event to the setup's `emit`. */
void tw__tef_write(struct tw_tef_writer *writer, const struct tw_tef_fields *fields,
                   const struct tw_tef_place *place);

/* Replace `text` with an event that has a name, which is escaped already, and a time but nothing else. */
struct tw_zephelin_event tw__tef_bare_event(GString *text, const char *name, char phase, uint64_t time_ns,
                                            int64_t tid, bool is_function);
