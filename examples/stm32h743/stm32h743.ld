/* sections.ld is that of ../mps2. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    RAM (rwx) : ORIGIN = 0x24000000, LENGTH = 512K
}
INCLUDE sections.ld
