#include "../include/tracewire/file.h"

#if TW_ENABLED && TW__ON_TARGET && (defined(__arm__) || defined(__riscv))

#define SYS_OPEN 1
#define SYS_CLOSE 2
#define SYS_WRITE 5
#define MODE_WRITE_BINARY 5

static uint32_t call(uint32_t operation, const uint32_t *arguments)
{
#ifdef __arm__
    register uint32_t result __asm__("r0") = operation;
    register const uint32_t *block __asm__("r1") = arguments;
    __asm__ __volatile__("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
#else
    /* The debugger knows the call by its two neighbours, which must be uncompressed and in the same page. */
    register uint32_t result __asm__("a0") = operation;
    register const uint32_t *block __asm__("a1") = arguments;
    __asm__ __volatile__(".balign 16\n.option push\n.option norvc\n"
                         "slli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\n.option pop"
                         : "+r"(result)
                         : "r"(block)
                         : "memory");
#endif
    return result;
}

bool tw_semihost_open(void *semihost)
{
    struct tw_semihost *self = semihost;
    uint32_t length = 0;
    while (((const volatile char *)self->path)[length] != '\0') { /* volatile, or this becomes strlen() */
        length++;
    }
    self->handle = call(SYS_OPEN, (const uint32_t[]){(uint32_t)self->path, MODE_WRITE_BINARY, length});
    return self->handle != UINT32_MAX;
}

int32_t tw_semihost_write(void *semihost, const uint8_t *bytes, size_t size)
{
    const struct tw_semihost *self = semihost;
    uint32_t left = call(SYS_WRITE, (const uint32_t[]){self->handle, (uint32_t)bytes, size});
    return left < size ? (int32_t)(size - left) : -1;
}

void tw_semihost_close(void *semihost)
{
    call(SYS_CLOSE, &((const struct tw_semihost *)semihost)->handle);
}

#endif
