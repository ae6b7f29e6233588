/* The one word that every macro looks at, from what the program, the host and the service have decided. */
#include "internal.h"

uint32_t tw__rejected = TW__NOT_RECORDING;

struct choice {
    uint32_t mask, filter;
};

static struct choice own = {UINT32_MAX, TW__NOT_RECORDING}, hosts;

static void choose(struct choice *choice, uint32_t forgotten, uint32_t mask, uint32_t filter)
{
    sigset_t saved;
    tw__lock(&saved);
    choice->mask = (choice->mask & ~forgotten) | mask;
    choice->filter = (choice->filter & ~mask) | (filter & mask);
    TW__STORE(&tw__rejected, (own.filter & ~hosts.mask) | (hosts.filter & hosts.mask));
    tw__unlock(&saved);
}

void tw__filter_open(bool is_recording)
{
    choose(&own, 0, TW__NOT_RECORDING, is_recording ? 0 : TW__NOT_RECORDING);
}

void tw__filter_override(uint32_t mask, uint32_t filter)
{
    choose(&hosts, UINT32_MAX, mask & ~TW__NOT_RECORDING, filter);
}

bool tw_is_recording(void)
{
    return (TW__LOAD(&tw__rejected) & TW__NOT_RECORDING) == 0;
}

void tw_set_level(uint32_t level)
{
    choose(&own, 0, TW_FILTER_LEVELS, (1u << (level < TW_ERROR ? level : TW_ERROR)) - 1);
}

static uint32_t category_bits(uint32_t mask)
{
    return (mask & TW_ALL_CATEGORIES & ~1u) << TW_FILTER_CATEGORY_SHIFT;
}

void tw_enable_categories(uint32_t mask)
{
    choose(&own, 0, category_bits(mask), 0);
}

void tw_disable_categories(uint32_t mask)
{
    choose(&own, 0, category_bits(mask), UINT32_MAX);
}

/* Every macro refers to this file, and so a static link takes the service's constructor too. */
__attribute__((used)) static bool (*const anchor)(void) = tw_service_start;
