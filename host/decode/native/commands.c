#include "decode/native/commands.h"

#include "decode/native/frame.h"
#include "decode/timeline.h"

enum {
    REPEAT_TICKS = 2,

    /* A UART that is polled, and has no FIFO, keeps only one byte of a burst. So after this many ticks
     * without an answer, the command goes a byte per tick. */
    BURST_TICKS = 6,

    MAX_TOKEN = 126, /* one byte; 0 is that of a target which has had no command */
};

struct command {
    uint32_t numbers[2 + TW_WIRE_MAX_COMMAND_WORDS];
    size_t count;
};

static void send_first(struct tw_native_commands *commands)
{
    struct command *command = g_queue_peek_head(&commands->waiting);
    command->numbers[1] = commands->token;
    uint8_t bytes[TW_NATIVE_FRAME_SIZE(G_N_ELEMENTS(command->numbers))];
    size_t size = tw_native_frame_write(bytes, command->numbers, command->count);
    if (commands->ticks >= BURST_TICKS) {
        commands->peer->send(commands->peer, bytes + (commands->ticks - BURST_TICKS) % size, 1);
    } else if (commands->ticks % REPEAT_TICKS == 0) {
        commands->peer->send(commands->peer, bytes, size);
    }
}

static void begin_first(struct tw_native_commands *commands)
{
    commands->token = commands->token % MAX_TOKEN + 1;
    commands->ticks = 0;
    commands->sent_ns = tw_timeline_now();
    send_first(commands);
}

void tw_native_commands_add(struct tw_native_commands *commands, enum tw_wire_command command,
                            const uint32_t *words, size_t count)
{
    struct command *added = g_new0(struct command, 1);
    added->numbers[0] = command;
    for (added->count = 2; added->count < 2 + MIN(count, TW_WIRE_MAX_COMMAND_WORDS); added->count++) {
        added->numbers[added->count] = *words++;
    }
    g_queue_push_tail(&commands->waiting, added);
    if (commands->waiting.length == 1) {
        begin_first(commands);
    }
}

void tw_native_commands_tick(struct tw_native_commands *commands)
{
    if (commands->waiting.length > 0) {
        commands->ticks++;
        send_first(commands);
    }
}

bool tw_native_commands_are_pending(const struct tw_native_commands *commands)
{
    const GList *last = commands->waiting.tail; /* a bare question is asked only when none waits */
    return last != NULL && ((const struct command *)last->data)->numbers[0] != TW_COMMAND_STATUS;
}

int64_t tw_native_commands_answer(struct tw_native_commands *commands, uint32_t token)
{
    int64_t sent_ns = 0;
    if (commands->waiting.length == 0) {
        commands->token = token;
    } else if (token == commands->token) {
        sent_ns = commands->sent_ns;
        commands->has_answers = true;
        g_free(g_queue_pop_head(&commands->waiting));
        if (commands->waiting.length > 0) {
            begin_first(commands);
        }
    }
    return sent_ns;
}

void tw_native_commands_reset(struct tw_native_commands *commands, uint32_t token)
{
    g_queue_clear_full(&commands->waiting, g_free);
    *commands = (struct tw_native_commands){.peer = commands->peer, .token = token};
}
