/* Stands in front of whatever allocator the program has, by LD_PRELOAD, and reports to the recorder. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

#include "hook.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

EXPORTED tw__heap_hook *tw__heap_hook_1;

/* Looking a function up may allocate, and that allocation is then refused, which the loader can bear. */
static void *next(void **known, const char *name)
{
    static __thread __attribute__((tls_model("initial-exec"))) volatile bool is_looking;
    void *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (function == NULL && !is_looking) {
        is_looking = true;
        function = dlsym(RTLD_NEXT, name);
        is_looking = false;
        __atomic_store_n(known, function, __ATOMIC_RELAXED);
    }
    return function;
}

#define FIND_NEXT(name) \
    static void *known; \
    __typeof__(&(name)) real = (__typeof__(&(name)))next(&known, #name)

static void *tell(void *address, size_t size, void *caller)
{
    tw__heap_hook *hook = __atomic_load_n(&tw__heap_hook_1, __ATOMIC_ACQUIRE);
    if (hook != NULL) {
        hook(address, size, caller);
    }
    return address;
}

/* NULL is a failure, unless no bytes were asked for. */
static void *report(void *address, size_t size, void *caller)
{
    return address != NULL || size != 0 ? tell(address, size - (size == TW__FREED), caller) : NULL;
}

static void *report_free(void *address)
{
    return address != NULL ? tell(address, TW__FREED, NULL) : NULL;
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ALLOCATOR(name, bytes, parameters, arguments)                       \
    EXPORTED void *name parameters                                          \
    {                                                                       \
        FIND_NEXT(name);                                                    \
        return real != NULL ? report(real arguments, bytes, CALLER) : NULL; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved. */
/* clang-format off */
ALLOCATOR(malloc, size, (size_t size), (size))
ALLOCATOR(calloc, product(count, size), (size_t count, size_t size), (count, size))
ALLOCATOR(aligned_alloc, size, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(memalign, size, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(valloc, size, (size_t size), (size))
ALLOCATOR(pvalloc, size, (size_t size), (size))
/* clang-format on */

EXPORTED int posix_memalign(void **address, size_t alignment, size_t size)
{
    FIND_NEXT(posix_memalign);
    int error = real != NULL ? real(address, alignment, size) : ENOMEM;
    if (error == 0 || (error == ENOMEM && real != NULL)) {
        report(error == 0 ? *address : NULL, size, CALLER);
    }
    return error;
}

/* A block is reported freed first, as another thread may get its address the moment that it is. */
EXPORTED void free(void *address)
{
    FIND_NEXT(free);
    if (real != NULL) {
        real(report_free(address));
    }
}

EXPORTED void *realloc(void *address, size_t size)
{
    FIND_NEXT(realloc);
    if (real == NULL) {
        return NULL;
    }
    void *moved = real(report_free(address), size);
    if (moved == NULL && size != 0 && address != NULL) {
        report(address, malloc_usable_size(address), CALLER); /* it was not freed after all */
    }
    return report(moved, size, CALLER);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
