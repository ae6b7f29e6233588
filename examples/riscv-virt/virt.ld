/* An ordinary linker script: the recorder needs nothing in it. QEMU loads the data in place. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x80000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x80100000, LENGTH = 7M
}
ENTRY(reset_handler)

SECTIONS
{
    .text : { KEEP(*(.text.reset)) *(.text*) *(.rodata*) *(.srodata*) } > CODE
    .init_array : ALIGN(4) { init_array_start = .; KEEP(*(.init_array*)) init_array_end = .; } > RAM
    .data : ALIGN(4) { *(.data*) __global_pointer$ = . + 0x800; *(.sdata*) } > RAM
    .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.sbss*) *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM

    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
