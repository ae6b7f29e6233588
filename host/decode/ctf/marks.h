/* The text that targets put among their events. */
#pragma once

#include "decode/ctf/cursor.h"
#include "decode/ctf/stream.h"

#define TW_CTF_TAG_SIZE (sizeof TW_CTF_START_TAG - 1)
#define TW_CTF_DUMP_MARK_SIZE (sizeof TW_CTF_DUMP_BEGIN - 1)

enum tw_ctf_mark {
    TW_MARK_NONE,
    TW_MARK_UNDECIDED, /* the bytes end within what may be one */
    TW_MARK_TAG,
    TW_MARK_DUMP_BEGIN,
    TW_MARK_DUMP_END,
};

enum tw_ctf_mark tw__ctf_mark_at(const struct tw_ctf_workspace *space, uint64_t offset);

/* The first start tag that begins in [from, to), even if the bytes at hand end within it; else UINT64_MAX. */
uint64_t tw__ctf_find_tag(const struct tw_ctf_input *input, uint64_t from, uint64_t to);

/* Whether a string among the record's values holds the start tag. */
bool tw__ctf_quotes_tag(const struct tw_ctf_record *record);

/* Whether a console could have printed these bytes. */
bool tw__ctf_is_console(const uint8_t *bytes, size_t size);
