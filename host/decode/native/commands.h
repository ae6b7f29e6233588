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
    int64_t sent_ns;  /* and when that was, by tw_timeline_now */
    bool has_answers; /* some command has been answered since the target started */
};

void tw_native_commands_add(struct tw_native_commands *commands, enum tw_wire_command command,
                            const uint32_t *words, size_t count);
void tw_native_commands_tick(struct tw_native_commands *commands);

/* A status has come with this token. If it answers a command, returns when that was first sent, and else 0.
 */
int64_t tw_native_commands_answer(struct tw_native_commands *commands, uint32_t token);

/* Whether any waits that changes the target. */
bool tw_native_commands_are_pending(const struct tw_native_commands *commands);

/* Forget all, as for a target whose last status had this token. */
void tw_native_commands_reset(struct tw_native_commands *commands, uint32_t token);
