#include "board.h"

#include "../../../recorder/src/frame.h"
#include "../../../recorder/src/names.h"
#include "../../../recorder/src/remote.h"

#define ALLOWED_START 0x20000100u
#define ALLOWED_SIZE 0x40u

struct tw__state tw__lanes[TW__LANE_COUNT];
struct tw__control tw__control;
volatile uint32_t tw__rejected;

static const uint8_t *unread, *unread_end;
static unsigned acts;
static bool has_strayed;

uint32_t board_clock(void)
{
    return 0;
}

void tw_start(void)
{
    acts++;
}

void tw_stop(void)
{
    acts++;
}

void tw__set_filter(uint32_t mask, uint32_t rejected)
{
    (void)mask, (void)rejected;
    acts++;
}

void tw__names_repeat_all(void)
{
    acts++;
}

void tw__report(enum tw_problem problem)
{
    (void)problem;
    acts++;
}

void tw__record2(uint32_t header, uint32_t a, uint32_t b)
{
    uint32_t address = a, size = b;
    has_strayed |= (uint16_t)header == TW_WATCH_ACCEPTED &&
                   (address < ALLOWED_START || (uint64_t)address + size > ALLOWED_START + ALLOWED_SIZE);
    acts++;
}

bool board_watches_what_it_may_not(void)
{
    return has_strayed;
}

static size_t read_bytes(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    if (unread == unread_end || size == 0) {
        return 0;
    }
    *bytes = *unread++;
    return 1;
}

unsigned board_receive(const uint8_t *bytes, size_t size)
{
    if (tw__control.read == NULL) {
        tw__remote_start(&(struct tw_setup){.read = read_bytes}, 0);
        tw_watch_allow((const void *)ALLOWED_START, ALLOWED_SIZE);
    }
    acts = 0;
    for (unread = bytes, unread_end = bytes + size; unread < unread_end;) {
        tw__remote_listen();
    }
    return acts;
}

/* ---- What the same sources call to record and to send ---- */

bool tw_is_recording(void)
{
    __builtin_trap();
}

void tw__record1(uint32_t header, uint32_t a)
{
    (void)header, (void)a;
    __builtin_trap();
}

void tw__record(uint32_t header, const uint32_t *words)
{
    (void)header, (void)words;
    __builtin_trap();
}

volatile uint32_t *tw__reader_erase(volatile uint32_t *end)
{
    (void)end;
    __builtin_trap();
}
