/* Commands on their way to a recorder, one at a time, each repeated until a status answers it. */
#pragma once

#include <glib.h>
#include <tracewire/wire.h>

#include "decode/decoder.h"

/* Zero-initialise it, and set `peer`. */
struct tw_native_commands {
    struct tw_peer *peer;
    GQueue waiting;
    uint32_t token;   /* of the first that waits, once it has been sent, or else of the last status */
    unsigned ticks;   /* since the first was first sent */
    bool has_answers; /* some command has been answered since the target started */
};

void tw_native_commands_add(struct tw_native_commands *commands, enum tw_wire_command command,
                            const uint32_t *words, size_t count);
void tw_native_commands_tick(struct tw_native_commands *commands);

/* A status has come with this token. */
void tw_native_commands_answer(struct tw_native_commands *commands, uint32_t token);

/* Forget all, as for a target whose last status had this token. */
void tw_native_commands_reset(struct tw_native_commands *commands, uint32_t token);
