#define TW_CONTROL 1
#define TW_WATCH_SLOTS 4
#define TW_CLOCK_FUNCTION board_clock
#define TW_PORT_FILE "port.h"
#define TW_PORT_SITE_FILE "port.h"
