/* What the parts of the Linux recorder share.
 *
 * Threads write records into blocks of a fixed pool (writer.c, pool.c). One thread of the recorder's own
 * (service.c) packs them (drain.c, packer.c) for a host (server.c) or a file. In a black box the pool is a
 * mapped file, and nothing is packed. */
#pragma once

#include <poll.h>
#include <signal.h>
#pragma GCC visibility push(default)
#include <tracewire/linux.h>
#pragma GCC visibility pop
#include <tracewire/internal/linux/format.h>

#define TW__LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define TW__STORE(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define TW__ADD(at, value) __atomic_add_fetch(at, value, __ATOMIC_ACQ_REL)
#define TW__SWAP_IF(at, expected, value) \
    __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

#define TW__COUNT(array) (sizeof(array) / sizeof *(array))
#define TW__MS UINT64_C(1000000)

/* ---- service.c ---- */

extern struct tw_lx_hello tw__hello;

/* ---- options.c ---- */

struct tw__options {
    char name[64], address[64], token[128];
    char file[4096], black_box[4096];
    uint32_t first_port, last_port;
    uint32_t level, sample_hz, buffer_mb, wait_s, exit_wait_s;
    bool follows_forks;
};

extern struct tw__options tw__options; /* constant while the service runs */

/* Each of these says on stderr what is wrong with a value. */
bool tw__options_read(void);
bool tw__options_ask_for_start(void);
bool tw__options_set(const char *name, const char *value);

/* Write a line to stderr, and return false. */
bool tw__complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- clock.c ---- */

uint64_t tw__now_ns(void);
struct tw_lx_clock tw__clock_now(void);

/* The counter's rate is measured from the first call of this to each call of the next, which waits if that
 * is less than 10 ms. */
void tw__clock_begin(void);
uint64_t tw__clock_rate(void);
struct tw_lx_moment tw__clock_moment(uint64_t ticks_per_second);
bool tw__clock_is_trusted(void);

/* ---- definitions.c ---- */

/* The lock of everything rare. Signals are blocked while it is held, so a handler may take it. */
void tw__lock(sigset_t *saved);
void tw__unlock(const sigset_t *saved);

/* These return 0 if there is no room. */
uint32_t tw__site_id(const char *name, const char *file, const char *arguments, uint32_t line,
                     unsigned level);
uint32_t tw__define(struct tw_lx_definition definition, const char *first, const char *second);

/* All definitions so far. What is there never changes. */
const uint8_t *tw__definitions(size_t *size);
bool tw__definitions_are_full(void);

/* Keep a copy of them in a black box, or with NULL no longer. The caller holds the lock. */
void tw__definitions_mirror(struct tw_lx_box *box);

/* ---- pool.c ---- */

/* What the pool knows of a block, outside it. */
struct tw__slot {
    struct tw_lx_block *block;
    uint32_t next;    /* in the list that it is on: an index from 1, or 0 */
    uint32_t is_held; /* a thread may still write to it */
    uint32_t read;    /* bytes that the drain has taken */
    uint64_t closed;
};

/* The pool is made once and stays, as a thread may write to its block at any later time. */
bool tw__pool_create(uint32_t block_count, int box_fd);
bool tw__pool_exists(void);
struct tw_lx_box *tw__pool_box(void);
void tw__pool_forget(void); /* in the child of a fork */

/* For writers: take an empty block, fill in its head, open it, and close it when no more goes in. */
struct tw__slot *tw__pool_take(void);
void tw__pool_open(struct tw__slot *slot);
void tw__pool_close(struct tw__slot *slot);

/* For the drain: the blocks that were opened since the last call, oldest first, as a list. */
uint32_t tw__pool_opened(void);
struct tw__slot *tw__pool_slot(uint32_t index);
void tw__pool_give_back(struct tw__slot *slot);

/* Readable when the service should look: many blocks have filled, or it is to stop. */
int tw__pool_bell(void);
void tw__pool_ring(void);

/* ---- writer.c ---- */

/* A thread's row of blocks. When the thread has gone, another takes the lane, and its count goes on. */
struct tw__lane {
    uint32_t tid; /* 0 if it is free */
    struct tw__slot *slot;
    uint64_t dropped, dropped_since;
};

/* Lane 0 has no thread: it counts the drops of those that found none. */
extern struct tw__lane tw__lanes[TW_LX_MAX_LANES];
uint32_t tw__lane_count(void);
void tw__lanes_reap(void);
void tw__lanes_forget(void); /* in the child of a fork */

/* False if the record was dropped. */
bool tw__write(uint32_t word, const struct tw__value *values, size_t count);
void tw__drop(void);

/* The calling thread is the recorder's own: its allocations and its drops do not count. */
void tw__become_service(void);
bool tw__is_service(void);

void tw__notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- outbox.c ---- */

void tw__outbox_open(int fd, bool is_socket);

/* The payload of the next packet, with room for the largest; NULL while the reader is too far behind. One
 * such answer leaves room for any two packets. */
uint8_t *tw__outbox_room(void);
void tw__outbox_add(enum tw_lx_type type, size_t size);
void tw__outbox_put(enum tw_lx_type type, const void *payload, size_t size);

/* Send what can go without waiting for a socket. False once the other end is gone; errno says why. */
bool tw__outbox_send(void);
bool tw__outbox_is_blocked(void); /* some of it could not go then */

/* ---- packer.c ---- */

void tw__packer_reset(void);
uint64_t tw__packer_events(void);

/* Pack the block's new records. Each of these adds one packet to the outbox at most. */
void tw__packer_take(struct tw__slot *slot);
void tw__packer_flush(void);

/* ---- drain.c ---- */

/* Forget what has been recorded and sent. */
void tw__drain_reset(void);
void tw__drain_forget(void); /* in the child of a fork */

/* A pass sends all that was recorded before `moment`. It goes on for as long as the outbox has room, and is
 * true once it is over. */
void tw__drain_begin(struct tw_lx_moment moment, bool is_last);
bool tw__drain_go_on(void);

void tw__drain_mark(enum tw_lx_type type, struct tw_lx_moment moment);

/* ---- filter.c ---- */

void tw__filter_open(bool is_recording);

/* Decide the bits of `mask`, whatever the program has chosen for them. */
void tw__filter_override(uint32_t mask, uint32_t filter);

/* ---- recording.c: one stretch of recording, for a host, a file or the black box ---- */

#define TW__TO_BLACK_BOX (-1)

/* Events are let in from the first of these to the second. The rest is for the service alone. */
void tw__recording_begin(int fd, bool is_socket, uint32_t sample_hz);
void tw__recording_shut(void);

enum tw__progress {
    TW__GOING,
    TW__FINISHED, /* it was shut, and all has been sent */
    TW__BROKEN,
};

/* Call this again after the pause at the latest, and when the bell rings or the socket takes more. */
enum tw__progress tw__recording_work(bool has_rung);
int tw__recording_pause_ms(void);
void tw__recording_end(void);

/* ---- server.c ---- */

#define TW__SERVER_FDS 8

bool tw__server_open(void); /* it fills in tw__hello.port */
void tw__server_close(void);

/* Whether a host has come since the opening that wants no events for now. Any thread may ask. */
bool tw__server_is_declined(void);

/* Say what to wait for, and return for how long. The next call takes the outcome. */
int tw__server_prepare(struct pollfd fds[TW__SERVER_FDS]);
void tw__server_work(const struct pollfd fds[TW__SERVER_FDS], bool has_rung);

/* Take no more hosts, and finish with the one that there is. Call it until it is true. */
bool tw__server_take_leave(void);
void tw__server_forget(void); /* in the child of a fork */

/* ---- files.c ---- */

/* A new file for a trace or a black box, which replaces no other process's; or -1. */
int tw__file_create(const char *pattern);

/* Move a descriptor, if it is one, to a high number. A daemon may close them all, and the files that it opens
 * next must not get the numbers that the recorder writes to. */
int tw__file_lift(int fd);

/* Read a small file of /proc or /sys, without its last line end. */
bool tw__file_read(const char *path, char *text, size_t size);

/* ---- threads.c ---- */

/* Look at the process's threads: record the names that are new, and sample those threads that are. */
void tw__threads_begin(uint32_t sample_hz, uint64_t ticks_per_second);
void tw__threads_scan(void);
void tw__threads_read_samples(bool is_last);
bool tw__threads_are_sampled(void);
void tw__threads_end(void);
void tw__threads_forget(void); /* in the child of a fork */

/* ---- stacks/frames.c ---- */

/* The id of a code address, or 0 if there are too many. Callable from any thread. */
uint32_t tw__frame_id(uintptr_t address);

/* For the service: define the frames that are new. */
void tw__frames_define(void);

/* ---- stacks/modules.c ---- */

/* Held while the service is in the dynamic loader, whose own lock a fork would leave taken in the child. */
extern pthread_mutex_t tw__loader_lock;

/* The content of a note of something that is loaded, or NULL. */
struct dl_phdr_info;
const void *tw__note(const struct dl_phdr_info *info, const char *owner, uint32_t type, size_t *size);

/* ---- heap.c ---- */

/* Have the preloaded library, if there is one, report to this copy of the recorder, or no longer. */
void tw__heap_connect(bool is_connected);

/* Whether the allocator is preloaded, and the program has another copy of the recorder, which is to start. */
bool tw__heap_gives_way(void);
