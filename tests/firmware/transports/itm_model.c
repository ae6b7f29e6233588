/* The ITM's registers, which QEMU lacks. The transport is built for an address where nothing answers, and the
 * fault that each access causes is served here. The SWO packets go to the UART. */
#include <tracewire/itm.h>

#include "transports.h"

#define VECTOR_TABLE BOARD_REGISTER(0xe000ed08u)
#define FAULT_ADDRESS BOARD_REGISTER(0xe000ed38u)
#define HARD_FAULT 3
#define PORT 9

static uint32_t control, enabled, steps, widths_seen;
static bool has_room;

static uint32_t load(uint32_t offset)
{
    if (offset == 0xe80 || offset == 0xe00) {
        return offset == 0xe80 ? control : enabled;
    }
    require(offset == 4 * PORT, "its_own_port");
    return has_room = random_below(4) != 0;
}

static void store(uint32_t offset, uint32_t value, uint32_t width)
{
    require(offset == 4 * PORT && has_room && control == 1 && enabled >> PORT == 1, "enabled_and_has_room");
    has_room = false;
    widths_seen |= width;
    emit((uint8_t)(PORT << 3 | (width == 4 ? 3 : width)));
    for (uint32_t i = 0; i < width; i++) {
        emit((uint8_t)(value >> 8 * i));
    }
}

/* r4 to r7, then what the core has stacked. */
struct registers {
    uint32_t high[4], low[4], r12, lr;
    const uint16_t *pc;
};

/* Unoptimised code has only the plain loads and stores of the low registers. */
__attribute__((used)) static void serve(struct registers *saved)
{
    uint32_t code = *saved->pc++, number = code & 7, offset = FAULT_ADDRESS - TW_ITM_ADDRESS;
    uint32_t *value = number < 4 ? &saved->low[number] : &saved->high[number - 4];
    uint32_t kind = code >> 11;
    if (kind == 0x0d) {
        *value = load(offset);
    } else {
        require(kind == 0x0c || kind == 0x0e || kind == 0x10, "a_known_instruction");
        store(offset, *value, kind == 0x0c ? 4 : kind == 0x0e ? 1 : 2);
    }
}

__attribute__((naked)) static void on_fault(void)
{
    __asm__("push {r4-r7}\nmov r0, sp\npush {r0, lr}\nbl serve\npop {r0, lr}\npop {r4-r7}\nbx lr");
}

static void set_up(struct tw_setup *setup)
{
    static struct tw_itm itm = {.port = PORT};
    static void (*vectors[32])(void) __attribute__((aligned(256))) = {[HARD_FAULT] = on_fault};
    VECTOR_TABLE = (uint32_t)vectors;
    setup->write = tw_itm_write;
    setup->context = &itm;
}

/* The debugger comes late, and the console and the DWT share the wire. */
static void step(void)
{
    steps++;
    control = steps > 5 && steps != 8;
    enabled = steps > 7 ? 1u << PORT | 1 : 1;
    for (const char *packets = "\x01x\x17\x34\x12\x01\x08\xc0\x85\x01"; steps % 16 == 0 && *packets != 0;
         packets++) {
        emit((uint8_t)*packets);
    }
}

static void finish(void)
{
    board_print("widths_seen", widths_seen);
}

const struct transport itm_model[] = {{"itm", set_up, step, finish}, {NULL, NULL, NULL, NULL}};
