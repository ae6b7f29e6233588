/* Writes records for the calling thread, whenever the macros' own few instructions cannot.
 *
 * A thread shuts its gate for the length of a record. A signal handler that finds it shut has interrupted
 * that record, and writes to a second lane instead. Nothing here is told when a thread ends: the service
 * finds out by itself, so there is no destructor to miss, or to outlive a dlclose. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

#define MAX_TEXT 2000     /* of one argument */
#define MAX_ALL_TEXT 6000 /* of one record */
#define MAX_NUMBER_SIZE 11
#define CUT_MARK "\xe2\x80\xa6"

struct writer {
    struct tw__cursor *cursor;
    struct own_lane *own;
    uint16_t flags;
};

struct own_lane {
    struct tw__lane *lane;
    uint32_t sequence;
    bool is_dropping;
};

TW__TLS struct tw__cursor tw__cursor = {0, TW__OPEN};

static TW__TLS struct {
    struct tw__cursor signal_cursor;
    struct own_lane usual, in_signal;
    uint32_t serial;
    bool is_service;
    char name[sizeof((struct tw_lx_block *)0)->name];
} self = {.signal_cursor = {0, TW__OPEN}};

struct tw__lane tw__lanes[TW_LX_MAX_LANES];
static uint32_t lane_count = 1;
static uint32_t last_serial;

/* ---- Lanes ---- */

uint32_t tw__lane_count(void)
{
    return TW__LOAD(&lane_count);
}

static struct tw__lane *take_lane(void)
{
    uint32_t tid = (uint32_t)syscall(SYS_gettid);
    for (uint32_t i = 1; i < TW_LX_MAX_LANES; i++) {
        if (TW__LOAD(&tw__lanes[i].tid) == 0 && TW__SWAP_IF(&tw__lanes[i].tid, &(uint32_t){0}, tid)) {
            uint32_t count = tw__lane_count();
            while (count <= i && !TW__SWAP_IF(&lane_count, &count, i + 1)) {
            }
            return &tw__lanes[i];
        }
    }
    return NULL;
}

static void close_block(struct tw__lane *lane)
{
    struct tw__slot *slot = TW__LOAD(&lane->slot);
    if (slot != NULL) {
        TW__STORE(&lane->slot, NULL);
        tw__pool_close(slot);
    }
}

void tw__lanes_reap(void)
{
    pid_t pid = getpid();
    for (uint32_t i = 1; i < tw__lane_count(); i++) {
        uint32_t tid = TW__LOAD(&tw__lanes[i].tid);
        if (tid != 0 && syscall(SYS_tgkill, pid, tid, 0) != 0 && errno == ESRCH) {
            close_block(&tw__lanes[i]);
            TW__STORE(&tw__lanes[i].tid, 0);
        }
    }
}

void tw__lanes_forget(void)
{
    memset(tw__lanes, 0, lane_count * sizeof *tw__lanes);
    lane_count = 1;
    tw__cursor = self.signal_cursor = (struct tw__cursor){0, TW__OPEN};
    self.usual = self.in_signal = (struct own_lane){0};
}

/* ---- Blocks ---- */

static void count_drop(struct tw__lane *lane, bool is_first)
{
    if (is_first) {
        TW__STORE(&lane->dropped_since, tw__ticks());
    }
    if (!self.is_service) {
        TW__ADD(&lane->dropped, 1);
    }
}

static void leave_block(const struct writer *writer)
{
    writer->cursor->head = 0;
    if (writer->own->lane != NULL) {
        close_block(writer->own->lane);
    }
}

/* Nothing more goes into the block, so the count in the head of the next says just where events are missing.
 */
static void drop(const struct writer *writer)
{
    struct own_lane *own = writer->own;
    leave_block(writer);
    count_drop(own->lane != NULL ? own->lane : &tw__lanes[0], !own->is_dropping);
    own->is_dropping = true;
}

static bool find_lane(struct own_lane *own)
{
    if (own->lane == NULL && tw__pool_exists()) {
        self.serial = self.serial != 0 ? self.serial : TW__ADD(&last_serial, 1);
        own->lane = take_lane();
    }
    return own->lane != NULL;
}

static bool open_block(const struct writer *writer)
{
    struct own_lane *own = writer->own;
    leave_block(writer);
    struct tw__slot *slot = find_lane(own) ? tw__pool_take() : NULL;
    if (slot == NULL) {
        return false;
    }
    struct tw_lx_block *block = slot->block;
    block->opened = tw__ordered_ticks();
    block->dropped = TW__LOAD(&own->lane->dropped);
    block->dropped_since = TW__LOAD(&own->lane->dropped_since);
    block->sequence = own->sequence++;
    block->thread = (struct tw_lx_thread){TW__LOAD(&own->lane->tid), self.serial,
                                          (uint16_t)(own->lane - tw__lanes), writer->flags};
    if (self.name[0] != '\0') {
        block->thread.flags |= TW_LX_OWN_NAME;
        memcpy(block->name, self.name, sizeof block->name);
    } else if (block->sequence == 0 || tw__pool_box() != NULL) {
        prctl(PR_GET_NAME, block->name);
    }
    own->is_dropping = false;
    TW__STORE(&own->lane->slot, slot);
    tw__pool_open(slot);
    writer->cursor->head = (uintptr_t)(block + 1);
    return true;
}

/* ---- Records ---- */

/* False in a handler that has interrupted another's record, which had interrupted the thread's. */
static bool enter(struct writer *writer)
{
    *writer = tw__cursor.gate != 0 ? (struct writer){&tw__cursor, &self.usual, 0}
                                   : (struct writer){&self.signal_cursor, &self.in_signal, TW_LX_IN_SIGNAL};
    if (writer->cursor->gate == 0) {
        count_drop(&tw__lanes[0], true);
        return false;
    }
    writer->cursor->gate = 0;
    TW__FENCE();
    return true;
}

static void leave(const struct writer *writer)
{
    TW__FENCE();
    writer->cursor->gate = TW__OPEN;
}

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *out++ = (uint8_t)(value | 0x80);
    }
    *out++ = (uint8_t)value;
    return out;
}

/* Enough for the text that a string may keep, and its mark, if that is at most `left`. */
static size_t measure_text(const struct tw__value *value, size_t *left, bool *is_cut)
{
    size_t most = *left < MAX_TEXT ? *left : MAX_TEXT;
    size_t length = value->size == TW__TO_NUL ? strnlen(value->text, most + 1) : value->size;
    *is_cut = length > most;
    length = *is_cut ? most : length;
    *left -= length;
    return length;
}

static bool is_text(const struct tw__value *value)
{
    return value->type == TW_LX_STRING && value->text != NULL;
}

static uint8_t *put_text(uint8_t *out, const struct tw__value *value, size_t *left)
{
    bool is_cut;
    size_t length = measure_text(value, left, &is_cut);
    for (int i = 0; is_cut && i < 3 && length > 0 && (value->text[length] & 0xc0) == 0x80; i++) {
        length--;
    }
    size_t mark = is_cut ? sizeof CUT_MARK - 1 : 0;
    out = put_varint(out, length + mark);
    return mempcpy(mempcpy(out, value->text, length), CUT_MARK, mark);
}

/* `left` is the text that there is room for: another thread may have lengthened a string meanwhile. */
static uint8_t *put_values(uint8_t *out, const struct tw__value *values, size_t count, size_t left)
{
    for (const struct tw__value *value = values; value < values + count; value++) {
        *out++ = value->type != TW_LX_STRING || is_text(value) ? (uint8_t)value->type : TW_LX_NULL;
        if (is_text(value)) {
            out = put_text(out, value, &left);
        } else if (value->type == TW_LX_FLOAT || value->type == TW_LX_DOUBLE) {
            out = mempcpy(out, &value->bits, value->type == TW_LX_FLOAT ? 4 : 8);
        } else if (value->type == TW_LX_INT) {
            out = put_varint(out, value->bits << 1 ^ (0 - (value->bits >> 63)));
        } else if (value->type != TW_LX_STRING) {
            out = put_varint(out, value->bits);
        }
    }
    return out;
}

bool tw__write(uint32_t word, const struct tw__value *values, size_t count)
{
    size_t left = MAX_ALL_TEXT;
    for (size_t i = 0; i < count; i++) {
        if (is_text(&values[i])) {
            measure_text(&values[i], &left, &(bool){0});
        }
    }
    size_t text_size = MAX_ALL_TEXT - left;
    size_t most = sizeof(struct tw_lx_record) + count * MAX_NUMBER_SIZE + text_size;

    struct writer writer;
    if (!enter(&writer)) {
        return false;
    }
    bool has_room = (-writer.cursor->head & TW__OPEN) >= most || open_block(&writer);
    if (has_room) {
        struct tw_lx_record *record = (struct tw_lx_record *)writer.cursor->head;
        uint8_t *args = (uint8_t *)(record + 1);
        record->time = count > 0 ? tw__ordered_ticks() : tw__ticks();
        record->size = (uint32_t)(put_values(args, values, count, text_size) - args);
        writer.cursor->head += (sizeof *record * 2 - 1 + record->size) & ~(sizeof *record - 1);
        TW__STORE(&record->word, word | (count > 0 ? TW_LX_HAS_ARGS : 0));
    } else {
        drop(&writer);
    }
    leave(&writer);
    return has_room;
}

void tw__drop(void)
{
    struct writer writer;
    if (enter(&writer)) {
        find_lane(writer.own);
        drop(&writer);
        leave(&writer);
    }
}

void tw__write_slowly(uint32_t word, uint32_t gate)
{
    tw__cursor.gate = gate;
    tw__write(word, NULL, 0);
}

/* ---- The thread itself ---- */

void tw_thread_name(uint32_t thread, const char *name)
{
    struct writer writer;
    name = name != NULL ? name : "";
    if (thread != 0 && thread != (uint32_t)syscall(SYS_gettid)) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%u/comm", thread);
        int fd = name[0] != '\0' && tw__pool_exists() ? open(path, O_WRONLY | O_CLOEXEC) : -1;
        if (fd >= 0) {
            dprintf(fd, "%s", name);
            close(fd);
        }
    } else if (name[0] != '\0' && strncmp(name, self.name, sizeof self.name - 1) != 0 && enter(&writer)) {
        strncpy(self.name, name, sizeof self.name - 1);
        leave_block(&writer);
        leave(&writer);
    }
}

void tw__become_service(void)
{
    self.is_service = true;
}

bool tw__is_service(void)
{
    return self.is_service;
}

void tw__notice(const char *format, ...)
{
    char text[400];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    const struct tw__value value = tw__value_STRING(text);
    tw__write(TW_LX_WORD(0, TW_LX_NOTICE), &value, 1);
}
