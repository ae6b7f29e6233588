#include "decode/ctf/marks.h"

#include <string.h>

static enum tw_ctf_mark match(const struct tw_ctf_input *input, uint64_t offset, const char *text,
                              enum tw_ctf_mark mark)
{
    size_t size = strlen(text);
    size_t present = offset < input->end ? MIN(size, input->end - offset) : 0;
    if (present == 0 || memcmp(tw__ctf_bytes_at(input, offset), text, present) != 0) {
        return TW_MARK_NONE;
    }
    return present == size ? mark : input->ended ? TW_MARK_NONE : TW_MARK_UNDECIDED;
}

enum tw_ctf_mark tw__ctf_mark_at(const struct tw_ctf_workspace *space, uint64_t offset)
{
    enum tw_ctf_mark mark = match(space->input, offset, TW_CTF_START_TAG, TW_MARK_TAG);
    if (mark == TW_MARK_NONE && space->metadata->has_dumps) {
        mark = match(space->input, offset, TW_CTF_DUMP_BEGIN, TW_MARK_DUMP_BEGIN);
        mark = mark != TW_MARK_NONE ? mark : match(space->input, offset, TW_CTF_DUMP_END, TW_MARK_DUMP_END);
    }
    return mark;
}

uint64_t tw__ctf_find_tag(const struct tw_ctf_input *input, uint64_t from, uint64_t to)
{
    to = MIN(to, input->end);
    while (from < to) {
        /* The tag's second letter is rare in events, where its first is common. */
        const uint8_t *bytes = tw__ctf_bytes_at(input, from);
        const uint8_t *letter = memchr(bytes + 1, TW_CTF_START_TAG[1], to - from - 1);
        from = letter != NULL ? from + (uint64_t)(letter - bytes) - 1 : to - 1;
        if (*tw__ctf_bytes_at(input, from) == TW_CTF_START_TAG[0] &&
            match(input, from, TW_CTF_START_TAG, TW_MARK_TAG) != TW_MARK_NONE) {
            return from;
        }
        from++;
    }
    return UINT64_MAX;
}

bool tw__ctf_quotes_tag(const struct tw_ctf_record *record)
{
    return record->values != NULL &&
           memmem(record->values, record->values_size, TW_CTF_START_TAG, TW_CTF_TAG_SIZE) != NULL;
}

bool tw__ctf_is_console(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isprint(bytes[i]) && !g_ascii_isspace(bytes[i]) && bytes[i] != '\033') {
            return false;
        }
    }
    return true;
}
