/* The names of threads. They are kept by id, so namesakes stay apart. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TW_TEF_MAX_THREADS 65536 /* further ones have no name, and their inferences no number */

struct tw_tef_threads;

struct tw_tef_threads *tw__tef_threads_new(void);
void tw__tef_threads_free(struct tw_tef_threads *threads);

/* Without `replace`, a name that the thread has is kept. */
void tw__tef_threads_name(struct tw_tef_threads *threads, int64_t tid, const char *name, size_t size,
                          bool replace);

/* Name the threads that only `other` has a name for. */
void tw__tef_threads_adopt(struct tw_tef_threads *threads, const struct tw_tef_threads *other);

/* As tw_zephelin_thread_names. */
size_t tw__tef_threads_write(struct tw_tef_threads *threads, bool only_new, GString *out);
