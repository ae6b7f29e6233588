/* The recorder's parser of commands, compiled for the host. It must obey what the host's own reader takes
 * for an intact frame, and nothing else. */
#include "decode/native/frame.h"
#include "fuzz.h"
#include "target/board.h"

void fuzz_commands(struct bytes input)
{
    uint8_t choice = take_byte(&input);
    g_autoptr(GByteArray) line = g_byte_array_append(g_byte_array_sized_new(1), input.at, (guint)input.size);
    if (choice != 0) {
        seal_frames(line);
    }
    board_receive((const uint8_t *)"", 1);
    for (size_t at = 0, size; at < line->len; at += size + 1) {
        const uint8_t *frame = line->data + at;
        size = strnlen((const char *)frame, line->len - at);
        CHECK(board_receive(frame, size) == 0);
        unsigned acts = board_receive((const uint8_t *)"", 1);
        CHECK(acts == 0 || (acts == 1 && tw_native_frame_intact(frame, size)));
        note_outcome(1 + acts);
    }

    /* Whatever came before, the next command is heard. */
    uint8_t start[TW_NATIVE_FRAME_SIZE(2)];
    CHECK(board_receive(start, tw_native_frame_write(start, (uint32_t[]){TW_COMMAND_START, 1}, 2)) == 1);
    CHECK(!board_watches_what_it_may_not());
}
