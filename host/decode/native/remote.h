/* The host's side of controlling a recorder: what its status says, what the user wishes, and the commands
 * that bring the two together. Nothing is ever sent to a target that has not said that it listens. */
#pragma once

#include "decode/native/parts.h"

/* NULL if a setting is wrong. `*sites` and `*run` are read whenever they are needed; either may be none. */
struct tw_native_remote *tw_native_remote_new(const struct tw_decoder_setup *setup,
                                              struct tw_sites *const *sites, const tw_id *run,
                                              struct tw_error *err);
void tw_native_remote_free(struct tw_native_remote *remote);

/* As in struct tw_decoder. */
bool tw_native_remote_set(struct tw_native_remote *remote, const char *name, const char *value,
                          struct tw_error *err);
void tw_native_remote_tick(struct tw_native_remote *remote);
bool tw_native_remote_leave(struct tw_native_remote *remote);
void tw_native_remote_disconnect(struct tw_native_remote *remote);

/* Ask for a status, which has the target's clock, unless a command is on its way. */
void tw_native_remote_ask_time(struct tw_native_remote *remote);

/* If the status answers a command, `*sent_ns` becomes the time of asking. */
TW_MUST_CHECK bool tw_native_remote_status(struct tw_native_remote *remote, const uint32_t *status,
                                           uint64_t offset, int64_t *sent_ns, struct tw_error *err);
bool tw_native_remote_is_heard(const struct tw_native_remote *remote);

/* Tell the user of one of the recorder's problems, unless that has been done. */
void tw_native_remote_problem(struct tw_native_remote *remote, uint32_t problem, uint64_t offset);

/* The target has restarted, so its problems are news again. */
void tw_native_remote_restart(struct tw_native_remote *remote);

/* What to say of a problem, and how loudly. */
const char *tw_native_problem(uint32_t problem, enum tw_level *level);
