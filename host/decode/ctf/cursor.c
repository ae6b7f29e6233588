#include "decode/ctf/cursor.h"

#include <string.h>

#define PACKET_MAGIC 0xc1fc1fc1
#define NO_ID UINT64_MAX

static inline enum tw_ctf_result run(const struct tw_ctf_workspace *space, struct tw_ctf_machine *machine,
                                     uint32_t program)
{
    switch (program != 0 ? tw__ctf_run(machine, space->metadata->ops + program) : TW_RAN) {
    case TW_RAN:
        return TW_READ_EVENT;
    case TW_RAN_SHORT:
        return TW_READ_SHORT;
    case TW_RAN_BAD_TAG:
        return TW_READ_BAD_TAG;
    case TW_RAN_TOO_LONG:
        return TW_READ_TOO_LONG;
    default:
        return TW_READ_TOO_BIG;
    }
}

static const struct tw_ctf_stream_class *find_stream(const struct tw_ctf_metadata *metadata, uint64_t id)
{
    for (uint32_t i = 0; i < metadata->stream_count; i++) {
        if (metadata->streams[i].id == id || metadata->roles.bits[TW_REG_STREAM_ID] == 0) {
            return &metadata->streams[i];
        }
    }
    return NULL;
}

static enum tw_ctf_result open_packet(const struct tw_ctf_workspace *space, struct tw_ctf_machine *machine,
                                      struct tw_ctf_cursor *cursor, struct tw_ctf_record *record)
{
    const struct tw_ctf_metadata *metadata = space->metadata;
    const uint64_t *registers = space->registers;
    cursor->content = cursor->size = UINT64_MAX;
    enum tw_ctf_result result = run(space, machine, metadata->packet_header);
    if (result != TW_READ_EVENT) {
        return result == TW_READ_SHORT ? result : TW_READ_BAD_SIZE;
    }
    if (metadata->roles.bits[TW_REG_MAGIC] == 32 && (uint32_t)registers[TW_REG_MAGIC] != PACKET_MAGIC) {
        return TW_READ_BAD_MAGIC;
    }
    const struct tw_ctf_stream_class *stream = find_stream(metadata, registers[TW_REG_STREAM_ID]);
    if (stream == NULL) {
        record->id = registers[TW_REG_STREAM_ID];
        return TW_READ_BAD_STREAM;
    }
    result = run(space, machine, stream->packet_context);
    if (result != TW_READ_EVENT) {
        return result == TW_READ_SHORT ? result : TW_READ_BAD_SIZE;
    }

    const uint8_t *has = stream->roles.bits;
    if (has[TW_REG_PACKET_SIZE] || has[TW_REG_CONTENT_SIZE]) {
        uint64_t content = registers[has[TW_REG_CONTENT_SIZE] ? TW_REG_CONTENT_SIZE : TW_REG_PACKET_SIZE];
        uint64_t size = has[TW_REG_PACKET_SIZE] ? registers[TW_REG_PACKET_SIZE] : (content + 7) / 8 * 8;
        if (size % 8 != 0 || size / 8 > TW_CTF_MAX_PACKET || content > size || content < machine->at) {
            return TW_READ_BAD_SIZE;
        }
        cursor->content = content;
        cursor->size = size;
        record->packet_end = cursor->origin + size / 8;
    }
    if (has[TW_REG_BEGIN]) {
        cursor->ticks = tw__ctf_extend(cursor->ticks, registers[TW_REG_BEGIN], has[TW_REG_BEGIN]);
    }
    cursor->stream = stream;
    if ((has[TW_REG_COMPRESSION] && registers[TW_REG_COMPRESSION] != 0) ||
        (has[TW_REG_ENCRYPTION] && registers[TW_REG_ENCRYPTION] != 0)) {
        return TW_READ_ENCODED;
    }
    return machine->at == cursor->content || (machine->at > 0 && record->packet_end == 0) ? TW_READ_EMPTY
                                                                                          : TW_READ_EVENT;
}

static inline void take_time(uint64_t *registers, struct tw_ctf_cursor *cursor, struct tw_ctf_record *record)
{
    record->time_bits = (uint8_t)registers[TW_REG_TIME_BITS];
    cursor->ticks = tw__ctf_extend(cursor->ticks, registers[TW_REG_TIME], record->time_bits);
}

static inline const struct tw_ctf_kind *find_kind(const struct tw_ctf_stream_class *stream, uint64_t id,
                                                  unsigned choice, struct tw_ctf_record *record)
{
    const struct tw_ctf_kind *kind = id < stream->small_id_count
                                         ? stream->by_small_id[id]
                                         : g_hash_table_lookup(stream->by_id, &record->id);
    const struct tw_ctf_kind *chosen = kind;
    for (; kind != NULL; kind = kind->rival) {
        chosen = record->choices++ == choice ? kind : chosen;
    }
    return chosen;
}

static inline enum tw_ctf_result read_event(const struct tw_ctf_workspace *space,
                                            struct tw_ctf_machine *machine, struct tw_ctf_cursor *cursor,
                                            unsigned choice, struct tw_ctf_record *record)
{
    const struct tw_ctf_stream_class *stream = cursor->stream;
    uint64_t *registers = space->registers;
    uint64_t start = machine->at;
    registers[TW_REG_EVENT_ID] = stream->sole_id;
    registers[TW_REG_EXTENDED_ID] = NO_ID;
    registers[TW_REG_TIME_BITS] = 0;
    enum tw_ctf_result result = run(space, machine, stream->event_header);
    if (result != TW_READ_EVENT) {
        return result;
    }
    take_time(registers, cursor, record);
    record->id = registers[registers[TW_REG_EXTENDED_ID] != NO_ID ? TW_REG_EXTENDED_ID : TW_REG_EVENT_ID];
    const struct tw_ctf_kind *kind = record->kind = find_kind(stream, record->id, choice, record);
    if (kind == NULL) {
        return TW_READ_UNKNOWN_ID;
    }

    machine->out = space->out;
    if ((stream->event_context | kind->context) != 0) {
        result = run(space, machine, stream->event_context);
        result = result == TW_READ_EVENT ? run(space, machine, kind->context) : result;
    }
    uint8_t *payload = machine->out;
    result = result == TW_READ_EVENT ? run(space, machine, kind->payload) : result;
    if (result != TW_READ_EVENT) {
        return result;
    }
    if (payload != space->out) { /* the contexts come first in the bytes, but last among the values */
        machine->out = mempcpy(machine->out, space->out, (size_t)(payload - space->out));
    }
    if (record->time_bits == 0) {
        take_time(registers, cursor, record);
    }
    record->values = payload;
    record->values_size = (uint32_t)(machine->out - payload);
    return machine->at > start ? TW_READ_EVENT : TW_READ_OVERRUN;
}

enum tw_ctf_result tw__ctf_read(const struct tw_ctf_workspace *space, struct tw_ctf_cursor *cursor,
                                unsigned choice, struct tw_ctf_record *record)
{
    const struct tw_ctf_input *input = space->input;
    struct tw_ctf_machine machine = {
        .bytes = input->bytes,
        .bias = cursor->origin - input->base,
        .at = cursor->at,
        .limit = input->end > cursor->origin ? (input->end - cursor->origin) * 8 : 0,
        .registers = space->registers,
        .out = space->out,
        .steps = TW_CTF_FREE_STEPS + *space->steps,
        .out_limit = space->out + TW_CTF_MAX_VALUES,
    };
    *record = (struct tw_ctf_record){0};
    enum tw_ctf_result result =
        cursor->stream == NULL ? open_packet(space, &machine, cursor, record) : TW_READ_EVENT;
    record->stream = cursor->stream;
    if (result == TW_READ_EVENT) {
        machine.limit = MIN(machine.limit, cursor->content);
        result = read_event(space, &machine, cursor, choice, record);
    }
    if (result != TW_READ_SHORT || input->ended ||
        machine.at > cursor->content) { /* or small pieces would pay */
        *space->steps = CLAMP(machine.steps, 0, *space->steps);
    }
    if (result == TW_READ_SHORT && machine.at > cursor->content) {
        result = TW_READ_OVERRUN;
        machine.at = cursor->content;
    }
    record->end = cursor->origin + (machine.at + 7) / 8;
    if (result == TW_READ_OVERRUN && record->end > input->end && !input->ended) {
        return TW_READ_SHORT; /* a start tag within the packet would explain it */
    }
    if (result <= TW_READ_EMPTY) {
        cursor->at = machine.at;
        /* Without a content size, what is left of the last byte is padding. */
        uint64_t left = cursor->content - cursor->at;
        if (left < 8 && (left == 0 || !record->stream->roles.bits[TW_REG_CONTENT_SIZE])) {
            tw__ctf_leave_packet(cursor);
        }
    }
    return result;
}
