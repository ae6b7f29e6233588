/* The questions that a service answers without a host attaching: who it is, and what time it has. These
 * functions only make and read packets. Send the first to each port from TW_LX_FIRST_PORT to TW_LX_LAST_PORT
 * as a datagram, and the second over a connection. */
#pragma once

#include <tracewire/internal/linux/format.h>

#define TW_SERVICE_QUESTION_SIZE (sizeof(struct tw_lx_header) + sizeof(struct tw_lx_here))

/* Each returns the packet's size. The answer repeats the token. */
size_t tw_service_ask_who(uint8_t packet[TW_SERVICE_QUESTION_SIZE], uint64_t token);
size_t tw_service_ask_time(uint8_t packet[TW_SERVICE_QUESTION_SIZE], uint64_t token);

/* False unless the bytes begin with such an answer. Its texts come out terminated, but are not trusted. */
bool tw_service_read_here(const uint8_t *bytes, size_t size, struct tw_lx_here *here);
bool tw_service_read_time(const uint8_t *bytes, size_t size, struct tw_lx_time *time);

void tw_service_terminate_texts(struct tw_lx_hello *hello);
