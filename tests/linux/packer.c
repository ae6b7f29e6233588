/* Packs seeded blocks. Standard output gets the packets, and standard error which loop made them. */
#include <stdio.h>

#include "../../recorder/os/linux/packer.c" /* NOLINT(bugprone-suspicious-include) */

void tw__outbox_put(enum tw_lx_type type, const void *payload, size_t size)
{
    (void)type;
    fwrite(payload, size, 1, stdout);
}

static uint64_t random_of(unsigned bits)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> (64 - bits);
}

int main(void)
{
    static struct tw_lx_record records[TW_LX_BLOCK_SIZE / sizeof(struct tw_lx_record)];
    const size_t first = sizeof(struct tw_lx_block) / sizeof *records;
    uint64_t time = 0;
    tw__packer_reset();
    for (unsigned block = 0; block < 200; block++) {
        for (size_t i = first; i < TW__COUNT(records); i++) {
            time += random_of(1 + (unsigned)random_of(8) % (1 + block / 5));
            uint32_t word = random_of(1) ? TW_LX_PLAIN_END : TW_LX_WORD(random_of(2), TW_LX_ZONE_BEGIN);
            bool has_args = random_of(4) == 0 && i + 1 < TW__COUNT(records);
            records[i] = (struct tw_lx_record){time, word | has_args, has_args ? (uint32_t)random_of(4) : 0};
        }
        tw__packer_take(&(struct tw__slot){.block = (void *)records, .read = sizeof(struct tw_lx_block)});
    }
    tw__packer_flush();
    fputs(has_bmi2 ? "bmi2" : "plain", stderr);
}
