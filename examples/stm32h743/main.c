/* A trace over USART3 of an STM32H743, fed by stream 0 of DMA1, with the data cache on. It runs from the 64
 * MHz clock that the chip starts with, and sends at 2,000,000 baud on PD8. */
#include <tracewire/dma.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define CLOCK_HZ 64000000u
#define BAUD 2000000u
#define BLOCK_COUNT 200

#define RCC_AHB1ENR REGISTER(0x580244d8u)
#define RCC_AHB4ENR REGISTER(0x580244e0u)
#define RCC_APB1LENR REGISTER(0x580244e8u)
#define GPIOD_MODER REGISTER(0x58020c00u)
#define GPIOD_AFRH REGISTER(0x58020c24u)
#define TIM2_CR1 REGISTER(0x40000000u)
#define USART3_CR1 REGISTER(0x40004800u)
#define USART3_CR3 REGISTER(0x40004808u)
#define USART3_BRR REGISTER(0x4000480cu)
#define USART3_TDR 0x40004828u
#define DMA1_LIFCR REGISTER(0x40020008u)
#define DMA1_S0CR REGISTER(0x40020010u)
#define DMA1_S0NDTR REGISTER(0x40020014u)
#define DMA1_S0PAR REGISTER(0x40020018u)
#define DMA1_S0M0AR REGISTER(0x4002001cu)
#define DMAMUX1_C0CR REGISTER(0x40020800u)
#define NVIC_ENABLE REGISTER(0xe000e100u)
#define SCB_CCR REGISTER(0xe000ed14u)
#define SCB_INVALIDATE_BY_SET REGISTER(0xe000ef60u)

#define DMA1_STREAM0_IRQ 11
#define STREAM0_FLAGS 0x3du
#define STREAM_TO_UART \
    (1u << 10 | 1u << 6 | 1u << 4 | 1u << 2) /* rising address; interrupt at the end or an error */
#define STREAM_ENABLE 1u
#define REQUEST_USART3_TX 46

extern uint32_t stack_top[], data_load[], data_start[], data_end[], bss_start[], bss_end[];
void reset_handler(void);

static void start_transfer(void *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    DMA1_S0CR = STREAM_TO_UART;
    DMA1_S0M0AR = (uint32_t)bytes;
    DMA1_S0NDTR = size;
    DMA1_S0CR = STREAM_TO_UART | STREAM_ENABLE;
}

static uint8_t halves[2 * TW_FRAME_SIZE]; /* in the AXI SRAM: DMA1 does not reach the DTCM */
static struct tw_dma dma = {
    .start = start_transfer, .clean = tw_dma_clean_cortex_m, .buffer = halves, .size = sizeof halves};

static void dma_handler(void)
{
    DMA1_LIFCR = STREAM0_FLAGS;
    __asm__ volatile("dsb" ::: "memory"); /* or the interrupt could come again for the same flag */
    tw_dma_done(&dma);
}

static void enable_data_cache(void)
{
    for (uint32_t line = 0; line < 4 * 128; line++) { /* ways and sets */
        SCB_INVALIDATE_BY_SET = line % 4 << 30 | line / 4 << 5;
    }
    __asm__ volatile("dsb" ::: "memory");
    SCB_CCR |= 1u << 16;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

static void set_up_board(void)
{
    RCC_AHB1ENR |= 1u;            /* DMA1 */
    RCC_AHB4ENR |= 1u << 3;       /* GPIOD */
    RCC_APB1LENR |= 1u << 18 | 1; /* USART3 and TIM2 */
    enable_data_cache();
    GPIOD_AFRH |= 7;
    GPIOD_MODER = (GPIOD_MODER & ~(3u << 16)) | 2u << 16;
    TIM2_CR1 = 1;

    USART3_BRR = CLOCK_HZ / BAUD;
    USART3_CR3 = 1u << 7; /* request DMA */
    USART3_CR1 = 1u << 3 | 1;
    DMAMUX1_C0CR = REQUEST_USART3_TX;
    DMA1_S0PAR = USART3_TDR;
    NVIC_ENABLE = 1u << DMA1_STREAM0_IRQ;
}

static void run(void)
{
    set_up_board();
    tw_init(&(struct tw_setup){.clock_hz = CLOCK_HZ, .write = tw_dma_write, .context = &dma});
    for (unsigned block = 1; block <= BLOCK_COUNT; block++) {
        TW_ZONE("block");
        TW_LOG_INFO("count %u", block);
        while (tw_drain()) { /* a product would go on with its work */
        }
    }
    TW_LOG_INFO("done");
    while (tw_flush() || tw_dma_is_busy(&dma)) {
    }
}

void reset_handler(void)
{
    const uint32_t *from = data_load;
    for (volatile uint32_t *to = data_start; (uintptr_t)to < (uintptr_t)data_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = bss_start; (uintptr_t)to < (uintptr_t)bss_end; to++) {
        *to = 0;
    }
    __asm__ volatile("" ::: "memory");
    run();
    for (;;) {
        __asm__ volatile("wfi");
    }
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[16 + DMA1_STREAM0_IRQ])(void); /* from exception 1 */
} vectors = {stack_top, {reset_handler, [15 + DMA1_STREAM0_IRQ] = dma_handler}};
