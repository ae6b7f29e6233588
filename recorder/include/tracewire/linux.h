/* The recorder in a Linux process (docs/linux.md). The macros of tracewire.h and marks.h work as on a
 * microcontroller. This adds what a service needs, and plain functions for other languages.
 *
 * Nothing runs until TRACEWIRE=true or tw_service_start(), and nothing is collected until a host attaches.
 * Whatever records may be used from any thread or signal handler, and never allocates or waits for the host.
 * An event that does not fit is dropped and counted. Only a site's first use takes a lock, for a moment. */
#ifndef TRACEWIRE_LINUX_H
#define TRACEWIRE_LINUX_H

#include <errno.h>
#include <pthread.h>

#include "control.h"

/* What a thread has just done to a lock, or for a release is about to do. */
enum tw_lock_step {
    TW_LOCK_WAITS,
    TW_LOCK_ACQUIRED,
    TW_LOCK_RELEASES,
    TW_LOCK_GAVE_UP, /* a wait has timed out */
    TW_LOCK_WAITS_SHARED,
    TW_LOCK_ACQUIRED_SHARED,
    TW_LOCK_RELEASES_SHARED,
    TW_LOCK_GAVE_UP_SHARED
};

/* End one frame of the main set, "Frame". TW_FRAME_MARK(name) is for any other set. */
#define TW_FRAME() TW_FRAME_MARK("Frame")

#if TW_ENABLED

/* TW_ZONE with a name that is known only at run time. It is copied each time. */
#define TW_ZONE_NAMED(name) \
    TW__SCOPE(tw__leave_zone, TW__WANTED(TW__ANY_LEVEL), TW__RECORD(TW_LX_ZONE_NAMED, 0, "", "", name))

/* Add a text or a number to the thread's innermost zone that is being recorded. */
#define TW_ZONE_NOTE(value) TW__MARK(TW_LX_ZONE_NOTE, "", value)

/* A message whose text is made already. */
#define TW_MESSAGE(level, text) TW__WHEN(TW__WANTED(level), TW__RECORD(TW_LX_LOG, level, "", "%s", text))

/* One step of any kind of lock, which its address identifies. */
#define TW_LOCK(name, lock, step) TW__MARK(TW_LX_LOCK, name, (const volatile void *)(lock), (unsigned)(step))

#else

#define TW_ZONE_NAMED(name) TW__NOTHING("", name)
#define TW_ZONE_NOTE(value) TW__NOTHING("", value)
#define TW_MESSAGE(level, text) TW__NOTHING("", level, text)
#define TW_LOCK(name, lock, step) TW__NOTHING(name, lock, step)

#endif

/* pthread_mutex_lock() and pthread_mutex_unlock() with their results, recorded with any wait. */
#define TW_MUTEX_LOCK(name, mutex)                                                                 \
    __extension__({                                                                                \
        pthread_mutex_t *tw__mutex = (mutex);                                                      \
        int tw__result = pthread_mutex_trylock(tw__mutex);                                         \
        if (tw__result == EBUSY) {                                                                 \
            TW_LOCK(name, tw__mutex, TW_LOCK_WAITS);                                               \
            tw__result = pthread_mutex_lock(tw__mutex);                                            \
        }                                                                                          \
        TW_LOCK(name, tw__mutex,                                                                   \
                tw__result == 0 || tw__result == EOWNERDEAD ? TW_LOCK_ACQUIRED : TW_LOCK_GAVE_UP); \
        tw__result;                                                                                \
    })
#define TW_MUTEX_UNLOCK(name, mutex)                \
    __extension__({                                 \
        pthread_mutex_t *tw__mutex = (mutex);       \
        TW_LOCK(name, tw__mutex, TW_LOCK_RELEASES); \
        pthread_mutex_unlock(tw__mutex);            \
    })

#if TW_ENABLED

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The service. These are not for signal handlers. ---- */

/* Set an option for the next start, in place of the variable TRACEWIRE_<name>: ("TOKEN", "secret"). With
 * NULL the variable counts again. False, after a line on stderr, if there is no such option. */
bool tw_service_option(const char *name, const char *value);

/* Listen for a host, or record to the file or the black box that the options name. True if that is so now,
 * also from before. Otherwise a line on stderr says why, and the program runs on untraced. */
bool tw_service_start(void);

/* Send what is left, waiting for the host for EXIT_WAIT seconds at most, and stop. Exit does this too. */
void tw_service_stop(void);

/* The port on which the service listens, or 0. */
uint16_t tw_service_port(void);

/* Wait until events are being recorded. False if that takes longer. */
bool tw_service_wait(uint32_t milliseconds);

/* ---- Control, as in control.h. A host's own choice prevails while it is attached. ---- */

bool tw_is_recording(void);
void tw_set_level(uint32_t level);
void tw_enable_categories(uint32_t mask);
void tw_disable_categories(uint32_t mask);

/* ---- Plain functions. A text is `size` bytes, and is copied. ---- */

/* The handle for a place in the program, at any time; the same for the same arguments. `name` is that of its
 * zones, plot, frames, flow or lock. `level` is TW_TRACE to TW_ERROR, and thins whatever is recorded with
 * it. Keep the handle, as this takes a lock. There is room for 65,535; events of any more are dropped. */
uint32_t tw_site(const char *name, const char *file, uint32_t line, uint32_t level);

/* These say whether the zone is being recorded. Pass that to the next three, on the same thread. */
bool tw_zone_begin(uint32_t site);
bool tw_zone_begin_named(uint32_t site, const char *name, size_t size);
void tw_zone_text(bool zone, const char *text, size_t size);
void tw_zone_value(bool zone, uint64_t value);
void tw_zone_end(bool zone);

void tw_message(uint32_t site, const char *text, size_t size);
void tw_counter(uint32_t site, double value);
void tw_counter_int(uint32_t site, int64_t value);
void tw_frame_mark(uint32_t site);
void tw_flow_begin(uint32_t site, uint64_t id);
void tw_flow_step(uint32_t site, uint64_t id);
void tw_flow_end(uint32_t site, uint64_t id);
void tw_lock(uint32_t site, const void *lock, enum tw_lock_step step);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#else

#define tw_service_option(name, value) TW__RESULT(TW__NOTHING("", name, value); true)
#define tw_service_start() TW__RESULT(false)
#define tw_service_stop() ((void)0)
#define tw_service_port() TW__RESULT(0)
#define tw_service_wait(milliseconds) TW__RESULT(TW__NOTHING("", milliseconds); false)

#endif

#ifdef __cplusplus
extern "C++" {
namespace tracewire
{

/* A mutex whose waits and holds are recorded: tracewire::lockable<std::mutex> queue_lock{"queue"}. */
template <class Mutex> class lockable
{
  public:
#if TW_ENABLED
    explicit lockable(const char *name) : site(tw_site(name, "", 0, TW_ERROR))
    {
    }
#else
    explicit lockable(const char *)
    {
    }
#endif

    void lock()
    {
        if (!mutex.try_lock()) {
            record(TW_LOCK_WAITS);
            mutex.lock();
        }
        record(TW_LOCK_ACQUIRED);
    }
    bool try_lock()
    {
        return mutex.try_lock() && record(TW_LOCK_ACQUIRED);
    }
    void unlock()
    {
        record(TW_LOCK_RELEASES);
        mutex.unlock();
    }

    void lock_shared()
    {
        if (!mutex.try_lock_shared()) {
            record(TW_LOCK_WAITS_SHARED);
            mutex.lock_shared();
        }
        record(TW_LOCK_ACQUIRED_SHARED);
    }
    bool try_lock_shared()
    {
        return mutex.try_lock_shared() && record(TW_LOCK_ACQUIRED_SHARED);
    }
    void unlock_shared()
    {
        record(TW_LOCK_RELEASES_SHARED);
        mutex.unlock_shared();
    }

  private:
    Mutex mutex;
#if TW_ENABLED
    uint32_t site;
    bool record(tw_lock_step step) const
    {
        return tw_lock(site, this, step), true;
    }
#else
    static bool record(tw_lock_step)
    {
        return true;
    }
#endif
};

} // namespace tracewire
}
#endif

#endif
