/* The counter of TIM2, since Renode has no DWT on this chip. */
#define TW_CLOCK_ADDRESS 0x40000024u
