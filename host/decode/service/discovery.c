#include "decode/service/discovery.h"

static size_t ask(uint8_t packet[TW_SERVICE_QUESTION_SIZE], enum tw_lx_type type, uint64_t token, size_t size)
{
    memset(packet, 0, TW_SERVICE_QUESTION_SIZE);
    memcpy(packet + sizeof(struct tw_lx_header), &token, sizeof token);
    return tw_lx_seal(packet, type, size, 0);
}

size_t tw_service_ask_who(uint8_t packet[TW_SERVICE_QUESTION_SIZE], uint64_t token)
{
    return ask(packet, TW_LX_DISCOVER, token, sizeof(struct tw_lx_here));
}

size_t tw_service_ask_time(uint8_t packet[TW_SERVICE_QUESTION_SIZE], uint64_t token)
{
    return ask(packet, TW_LX_ASK_TIME, token, sizeof token);
}

static bool read_answer(const uint8_t *bytes, size_t size, enum tw_lx_type type, void *answer,
                        size_t answer_size)
{
    struct tw_lx_header header;
    if (tw_lx_find(bytes, size, &header) != TW_LX_WHOLE_PACKET || header.type != type ||
        header.size < answer_size) {
        return false;
    }
    memcpy(answer, bytes + sizeof header, answer_size);
    return true;
}

bool tw_service_read_here(const uint8_t *bytes, size_t size, struct tw_lx_here *here)
{
    if (!read_answer(bytes, size, TW_LX_HERE, here, sizeof *here)) {
        return false;
    }
    tw_service_terminate_texts(&here->hello);
    return true;
}

bool tw_service_read_time(const uint8_t *bytes, size_t size, struct tw_lx_time *time)
{
    return read_answer(bytes, size, TW_LX_TIME, time, sizeof *time);
}

void tw_service_terminate_texts(struct tw_lx_hello *hello)
{
    hello->boot_id[sizeof hello->boot_id - 1] = '\0';
    hello->device[sizeof hello->device - 1] = '\0';
    hello->name[sizeof hello->name - 1] = '\0';
}
