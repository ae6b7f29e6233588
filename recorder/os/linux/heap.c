/* Records what the preloaded allocator reports, with the stack of each allocation. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unwind.h>

#include "internal.h"
#include "preload/hook.h"

__attribute__((section(".note.tracewire"), used, aligned(4))) static const struct {
    Elf64_Nhdr header;
    char owner[12];
} own_note = {{sizeof TW__NOTE_OWNER, 0, TW__NOTE_TYPE}, TW__NOTE_OWNER};

struct walk {
    uintptr_t caller; /* the frames inside it are the recorder's; 0 once it is reached */
    size_t count;
    struct tw__value values[2 + TW_LX_MAX_DEPTH];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
    if (address == 0 || (walk->caller != 0 && address != walk->caller)) {
        return _URC_NO_REASON;
    }
    walk->caller = 0;
    bool is_last = walk->count == TW__COUNT(walk->values) - 1;
    walk->values[walk->count++] = tw__value_UINT(is_last ? 0 : tw__frame_id(address - !is_interrupted));
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* The unwinder may allocate, and may be called by what it calls. */
static void on_heap(void *address, size_t size, void *caller)
{
    static TW__TLS volatile bool is_inside;
    if (!TW__PASSES(0) || is_inside || tw__is_service()) {
        return;
    }
    is_inside = true;
    int error = errno;
    struct walk walk;
    walk.values[0] = tw__value_POINTER(address);
    if (size == TW__FREED) {
        tw__write(TW_LX_WORD(0, TW_LX_FREE), walk.values, 1);
    } else {
        walk.values[1] = tw__value_UINT(size);
        walk.caller = (uintptr_t)caller;
        walk.count = 2;
        _Unwind_Backtrace(add_frame, &walk);
        tw__write(TW_LX_WORD(0, TW_LX_ALLOCATE), walk.values, walk.count);
    }
    errno = error;
    is_inside = false;
}

/* The first recorder of a process to start keeps the hook. */
void tw__heap_connect(bool is_connected)
{
    static tw__heap_hook **hook;
    if (hook == NULL && is_connected && (hook = dlsym(RTLD_DEFAULT, TW__HEAP_HOOK)) == NULL) {
        dlerror();
    }
    if (hook != NULL) {
        TW__SWAP_IF(hook, &(tw__heap_hook *){is_connected ? NULL : on_heap}, is_connected ? on_heap : NULL);
    }
}

static int look_at_program(struct dl_phdr_info *program, size_t size, void *has_other)
{
    const char *content = tw__note(program, TW__NOTE_OWNER, TW__NOTE_TYPE, &size);
    *(bool *)has_other = content != NULL && content != (const char *)(&own_note + 1);
    return 1;
}

bool tw__heap_gives_way(void)
{
    bool has_other = false;
    dl_iterate_phdr(look_at_program, &has_other);
    return has_other && dlsym(RTLD_DEFAULT, TW__HEAP_HOOK) != NULL;
}
